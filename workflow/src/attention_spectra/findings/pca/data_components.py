"""Your table's principal components

In which directions do the rows of your table vary most? Each component is learnt by one attention
head on an infinitely long prompt, which is exact for any data. The columns are centred, and
rescaled only if the setting standardise is on.

Left: the rows' projections on the first two components, or their scores. Up to 30 rows are named,
and of a long table 5000 evenly spaced rows are drawn. Middle: the share of the total variance that
each component explains. Right: the weights of the ten columns that count most in the first two
components. The files components.tsv, variances.tsv and projections.tsv have every number.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.pca.results import Results
from attention_spectra.plots.networks import LabelPlacer
from attention_spectra.plots.theme import BLUE, GREY, ORANGE, literal, panels

MOST_NAMED, MOST_ROWS, MOST_COLUMNS, LONGEST_NAME = 30, 5000, 10, 24
NAMES: dict[str, Any] = {"ha": "center", "va": "center", "size": 6, "zorder": 4, "in_layout": False}


def further_tables(sources: list[Results]) -> dict[str, pd.DataFrame]:
    """Users' names stand in cells, never in a header, so that a spreadsheet keeps them as text."""
    (stored,) = sources
    found = stored.arrays("components")
    (columns, mean, weights), (rows, scores) = found["columns"], found["rows"]
    variances, explained = found["variances"]
    names = [f"PC{number + 1}" for number in range(len(variances))]
    tables = {
        "components.tsv": {
            "column": columns,
            "mean": mean,
            **dict(zip(names, weights, strict=True)),
        },
        "variances.tsv": {"component": names, "variance": variances, "explained": explained},
        "projections.tsv": {"row": rows, **dict(zip(names, scores.T, strict=True))},
    }
    return {file: pd.DataFrame(table) for file, table in tables.items()}


def measure(sources: list[Results], _settings: Settings) -> Findings:
    weights, variances, scores = further_tables(sources).values()
    plane = ["label", "PC1", "PC2"]
    weights = weights.rename(columns={"column": "label"}).filter(plane)
    heaviest = np.square(weights.iloc[:, 1:]).sum(axis=1).nlargest(MOST_COLUMNS).index
    scores = scores.rename(columns={"row": "label"}).filter(plane)
    parts = {
        "score": scores[:: math.ceil(len(scores) / MOST_ROWS)],
        "weight": weights.loc[heaviest],
        "share": variances.rename(columns={"component": "label"})[["label", "explained"]],
    }
    return pd.concat(rows.assign(part=part) for part, rows in parts.items()), None


def _name(text: str) -> str:
    return literal(text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1] + "…")


def draw(table: pd.DataFrame) -> Figure:
    figure, (left, middle, right) = panels(1, 3, height=3, width_ratios=[5, 2, 2.5])
    table = table.fillna({"label": ""})
    scores, shares, weights = (
        table[table["part"] == part] for part in ("score", "share", "weight")
    )
    titles = [f"{row.label} ({row.explained:.1%} of the variance)" for row in shares.itertuples()]
    height = scores["PC2"] if "PC2" in scores else np.linspace(0, 1, len(scores))
    left.scatter(scores["PC1"], height, s=9, color=BLUE, alpha=0.7, linewidths=0)
    if len(scores) <= MOST_NAMED:
        points = np.column_stack([scores["PC1"], height])
        labels = [
            left.annotate(_name(name), point, (0, 0), textcoords="offset points", **NAMES)
            for name, point in zip(scores["label"], points, strict=True)
        ]
        left.add_artist(LabelPlacer(left, labels, points))
        left.margins(0.15)
    left.set(title="Scores", xlabel=titles[0], ylabel=[*titles, "Place in the table"][1])

    middle.bar(range(1, len(shares) + 1), shares["explained"], color=GREY)
    middle.set(title="Variance explained", xlabel="Component", xlim=(0.4, len(shares) + 0.6))
    middle.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    middle.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    middle.yaxis.set_major_formatter(PercentFormatter(1))

    places = np.arange(len(weights))
    for name, shift, colour in zip(shares["label"], (-0.2, 0.2), (BLUE, ORANGE), strict=False):
        right.barh(places + shift, weights[name], 0.4, color=colour, label=name)
    right.set_yticks(places, map(_name, weights["label"]))
    right.set(title="Columns", xlabel="Weight", ylim=(len(weights) - 0.4, -0.6))
    right.axvline(0, color=GREY, linewidth=0.6)
    figure.legend(loc="outside lower right", ncols=2)
    return figure
