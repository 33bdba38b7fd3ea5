"""Is there a transition, and does it move with graph size?

Park et al. (arXiv 2501.00070) describe a slow phase of learning, then a fast one, with the break
between them growing as a power of the number of nodes.

Left: accuracy, with a continuous two-piece fit in log context. The fit ends where accuracy has made
nine tenths of its rise, since levelling off is a third phase. Two pieces always find a break, so
the right panel has the share of a straight line's misfit that they remove on a placement left out
of both fits. Middle: only for graphs where that shows a transition, the geometric mean of where the
placements' fits break, and the power law through those breaks. Bars and bands are 95% intervals
over word placements, and small dots are the placements.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.findings.extended import emergence
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.criteria import judged, over
from attention_spectra.metrics.curves import REPLICATES, curve, dotted
from attention_spectra.metrics.intervals import SHARE, log_log_slope, mean_interval
from attention_spectra.metrics.transitions import (
    binned,
    fit_to_mean,
    has_transition,
    replicate_fits,
)
from attention_spectra.metrics.verdicts import Cases, Claim, Verdict, cases_of
from attention_spectra.plots.lines import (
    Style,
    context_axis,
    draw_lines,
    draw_points,
    draw_replicates,
    series_names,
    shared_legend,
)
from attention_spectra.plots.theme import BLUE, NULL, THEORY, panels, shades

design = emergence.design


def binned_accuracy(records: list[Record]) -> tuple[Floats, Floats]:
    """Return the context lengths of log-spaced bins, and the (placement, bin) accuracy in them."""
    return binned(
        np.array([record.measured("neighbour_probability").mean(0) for record in records])
    )


def _measure_graph(source: Source) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return one graph's accuracy with the fit to its mean, and each placement's fit."""
    contexts, accuracy = binned_accuracy(source.records())
    curves = [
        curve("accuracy", source.graph_name, contexts, accuracy, SHARE),
        curve("fit", source.graph_name, *fit_to_mean(contexts, accuracy)),
    ]
    fits = replicate_fits(contexts, accuracy).assign(
        graph=source.graph_name,
        nodes=len(source.graph.words),
        control=replicate_fits(*binned_accuracy(source.controls()))["gain"],
    )
    return pd.concat(curves), fits


def _power_law_rows(sizes: Ints, breaks: Floats, exponent: float) -> pd.DataFrame:
    """Return the geometric means of (placement, size) breaks, and the power law through them."""
    log_sizes, log_breaks = np.log(sizes), np.log(breaks)
    means = curve("break", "break", sizes, log_breaks)
    means[["y", "low", "high"]] = np.exp(means[["y", "low", "high"]].to_numpy())
    fitted = np.exp(log_breaks.mean() + exponent * (log_sizes - log_sizes.mean()))
    power_law = curve("power law", "power law", sizes, fitted).assign(exponent=exponent)
    return pd.concat([means, power_law])


def measure(sources: list[Source], _settings: Settings) -> Findings:
    """Fit each graph's accuracy, then a power law to the breaks of those with a transition."""
    curves, fits = [], []
    for source in sources:
        graph_curves, graph_fits = _measure_graph(source)
        curves.append(graph_curves)
        fits.append(graph_fits)
    evidence = pd.concat(fits, ignore_index=True)
    gains = evidence.pivot_table("gain", index="placement", columns="nodes", dropna=False)
    curves.append(dotted("gain", "model", gains.columns, gains.to_numpy()))

    claims = transition(evidence)
    graphs = [graph for graph, claim in claims.items() if claim.verdict == Verdict.HOLDS]
    with_transition = evidence[evidence["graph"].isin(graphs)]
    breaks = with_transition.pivot_table("break", index="placement", columns="nodes")
    sizes = breaks.columns.to_numpy()
    if len(sizes) < 2:
        return pd.concat(curves).assign(exponent=np.nan), evidence.assign(exponent=np.nan)
    exponents = np.array([log_log_slope(sizes, by_size) for by_size in breaks.to_numpy()])
    curves.append(_power_law_rows(sizes, breaks.to_numpy(), exponents.mean()))
    return pd.concat(curves), evidence.assign(exponent=exponents[evidence["placement"]])


def draw(table: pd.DataFrame) -> Figure:
    figure, (accuracy, breaks, gain) = panels(1, 3, height=2.6, width_ratios=[1.4, 1, 1])
    graphs = series_names(table, "accuracy")
    colours = dict(zip(graphs, shades(len(graphs)), strict=True))
    points: dict[str, Style] = {
        graph: {"color": colour, "marker": "o", "markersize": 2.2, "linestyle": ""}
        for graph, colour in colours.items()
    }
    draw_lines(accuracy, table, "accuracy", points)
    for graph, rows in table[table["panel"] == "fit"].groupby("series"):
        accuracy.plot(rows["x"], rows["y"], color=colours[str(graph)], linewidth=0.9)
    context_axis(accuracy)
    accuracy.set(ylabel="Probability on neighbours", title="Two-piece fits")
    accuracy.legend(loc="upper left")

    law, gains = table[table["panel"] == "power law"], table[table["panel"] == "gain"]
    breaks.set(ylabel="Break (words of context)", title="Position of the break")
    if law.empty:
        message = "Fewer than two\ngraphs have a\ntransition"
        breaks.text(0.5, 0.5, message, transform=breaks.transAxes, ha="center", va="center")
        breaks.set(yticks=[], xlim=(gains["x"].min() / 1.2, gains["x"].max() * 1.2))
    else:
        draw_points(breaks, table[table["panel"] == "break"], color=BLUE)
        label = f"power law, exponent {law['exponent'].mean():.2f}".replace("-", "−")
        breaks.plot(law["x"], law["y"], label=label, **THEORY)
        breaks.set_yscale("log")

    draw_points(gain, gains, color=BLUE)
    draw_replicates(gain, table[table["panel"] == "gain" + REPLICATES], BLUE)
    gain.axhline(0, label="null, one piece", **NULL)
    gain.set(ylabel="Held-out misfit removed (share)", title="Two pieces against one")
    for axes in (breaks, gain):
        axes.set(xscale="log", xlabel="Nodes")
        axes.set_xticks(gains["x"], [f"{nodes:.0f}" for nodes in gains["x"]])
        axes.set_xticks([], minor=True)
    shared_legend(figure, [breaks, gain])
    return figure


def transition(table: pd.DataFrame) -> Cases:
    """Judge, for each graph, whether two pieces fit better than one, and the second is steeper."""
    return {graph: has_transition(rows) for graph, rows in cases_of(table, "graph")}


def transition_scaling(table: pd.DataFrame) -> Claim:
    """Judge whether the break's position grows with the number of nodes."""
    exponent = mean_interval(table.groupby("placement")["exponent"].first())
    too_few = "Fewer than two sizes of graph have a transition, so there are no breaks to compare."
    return judged(
        "The break in accuracy comes later on larger graphs",
        exponent,
        over(
            "the exponent of the break's position in the number of nodes is above 0",
            exponent,
            name="the exponent",
        ),
        null=0,
        unless="" if exponent.points else too_few,
    )


CLAIMS = {"transition": transition, "transition-scaling": transition_scaling}
