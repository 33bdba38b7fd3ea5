"""The lines that end a run on the terminal: its main scores and verdicts, and the report's path.

They are also printed when there is nothing to do, so this module imports no heavy library.
"""

import csv
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from attention_spectra.report.questions import QUESTIONS

VERDICTS = ("holds", "fails", "inconclusive", "not applicable")
NULL_MEANS = "(null: the value without the claimed effect; control: a stand-in's, which lacks it)"
MAX_ROWS = 6  # under one heading
MAX_SUBJECTS = 20  # in a comparison
Row = Mapping[str, str]


def closing_lines(
    outdir: Path, user_subjects: Collection[str] = (), comparisons: Mapping[str, Path] | None = None
) -> str:
    """Sum up the results in `outdir`.

    `user_subjects` are the titles of the user's own findings. `comparisons` has the `scores.tsv`
    of each comparison that is to be shown, by its title.
    """
    lines: list[str] = []
    for title, file in (comparisons or {}).items():
        lines += _comparison_lines(title, _read_rows(file))
    verdicts = _read_rows(outdir / "claims.tsv")
    if verdicts:
        lines += _verdict_lines(verdicts, tuple(user_subjects))
    return "\n".join([*lines, f"Report: {(outdir / 'report.html').resolve()}"])


def _read_rows(file: Path) -> list[Row]:
    with file.open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def _comparison_lines(title: str, rows: Sequence[Row]) -> Iterator[str]:
    scores_by_subject: dict[str, list[str]] = {}
    for row in rows:
        if row["condition"] == "clean" and not row["minus"] and row["mean"]:
            score = f"{row['score'].replace('_', ' ')} {_number(row['mean'])}"
            scores_by_subject.setdefault(row["subject"], []).append(score)
    yield f"{title}:"
    lines = [f"  {subject}: {', '.join(scores)}" for subject, scores in scores_by_subject.items()]
    yield from _at_most(MAX_SUBJECTS, lines)


def _verdict_lines(rows: Sequence[Row], user_subjects: tuple[str, ...]) -> Iterator[str]:
    """The verdicts on the report's questions or, if the run has none of those, its first ones."""
    users = [row for row in rows if row["subject"].startswith(user_subjects)]
    built_in = [row for row in rows if row not in users]
    groups = {
        question: [row for claim in claims for row in built_in if row["claim"] == claim]
        for question, claims in QUESTIONS.items()
    }
    groups["Your own findings"] = users
    groups = {heading: group for heading, group in groups.items() if group} or {"Claims": [*rows]}
    subjects = {row["subject"] for group in groups.values() for row in group}
    if len(subjects) == 1:
        yield f"{min(subjects)}:"
    for heading, group in groups.items():
        yield heading
        yield from _at_most(MAX_ROWS, [_verdict_line(row, len(subjects) > 1) for row in group])
    yield NULL_MEANS
    counts = Counter(row["verdict"] for row in rows)
    yield "Verdicts: " + ", ".join(f"{verdict} {counts[verdict]}" for verdict in VERDICTS)


def _verdict_line(row: Row, with_subject: bool) -> str:
    line = f"  {row['verdict']:<12}  {row['claim']}"
    if with_subject:
        line += f", {row['subject']}"
    measured, low, high = (_number(row.get(column)) for column in ("measured", "low", "high"))
    if not measured:
        return line
    line += f": {measured} [{low}, {high}]" if low and high else f": {measured}"
    for column in ("null", "control"):
        if value := _number(row.get(column)):
            line += f", {column} {value}"
    return line


def _at_most(count: int, lines: list[str]) -> list[str]:
    if len(lines) <= count:
        return lines
    return [*lines[:count], f"  and {len(lines) - count} more"]


def _number(cell: str | None) -> str:
    """Three digits, or four where those would round up to 1. A missing value gives ""."""
    value = float(cell or "nan")
    if math.isnan(value):
        return ""
    return f"{value:.4g}" if 0.99 < value < 1 else f"{value:.3g}"
