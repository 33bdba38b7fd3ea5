"""The lines that end a run: its main scores and verdicts, and where the report is."""

import ast
import csv
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from attention_spectra.pipeline.plan.keys import LIBRARY

VERDICTS = ("holds", "fails", "inconclusive", "not applicable")
MOST_ROWS = 6  # under one heading
Row = Mapping[str, str]


def questions() -> dict[str, list[str]]:
    """The report's, read without running their module, whose imports would slow an idle run."""
    statements = ast.parse((LIBRARY / "report" / "answer.py").read_bytes()).body
    (value,) = (
        statement.value
        for statement in statements
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == "QUESTIONS"
    )
    return dict(ast.literal_eval(value))


def _number(cell: str | None) -> str:
    value = float(cell or "nan")
    return "" if math.isnan(value) else f"{value:.4g}" if 0.99 < value < 1 else f"{value:.3g}"


def _score(row: Row) -> str:
    measured, low, high, null, control = (
        _number(row.get(column)) for column in ("measured", "low", "high", "null", "control")
    )
    interval = f" [{low}, {high}]" if low and high else ""
    beside = (f", {name} {text}" for name, text in (("null", null), ("control", control)) if text)
    return f": {measured}{interval}{''.join(beside)}" if measured else ""


def _listed(heading: str, rows: Sequence[Row], shared: bool) -> Iterator[str]:
    if rows:
        yield heading
    for row in rows[:MOST_ROWS]:
        subject = "" if shared else f", {row['subject']}"
        yield f"  {row['verdict']:<12}  {row['claim']}{subject}{_score(row)}"
    if len(rows) > MOST_ROWS:
        yield f"  and {len(rows) - MOST_ROWS} more"


def closing_lines(outdir: Path, own_subjects: Collection[str] = ()) -> str:
    """`own_subjects` are those of the user's findings. A run on none of the report's questions
    shows its first claims instead."""
    with (outdir / "claims.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    own = [row for row in rows if row["subject"].startswith(tuple(own_subjects))]
    groups = {
        question: [r for claim in claims for r in rows if r["claim"] == claim and r not in own]
        for question, claims in questions().items()
    }
    groups["Your own findings"] = own
    if not any(groups.values()):
        groups = {"Claims": rows}
    subjects = {row["subject"] for group in groups.values() for row in group}
    lines = [f"{subject}:" for subject in subjects if len(subjects) == 1]
    lines += [line for pair in groups.items() for line in _listed(*pair, len(subjects) == 1)]
    counts = Counter(row["verdict"] for row in rows)
    tally = ", ".join(f"{verdict} {counts[verdict]}" for verdict in VERDICTS)
    return "\n".join(
        [*lines, f"Verdicts: {tally}", f"Report: {(outdir / 'report.html').resolve()}"]
    )
