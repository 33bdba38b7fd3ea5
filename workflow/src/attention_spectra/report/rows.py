"""Collects the verdicts of a whole run into one table, and reads that table back as `Row`s.

A run is divided into sections: some findings about one subject, such as a model on a graph. Each
section writes a `claims.tsv` of its own. The report, the LaTeX macros and `verify` all work from
the combined rows.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from attention_spectra.core.tsv import read_table
from attention_spectra.report.numbers import format_number

NUMERIC_COLUMNS = ("measured", "low", "high", "null", "control")
USER_STUDY = "own"  # what stored tables call the study that holds users' findings
STUDY_TITLES = {
    "graph": "Random walks on a graph",
    "published": "The paper's own model",
    "pca": "Attention as PCA",
    "extended": "Beyond the papers",
    "training": "Transformers trained on walks",
    USER_STUDY: "Your own findings",
}
# The columns of the `claims.tsv` that is copied to `outdir`.
PUBLISHED_COLUMNS = [
    "claim",
    "subject",
    "statement",
    "measured",
    "low",
    "high",
    "null",
    "criterion",
    "verdict",
    "control",
    "replicates",
    "note",
]


@dataclass(frozen=True)
class Row:
    """The verdict on one claim for one subject. See docs/concepts/claims.md for the fields."""

    study: str  # a key of `STUDY_TITLES`
    section: str  # the section's subject, such as "gpt2 on ring-10"
    finding: str
    claim: str
    subject: str  # `section`, followed by ": <case>" if the claim has several cases
    statement: str
    measured: float
    low: float
    high: float
    null: float
    criterion: str
    verdict: str
    control: float = math.nan
    replicates: int = 0
    note: str = ""
    points: str = ""  # the replicates' values, separated by spaces

    @property
    def case(self) -> str:
        """The name of the claim's case, such as "ε = 0.1", or "" if the claim has only one."""
        return self.subject.removeprefix(self.section).removeprefix(": ")

    @property
    def interval(self) -> str:
        """The 95% interval as text, or "" if neither bound is finite."""
        if not (math.isfinite(self.low) or math.isfinite(self.high)):
            return ""
        return f"[{format_number(self.low)}, {format_number(self.high)}]"


def gather_claims(sections: Sequence[Mapping[str, Any]], folders: Sequence[Path]) -> pd.DataFrame:
    """Combine the sections' `claims.tsv` into one table, with a column for each field of `Row`.

    Each section gives its `study` and `subject`, and its `claims.tsv` is in the matching folder.
    """
    rows = []
    for section, folder in zip(sections, folders, strict=True):
        claims = read_table(folder / "claims.tsv").astype({"case": object}).fillna({"case": ""})
        for record in claims.to_dict("records"):
            claim = {str(column): value for column, value in record.items()}
            subject = ": ".join(part for part in (section["subject"], claim["case"]) if part)
            origin = {"study": section["study"], "section": section["subject"], "subject": subject}
            rows.append({**origin, **claim})
    return pd.DataFrame(rows, columns=[field.name for field in fields(Row)])


def read_rows(folder: Path) -> list[Row]:
    """Read `rows.tsv`, the table of `gather_claims`, from the cache entry of the rule `claims`."""
    table = read_table(folder / "rows.tsv").astype(dict.fromkeys(NUMERIC_COLUMNS, float))
    table = table.fillna({"replicates": 0, "note": "", "points": ""}).astype({"replicates": int})
    return [Row(*cells) for cells in table.itertuples(index=False)]
