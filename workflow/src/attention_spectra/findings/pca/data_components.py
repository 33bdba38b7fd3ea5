"""Your table's principal components

In which directions do the rows of your table vary most? Each component is learnt by one attention
head on an infinitely long prompt, which is exact for any data. The columns are centred, and
rescaled only if the setting standardise is on.

Left: the rows' projections on the first two components, which are called their scores. A column of
up to ten different labels colours them. Up to 30 rows are named, and of a long table 5000 evenly
spaced rows are drawn. Middle: the share of the
total variance that each component explains. Right: the weights of the ten columns that count most
in the first two components. The files components.tsv, variances.tsv and projections.tsv have every
number.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.pca.results import Results
from attention_spectra.plots.labels import label_points
from attention_spectra.plots.lines import point_style
from attention_spectra.plots.theme import BLUE, GREY, INK, literal, panels

MAX_NAMED_ROWS = 30
MAX_GROUPS = 10  # more colours could not be told apart
MAX_DRAWN_ROWS = 5000
MAX_DRAWN_COLUMNS = 10
MAX_NAME_LENGTH = 24  # characters


def further_tables(sources: list[Results], _settings: Settings) -> dict[str, pd.DataFrame]:
    """Return the full results by file name: the components, their variances and the scores."""
    (results,) = sources
    arrays = results.arrays("components")
    column_names, column_means, weights = arrays["columns"]
    row_names, scores = arrays["rows"]
    variances, explained = arrays["variances"]
    components = [f"PC{index + 1}" for index in range(len(variances))]
    weights_by_component = dict(zip(components, weights, strict=True))
    scores_by_component = dict(zip(components, scores.T, strict=True))
    tables = {
        "components.tsv": {"column": column_names, "mean": column_means, **weights_by_component},
        "variances.tsv": {"component": components, "variance": variances, "explained": explained},
        "projections.tsv": {"row": row_names, **scores_by_component},
    }
    headings, *labels = arrays["labels"]
    projections = tables["projections.tsv"]
    for number, (heading, cells) in enumerate(zip(headings, labels, strict=True), start=1):
        projections[f"{heading} ({number})" if heading in projections else str(heading)] = cells
    return {file: pd.DataFrame(columns) for file, columns in tables.items()}


def measure(sources: list[Results], settings: Settings) -> Findings:
    """Select the part of the full results that is drawn. This finding makes no claim."""
    tables = further_tables(sources, settings)
    drawn_columns = ["label", "PC1", "PC2"]  # a table of one column has no PC2
    weights = tables["components.tsv"].rename(columns={"column": "label"}).filter(drawn_columns)
    projections = tables["projections.tsv"]
    scores = projections.filter(["row", "PC1", "PC2"]).rename(columns={"row": "label"})
    labels = projections.iloc[:, 1 + len(tables["variances.tsv"]) :]
    if groups := [name for name in labels if 2 <= labels[name].nunique() <= MAX_GROUPS]:
        scores["group"] = labels[groups[0]]
    shares = tables["variances.tsv"].rename(columns={"component": "label"})
    squared_weights = np.square(weights.drop(columns="label")).sum(axis=1)
    stride = math.ceil(len(scores) / MAX_DRAWN_ROWS)
    parts = {
        "score": scores[::stride],
        "weight": weights.loc[squared_weights.nlargest(MAX_DRAWN_COLUMNS).index],
        "share": shares[["label", "explained"]],
    }
    return pd.concat(rows.assign(part=part) for part, rows in parts.items()), None


def draw(table: pd.DataFrame) -> Figure:
    figure, (left, middle, right) = panels(1, 3, height=3, width_ratios=[5, 2, 2.5])
    table = table.fillna({"label": ""})
    shares = table[table["part"] == "share"]
    _draw_scores(left, table[table["part"] == "score"], shares)
    _draw_shares(middle, shares)
    _draw_weights(right, table[table["part"] == "weight"], list(shares["label"]))
    figure.legend(*right.get_legend_handles_labels(), loc="outside lower right", ncols=2)
    if "group" in table:
        figure.legend(*left.get_legend_handles_labels(), loc="outside lower left", ncols=4)
    return figure


def _draw_scores(axes: Axes, scores: pd.DataFrame, shares: pd.DataFrame) -> None:
    """Draw the rows on the first two components, or in the table's order if there is only one."""
    titles = [f"{row.label} ({row.explained:.1%} of the variance)" for row in shares.itertuples()]
    if "PC2" in scores:
        y, ylabel = scores["PC2"].to_numpy(), titles[1]
    else:
        y, ylabel = np.linspace(0, 1, len(scores)), "Place in the table"
    dots: dict[str, Any] = {"s": 9, "alpha": 0.7, "linewidths": 0}
    if "group" in scores:
        groups = scores["group"].fillna("no label").to_numpy()
        for index, group in enumerate(dict.fromkeys(groups)):
            rows = groups == group
            # The space keeps matplotlib from hiding a label that starts with an underscore.
            style = {"label": f" {_short_name(group)}", **point_style(index), **dots}
            axes.scatter(scores["PC1"][rows], y[rows], **style)
    else:
        axes.scatter(scores["PC1"], y, color=BLUE, **dots)
    if len(scores) <= MAX_NAMED_ROWS:
        names = [_short_name(name) for name in scores["label"]]
        label_points(axes, np.column_stack([scores["PC1"], y]), names)
        axes.margins(0.15)
    axes.set(title="Scores", xlabel=titles[0], ylabel=ylabel)


def _draw_shares(axes: Axes, shares: pd.DataFrame) -> None:
    axes.bar(range(1, len(shares) + 1), shares["explained"], color=GREY)
    axes.set(title="Variance explained", xlabel="Component", xlim=(0.4, len(shares) + 0.6))
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_weights(axes: Axes, weights: pd.DataFrame, components: list[str]) -> None:
    """Draw each column's weight in the first two components as a pair of bars."""
    positions = np.arange(len(weights))
    for component, shift, colour in zip(components, (-0.2, 0.2), (INK, GREY), strict=False):
        axes.barh(positions + shift, weights[component], 0.4, color=colour, label=component)
    axes.set_yticks(positions, [_short_name(name) for name in weights["label"]])
    axes.set(title="Columns", xlabel="Weight", ylim=(len(weights) - 0.4, -0.6))
    axes.axvline(0, color=GREY, linewidth=0.6)


def _short_name(name: str) -> str:
    """Return a row's or column's name, cut to length and escaped for matplotlib."""
    if len(name) > MAX_NAME_LENGTH:
        name = name[: MAX_NAME_LENGTH - 1] + "…"
    return literal(name)
