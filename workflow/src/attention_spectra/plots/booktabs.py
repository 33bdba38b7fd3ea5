"""Typesets the scores of `metrics.comparison.score_table` as the LaTeX table `comparison.tex`."""

import math

import pandas as pd

from attention_spectra.metrics.measures import SCORES
from attention_spectra.plots.latex import latex_text

PREAMBLE = r"""% Needs \usepackage{booktabs}. Put \input{comparison} inside a table environment.
% Means over word placements in the clean walks' last window, with their 95% intervals.
% An interval is not symmetric where it has been cut to the range of its score.
% Each placement is scored at the layer that is best on the others; the commonest is listed.
\begin{tabular}{@{}lrrcccc@{}}
\toprule
 & & & & Own-word & Distance & \\
Subject & Context & Layer & Alignment & alignment & correlation & Accuracy \\"""


def _cell(mean: float, low: float, high: float, signed: bool) -> str:
    if math.isnan(mean):
        return "--"
    number = f"{mean:+z.3f}" if signed else f"{mean:z.3f}"
    if math.isnan(high):
        return f"${number}$"
    above, below = f"{high - mean:z.3f}", f"{mean - low:z.3f}"
    if above == below:
        return rf"${number}{{\scriptstyle\,\pm{above}}}$"
    return rf"${number}^{{+{above}}}_{{-{below}}}$"


def _line(rows: pd.DataFrame) -> str:
    """One line of the table, from one subject's row for each score."""
    name, minus, context, layer = rows.iloc[0][["subject", "minus", "context", "layer"]]
    cells = [
        # Without braces, LaTeX would take a leading [ or * for an argument of the \\ above.
        f"{{{latex_text(name)}}}",
        "--" if pd.isna(context) else f"{context:.0f}",
        "" if pd.isna(layer) else f"{layer:g}",
    ]
    for mean, low, high in rows[["mean", "low", "high"]].to_numpy():
        cells.append(_cell(mean, low, high, signed=bool(minus)))
    return " & ".join(cells) + r" \\"


def comparison_tex(scores: pd.DataFrame) -> str:
    """A `booktabs` table of one condition's scores, with the paired differences below them."""
    lines = [PREAMBLE]
    for minus, block in scores.groupby("minus", sort=False):
        lines.append(r"\midrule")
        if minus:
            heading = f"Paired difference from {latex_text(str(minus))}"
            lines.append(rf"\multicolumn{{7}}{{@{{}}l}}{{\emph{{{heading}}}}} \\")
        for start in range(0, len(block), len(SCORES)):
            lines.append(_line(block.iloc[start : start + len(SCORES)]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
