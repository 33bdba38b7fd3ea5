"""Typesets the scores of `metrics.comparison.score_table` as the LaTeX table `comparison.tex`."""

import math
from collections.abc import Sequence

import pandas as pd

from attention_spectra.core.errors import InputError
from attention_spectra.metrics.comparison import OVER_CONTROL
from attention_spectra.plots.latex import latex_text

PREAMBLE = r"""% Needs \usepackage{booktabs}. Put \input{comparison} inside a table environment.
% Means over word placements in the last window, with their 95% intervals.
% An interval is not symmetric where it has been cut to the range of its score.
% Each placement is scored at the layer that is best on the others; the commonest is listed."""
# The two lines of each column's heading.
HEADINGS = {
    "context": ("", "Context"),
    "layer": ("", "Layer"),
    "alignment": ("", "Alignment"),
    "own_word_alignment": ("Own-word", "alignment"),
    "distance_correlation": ("Distance", "correlation"),
    "accuracy": ("", "Accuracy"),
    "kl": ("", "KL (nats)"),
}
WHOLE_NUMBERS = ("context", "layer")
DEFAULT_COLUMNS = [name for name in HEADINGS if name != "kl"]


def comparison_tex(scores: pd.DataFrame, columns: Sequence[str] = DEFAULT_COLUMNS) -> str:
    """A `booktabs` table of one condition's scores, with the paired differences below them.

    If the scores are of several graphs, each has its own part of the table.
    """
    if isinstance(columns, str) or not columns or not set(columns) <= set(HEADINGS):
        raise InputError(f"columns: give a list of any of {', '.join(HEADINGS)}")

    def across(text: str) -> str:
        return rf"\multicolumn{{{len(columns) + 1}}}{{@{{}}l}}{{{text}}} \\"

    alignments = "".join("r" if name in WHOLE_NUMBERS else "c" for name in columns)
    lines = [PREAMBLE, rf"\begin{{tabular}}{{@{{}}l{alignments}@{{}}}}", r"\toprule"]
    upper, lower = zip(*(HEADINGS[name] for name in columns), strict=True)
    if any(upper):
        lines.append(" & ".join(["", *upper]) + r" \\")
    lines.append(" & ".join(["Subject", *lower]) + r" \\")
    scores = scores.astype({"minus": object}).fillna({"minus": ""})
    scores = pd.concat([scores, _differences_from_control(scores)])
    for graph, of_graph in scores.groupby("graph", sort=False):
        for minus, block in of_graph.groupby("minus", sort=False):
            subjects = [rows for _, rows in block.groupby("subject", sort=False)]
            body = [_line(rows, columns) for rows in subjects if _has_a_number(rows, columns)]
            if not body:
                continue
            lines.append(r"\midrule")
            if minus:
                lines.append(across(rf"\emph{{Paired difference from {latex_text(str(minus))}}}"))
            elif scores["graph"].nunique() > 1:
                lines.append(across(rf"\textbf{{{latex_text(str(graph))}}}"))
            lines += body
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _differences_from_control(scores: pd.DataFrame) -> pd.DataFrame:
    """The subjects' `OVER_CONTROL` columns as rows of differences. Release 0.2 wrote none."""
    leads = scores.reindex(columns=list(OVER_CONTROL.values()))
    rows = scores.assign(minus="the control", layer=math.nan)
    rows[list(OVER_CONTROL)] = leads.to_numpy()
    return rows[scores["layer"].notna().to_numpy()]


def _has_a_number(rows: pd.DataFrame, columns: Sequence[str]) -> bool:
    """Whether a subject has any of the chosen scores. Each control has only some."""
    chosen = rows[rows["score"].isin(columns)]
    return bool(chosen.empty or chosen["mean"].notna().any())


def _line(rows: pd.DataFrame, columns: Sequence[str]) -> str:
    """One line of the table, from one subject's row for each score."""
    first = rows.iloc[0]
    cells = {
        "context": "--" if pd.isna(first["context"]) else f"{first['context']:.0f}",
        "layer": "" if pd.isna(first["layer"]) else f"{first['layer']:g}",
    }
    for score, mean, low, high in rows[["score", "mean", "low", "high"]].itertuples(index=False):
        cells[score] = _cell(mean, low, high, signed=bool(first["minus"]))
    # Without braces, LaTeX would take a leading [ or * for an argument of the \\ above.
    name = f"{{{latex_text(first['subject'])}}}"
    return " & ".join([name, *(cells.get(column, "--") for column in columns)]) + r" \\"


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
