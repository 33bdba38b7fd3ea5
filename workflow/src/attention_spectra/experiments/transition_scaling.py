"""Whether accuracy has a slow phase and then a fast one, and where that break lies by size."""

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.experiments.sources import Findings, Settings, Source
from attention_spectra.metrics.curves import curve
from attention_spectra.metrics.intervals import log_log_slope

BINS = 18


def binned_accuracy(record: Record) -> tuple[Floats, Floats]:
    """Context lengths and accuracies, in log-spaced bins that do not overlap."""
    assert record.neighbour_probability is not None
    by_position = record.neighbour_probability.mean(axis=0)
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


def measure(sources: list[Source], _settings: Settings) -> Findings:
    curves, rows = [], []
    for source in sources:
        records, nodes = source.records(), len(source.graph.words)
        contexts = binned_accuracy(records[0])[0]
        x, accuracy = np.log(contexts), np.array([binned_accuracy(r)[1] for r in records])
        fitted = two_pieces(x, accuracy.mean(axis=0))[0]
        curves += [
            curve("accuracy", source.graph_name, contexts, accuracy),
            curve("fit", source.graph_name, contexts, fitted),
        ]
        for placement, own in enumerate(accuracy):
            others = np.delete(accuracy, placement, axis=0)
            gain = held_out_gain(x, own, others.mean(axis=0)) if len(others) else np.nan
            _, knot, bend = two_pieces(x, own)
            rows.append((source.graph_name, nodes, placement, gain, bend, np.exp(knot)))
    evidence = pd.DataFrame(rows, columns=["graph", "nodes", "placement", "gain", "bend", "break"])
    by_size = {
        name: evidence.pivot_table(name, "placement", "nodes", dropna=False)
        for name in ("break", "gain")
    }
    sizes, breaks = by_size["break"].columns.to_numpy(), by_size["break"].to_numpy()
    exponents = np.array([log_log_slope(sizes, own) for own in breaks])
    power_law = np.exp(
        np.log(breaks).mean() + exponents.mean() * (np.log(sizes) - np.log(sizes).mean())
    )
    geometric = curve("break", "break", sizes, np.log(breaks))
    geometric[["y", "low", "high"]] = np.exp(geometric[["y", "low", "high"]].to_numpy())
    curves += [
        geometric,
        curve("power law", "power law", sizes, power_law).assign(exponent=exponents.mean()),
        curve("gain", "model", sizes, by_size["gain"].to_numpy()),
    ]
    return pd.concat(curves), evidence.assign(exponent=exponents[evidence["placement"]])
