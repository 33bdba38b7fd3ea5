"""The rows of `metrics.comparison.score_table` as a LaTeX table."""

import math

import pandas as pd

from attention_spectra.plots.latex import latex_text

PREAMBLE = r"""% Needs \usepackage{booktabs}. Put \input{comparison} inside a table environment.
% Means over word placements in the last window, with half the width of their 95% intervals.
% Each placement is scored at the layer that is best on the others; the commonest is listed.
% The control's accuracy is that of a bigram counter.
\begin{tabular}{@{}lrrcccc@{}}
\toprule
 & & & & Own-word & Distance & \\
Subject & Context & Layer & Alignment & alignment & correlation & Accuracy \\"""
SCORES = 4


def _cell(mean: float, high: float, signed: bool) -> str:
    if math.isnan(mean):
        return "--"
    margin = "" if math.isnan(high) else rf"{{\scriptstyle\,\pm{high - mean:.3f}}}"
    return f"${mean:{'+' * signed}z.3f}{margin}$"


def comparison_tex(scores: pd.DataFrame) -> str:
    lines = [PREAMBLE]
    for minus, part in scores.groupby("minus", sort=False):
        lines.append(r"\midrule")
        if minus:
            heading = f"Paired difference from {latex_text(str(minus))}"
            lines.append(rf"\multicolumn{{7}}{{@{{}}l}}{{\emph{{{heading}}}}} \\")
        for start in range(0, len(part), SCORES):
            rows = part.iloc[start : start + SCORES]
            name, context, layer = rows.iloc[0][["subject", "context", "layer"]]
            # In braces, or a name that starts with [ or * would belong to the line above.
            cells = [
                f"{{{latex_text(name)}}}",
                "--" if pd.isna(context) else f"{context:.0f}",
                "" if pd.isna(layer) else f"{layer:g}",
            ]
            cells += [_cell(m, h, bool(minus)) for m, h in rows[["mean", "high"]].to_numpy()]
            lines.append(" & ".join(cells) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
