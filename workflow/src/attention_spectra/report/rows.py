"""The rows of `claims.tsv`, each with the section that it came from, and how numbers are shown."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from attention_spectra.core.tsv import read_table

NUMBERS = ("measured", "low", "high", "null")
STUDIES = {
    "graph": "Random walks on a graph",
    "pca": "Attention as PCA",
    "extended": "Beyond the papers",
}


@dataclass(frozen=True)
class Row:
    study: str
    section: str  # the section's subject, which `subject` may extend by a case
    claim: str
    subject: str
    statement: str
    measured: float
    low: float
    high: float
    null: float
    criterion: str
    verdict: str

    @property
    def case(self) -> str:
        return self.subject.removeprefix(self.section).removeprefix(": ")

    @property
    def interval(self) -> str:
        known = math.isfinite(self.low) or math.isfinite(self.high)
        return f"[{number(self.low)}, {number(self.high)}]" if known else ""


def read_rows(path: Path, sections: Sequence[Mapping[str, Any]]) -> list[Row]:
    rows = []
    for record in read_table(path).to_dict("records"):
        cells: dict[str, Any] = {str(name): cell for name, cell in record.items()}
        owners = [
            section
            for section in sections
            if cells["claim"] in section["claims"]
            and f"{cells['subject']}: ".startswith(f"{section['subject']}: ")
        ]
        owner = max(owners, key=lambda section: len(section["subject"]))
        cells |= {name: float(cells[name]) for name in NUMBERS}
        rows.append(Row(owner["study"], owner["subject"], **cells))
    return rows


def digits(value: float) -> str:
    """Three significant digits, in ASCII; a large count is written out."""
    if value == 0 or 99.5 <= abs(value) < 1e6:
        return str(round(value))
    return f"{value:#.3g}"


def number(value: float) -> str:
    if math.isnan(value):
        return "–"
    return digits(value).replace("inf", "∞").replace("e-0", "e-").replace("-", "−")
