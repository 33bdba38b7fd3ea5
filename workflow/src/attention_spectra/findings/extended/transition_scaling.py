"""Is there a transition, and does it move with graph size?

Park et al. (arXiv 2501.00070) describe a slow phase of learning, then a fast one, with the break
between them growing as a power of the number of nodes.

Left: accuracy, with a continuous two-piece fit in log context. The fit ends where accuracy has made
nine tenths of its rise, since levelling off is a third phase. Two pieces always find a break, so
the right panel has the share of a straight line's error that they remove on a placement left out of
both fits. Middle: only for graphs where that shows a transition, the geometric mean of where the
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
from attention_spectra.metrics.criteria import compared, judged, over
from attention_spectra.metrics.curves import REPLICATES, curve, dotted
from attention_spectra.metrics.intervals import SHARE, log_log_slope, mean_interval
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
BINS = 18  # of context length
CANDIDATE_BREAKS = 60
SATURATED = 0.9  # the share of its whole rise at which accuracy counts as having levelled off
FEWEST_BINS = 6
GAIN_RANGE = (-np.inf, 1)  # two pieces can remove all of the error, or add any amount
GAIN_MARGIN = 0.25  # a smaller gain counts as none


def binned_accuracy(records: list[Record]) -> tuple[Floats, Floats]:
    """Return the context lengths of log-spaced bins, and the (placement, bin) accuracy in them."""
    length = records[0].walks.shape[1]
    edges = np.unique(np.geomspace(2, length, BINS + 1).round().astype(int))
    accuracy = []
    for record in records:
        by_position = record.measured("neighbour_probability").mean(axis=0)
        accuracy.append(np.add.reduceat(by_position, edges[:-1]) / np.diff(edges))
    return np.sqrt((edges[:-1] + 1) * edges[1:]), np.array(accuracy)


def bins_until_saturation(accuracy: Floats) -> int:
    """The number of bins up to the first in which the mean (placement, bin) accuracy saturates."""
    mean = accuracy.mean(axis=0)
    is_saturated = mean >= mean.min() + SATURATED * np.ptp(mean)
    return max(int(is_saturated.argmax()) + 1, FEWEST_BINS)


def _least_squares(columns: list[Floats], y: Floats) -> tuple[Floats, Floats]:
    """Regress y on a constant and these columns, and return the fitted values and coefficients."""
    design = np.column_stack([np.ones_like(y), *columns])
    coefficients = np.linalg.lstsq(design, y)[0]
    return design @ coefficients, coefficients


def two_pieces(x: Floats, y: Floats) -> tuple[Floats, float, float]:
    """Fit two straight pieces that meet, by least squares.

    Returns the fitted values, the x of the break, and the change of slope there.
    """
    # The break keeps away from both ends, so that each piece rests on some points.
    first, last = x[min(2, len(x) // 2)], x[-min(3, len(x) // 2)]
    knots = np.linspace(first, last, CANDIDATE_BREAKS)
    fits = [_least_squares([x, np.maximum(x - knot, 0)], y) for knot in knots]
    best = int(np.argmin([((fitted - y) ** 2).sum() for fitted, _ in fits]))
    fitted, coefficients = fits[best]
    return fitted, float(knots[best]), float(coefficients[-1])


def held_out_gain(x: Floats, held_out: Floats, training: Floats) -> float:
    """Return the share of a straight line's squared error on `held_out` that two pieces remove.

    Both are fitted to `training`.
    """
    line, _ = _least_squares([x], training)
    pieces, _, _ = two_pieces(x, training)
    return float(1 - ((pieces - held_out) ** 2).sum() / ((line - held_out) ** 2).sum())


def _leave_one_out_gain(x: Floats, accuracy: Floats, placement: int) -> float:
    """Return `held_out_gain` on one placement, with the fits made to the mean of the others."""
    others = np.delete(accuracy, placement, axis=0)
    if not len(others):
        return np.nan
    end = bins_until_saturation(others)
    return held_out_gain(x[:end], accuracy[placement, :end], others.mean(axis=0)[:end])


def _measure_graph(source: Source) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return one graph's accuracy with the fit to its mean, and each placement's fit."""
    contexts, accuracy = binned_accuracy(source.records())
    _, bigram_accuracy = binned_accuracy(source.controls())
    x, end = np.log(contexts), bins_until_saturation(accuracy)
    fitted, _, _ = two_pieces(x[:end], accuracy.mean(axis=0)[:end])
    curves = [
        curve("accuracy", source.graph_name, contexts, accuracy, SHARE),
        curve("fit", source.graph_name, contexts[:end], fitted),
    ]
    fits = []
    for placement in range(len(accuracy)):
        _, knot, bend = two_pieces(x[:end], accuracy[placement, :end])
        fits.append(
            {
                "graph": source.graph_name,
                "nodes": len(source.graph.words),
                "placement": placement,
                "gain": _leave_one_out_gain(x, accuracy, placement),
                "control": _leave_one_out_gain(x, bigram_accuracy, placement),
                "bend": bend,
                "break": np.exp(knot),
            }
        )
    return pd.concat(curves), pd.DataFrame(fits)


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
    curves.append(dotted("gain", "model", gains.columns, gains.to_numpy(), GAIN_RANGE))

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
    gain.set(ylabel="Held-out error removed (share)", title="Two pieces against one")
    for axes in (breaks, gain):
        axes.set(xscale="log", xlabel="Nodes")
        axes.set_xticks(gains["x"], [f"{nodes:.0f}" for nodes in gains["x"]])
        axes.set_xticks([], minor=True)
    shared_legend(figure, [breaks, gain])
    return figure


def _judge_graph(rows: pd.DataFrame) -> Claim:
    return judged(
        "Accuracy has a slow phase, then a fast one",
        mean_interval(rows["gain"], GAIN_RANGE),
        over(
            "two pieces remove some of one piece's error on a held-out placement (share shown)",
            rows["gain"],
            margin=GAIN_MARGIN,
            name="the share of one piece's error that two remove",
        ),
        over(
            "the second piece is the steeper", rows["bend"], name="the rise in slope at the break"
        ),
        null=0,
        control=compared("bigram counter", rows["control"], rows["gain"]),
    )


def transition(table: pd.DataFrame) -> Cases:
    """Judge, for each graph, whether two pieces fit better than one, and the second is steeper."""
    return {graph: _judge_graph(rows) for graph, rows in cases_of(table, "graph")}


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
