"""Gathers the verdicts into `claims.tsv`."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from attention_spectra.claims.verdicts import Claim
from attention_spectra.core.tsv import read_table

COLUMNS = (
    "claim",
    "subject",
    "statement",
    "measured",
    "low",
    "high",
    "null",
    "criterion",
    "verdict",
)


def claims_table(
    sections: Sequence[Mapping[str, Any]], folders: Mapping[str, Path]
) -> pd.DataFrame:
    """Judge each section's claims on the evidence in its tables' `folders`.

    A claim's function returns a `Claim`, or one for each of several named cases.
    """
    rows = []
    for section in sections:
        study = import_module(f"attention_spectra.claims.{section['study']}")
        for name in section["claims"]:
            files = (folders[tables] / "evidence" / f"{name}.tsv" for tables in section["tables"])
            evidence = read_table(next(file for file in files if file.exists()))
            judged = getattr(study, name.replace("-", "_"))(evidence)
            cases = {"": judged} if isinstance(judged, Claim) else judged
            for case, claim in cases.items():
                subject = f"{section['subject']}: {case}" if case else section["subject"]
                outcome = (
                    *astuple(claim.measured),
                    claim.null,
                    claim.criterion,
                    str(claim.verdict),
                )
                rows.append((name, subject, claim.statement, *outcome))
    return pd.DataFrame(rows, columns=list(COLUMNS))
