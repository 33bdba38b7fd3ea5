"""Is there a transition, and does it move with graph size?

Park et al. (arXiv 2501.00070) describe a slow phase of learning, then a fast one, with the break
between them growing as a power of the number of nodes.

Left: accuracy, with a continuous two-piece fit in log context. Two pieces always find a break, so
the right panel has the share of a straight line's error that they remove on a placement left out of
both fits. Middle: only for graphs where that shows a transition, the geometric mean of where the
placements' fits break, and the power law through those breaks. Bars and bands are 95% intervals
over word placements, and small dots are the placements.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.criteria import compared, judged, over
from attention_spectra.metrics.curves import REPLICATES, curve, dotted
from attention_spectra.metrics.intervals import (
    SHARE,
    log_log_slope,
    mean_interval,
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

BINS = 18


def binned_accuracy(record: Record) -> tuple[Floats, Floats]:
    """Context lengths and accuracies, in log-spaced bins that do not overlap."""
    by_position = record.measured("neighbour_probability").mean(axis=0)
    edges = np.unique(np.geomspace(2, len(by_position), BINS + 1).round().astype(int))
    means = np.add.reduceat(by_position, edges[:-1]) / np.diff(edges)
    return np.sqrt((edges[:-1] + 1) * edges[1:]), means


def _least_squares(columns: list[Floats], y: Floats) -> tuple[Floats, Floats]:
    design = np.column_stack([np.ones_like(y), *columns])
    coefficients = np.linalg.lstsq(design, y)[0]
    return design @ coefficients, coefficients


def two_pieces(x: Floats, y: Floats) -> tuple[Floats, float, float]:
    """The best continuous fit with one break: its values, the break, and the change of slope."""
    knots = np.linspace(x[min(2, len(x) // 2)], x[-min(3, len(x) // 2)], 60)
    fits = [_least_squares([x, np.maximum(x - knot, 0)], y) for knot in knots]
    best = int(np.argmin([((fitted - y) ** 2).sum() for fitted, _ in fits]))
    return fits[best][0], float(knots[best]), float(fits[best][1][-1])


def held_out_gain(x: Floats, own: Floats, others: Floats) -> float:
    """The share of one piece's squared error on `own` that two remove, both fitted to `others`."""
    one, two = _least_squares([x], others)[0], two_pieces(x, others)[0]
    return float(1 - ((two - own) ** 2).sum() / ((one - own) ** 2).sum())


def _gain_of(placement: int, x: Floats, accuracy: Floats) -> float:
    others = np.delete(accuracy, placement, axis=0)
    return held_out_gain(x, accuracy[placement], others.mean(axis=0)) if len(others) else np.nan


def measure(sources: list[Source], _settings: Settings) -> Findings:
    curves, rows = [], []
    for source in sources:
        records, nodes = source.records(), len(source.graph.words)
        contexts = binned_accuracy(records[0])[0]
        x, accuracy = np.log(contexts), np.array([binned_accuracy(r)[1] for r in records])
        fitted = two_pieces(x, accuracy.mean(axis=0))[0]
        curves += [
            curve("accuracy", source.graph_name, contexts, accuracy, SHARE),
            curve("fit", source.graph_name, contexts, fitted),
        ]
        counted = np.array([binned_accuracy(record)[1] for record in source.controls()])
        for placement, own in enumerate(accuracy):
            _, knot, bend = two_pieces(x, own)
            gain, control = (_gain_of(placement, x, all_) for all_ in (accuracy, counted))
            rows.append((source.graph_name, nodes, placement, gain, control, bend, np.exp(knot)))
    columns = ["graph", "nodes", "placement", "gain", "control", "bend", "break"]
    evidence = pd.DataFrame(rows, columns=columns)
    gains = evidence.pivot_table("gain", "placement", "nodes", dropna=False)
    curves.append(dotted("gain", "model", gains.columns, gains.to_numpy(), (-np.inf, 1)))
    real = [graph for graph, own in transition(evidence).items() if own.verdict == Verdict.HOLDS]
    breaks = evidence[evidence["graph"].isin(real)].pivot_table("break", "placement", "nodes")
    if breaks.shape[1] < 2:
        return pd.concat(curves).assign(exponent=np.nan), evidence.assign(exponent=np.nan)
    sizes, logs = breaks.columns.to_numpy(), np.log(breaks.to_numpy())
    exponents = np.array([log_log_slope(sizes, own) for own in breaks.to_numpy()])
    power_law = np.exp(logs.mean() + exponents.mean() * (np.log(sizes) - np.log(sizes).mean()))
    geometric = curve("break", "break", sizes, logs)
    geometric[["y", "low", "high"]] = np.exp(geometric[["y", "low", "high"]].to_numpy())
    law = curve("power law", "power law", sizes, power_law).assign(exponent=exponents.mean())
    evidence["exponent"] = exponents[evidence["placement"]]
    return pd.concat([*curves, geometric, law]), evidence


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

    law, gains = (table[table["panel"] == panel] for panel in ("power law", "gain"))
    breaks.set(ylabel="Break (words of context)", title="Position of the break")
    if law.empty:
        said = "Fewer than two\ngraphs have a\ntransition"
        breaks.text(0.5, 0.5, said, transform=breaks.transAxes, ha="center", va="center")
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


def transition(table: pd.DataFrame) -> Cases:
    removed = "two pieces remove some of one piece's error on a held-out placement (share shown)"
    return {
        graph: judged(
            "Accuracy has a slow phase, then a fast one",
            mean_interval(rows["gain"], (-np.inf, 1)),
            over(removed, rows["gain"], margin=0.25),
            over("the second piece is the steeper", rows["bend"]),
            null=0,
            control=compared("bigram counter", rows["control"], rows["gain"]),
        )
        for graph, rows in cases_of(table, "graph")
    }


def transition_scaling(table: pd.DataFrame) -> Claim:
    exponent = mean_interval(table.groupby("placement")["exponent"].first())
    return judged(
        "The break in accuracy comes later on larger graphs",
        exponent,
        over("the exponent of the break's position in the number of nodes is above 0", exponent),
        null=0,
        unless="Fewer than two sizes of graph have a transition, so there are no breaks to compare."
        * (not exponent.points),
    )


CLAIMS = {"transition": transition, "transition-scaling": transition_scaling}
