"""Keeps the verdicts of reference runs in `config/`, and compares other runs with them.

The target `record` calls `write_record`, and the target `verify` calls `verify`. The config's
`reference` says which run is meant.
"""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.core.tsv import read_table
from attention_spectra.report.docs import DEFAULT_REFERENCE, updated_docs
from attention_spectra.report.rows import NUMERIC_COLUMNS, Row

ALWAYS_RUN = ("graph", "pca")  # the absence of any other study is not a difference
# Seeds are fixed, so runs differ only by rounding, which can flip a prediction or a chosen layer.
RELATIVE_TOLERANCE = 0.02
INTERVAL_TOLERANCE = 0.1
ABSOLUTE_TOLERANCE = 1e-6
TOLERANCE_IN_WORDS = (
    f"the largest of {RELATIVE_TOLERANCE:.0%} of the recorded number, {INTERVAL_TOLERANCE:.0%} of "
    f"the recorded interval's width, and {ABSOLUTE_TOLERANCE:g}; "
    "for trained models, that whole width"
)


def record_file(project: Path, reference: str) -> Path:
    suffix = "" if reference == DEFAULT_REFERENCE else f"-{reference}"
    return project / "config" / f"recorded{suffix}.json"


def read_references(project: Path) -> dict[str, dict[str, Any]]:
    """Every reference run, by its name."""
    files = sorted(project.glob("config/recorded*.json"), key=lambda file: file.stem)
    return {file.stem.partition("-")[2] or DEFAULT_REFERENCE: read_recorded(file) for file in files}


def write_record(
    project: Path,
    rows: Sequence[Row],
    provenance: Mapping[str, Any],
    scores: Sequence[Mapping[str, str]] = (),
) -> list[Path]:
    """Make this run a reference, update the docs that quote it, and return the files written.

    `scores` are from `quotable_scores`.
    """
    reference = provenance["config"].get("reference", DEFAULT_REFERENCE)
    recorded = {
        "config": {key: value for key, value in provenance["config"].items() if key != "outdir"},
        "code": provenance["code"],
        "models": provenance["models"],
        "devices": provenance["devices"],
        "packages": provenance["packages"],
        "claims": [_recorded_claim(row) for row in rows],
        "scores": list(scores),
    }
    # All texts are made first, so that an error in the docs leaves every file as it was.
    recorded_text = json.dumps(recorded, indent=1, ensure_ascii=False) + "\n"
    texts = {record_file(project, reference): recorded_text}
    texts |= updated_docs(project, read_references(project) | {reference: recorded})
    for path, text in texts.items():
        path.write_text(text, encoding="utf-8")
    return list(texts)


def quotable_scores(tables: Iterable[Path]) -> list[dict[str, str]]:
    """The subjects' rows of these `scores.tsv`, in the form of claims, for the docs to quote."""
    return [
        {"claim": row["score"], "subject": row["subject"], "measured": repr(row["mean"])}
        | {end: repr(row[end]) for end in ("low", "high")}
        for table in tables
        for row in read_table(table).dropna(subset="layer").to_dict("records")
    ]


def _recorded_claim(row: Row) -> dict[str, str]:
    """Return a verdict as it is recorded. Numbers are stored as text, because JSON has no NaN."""
    names = {"study": row.study, "claim": row.claim, "subject": row.subject, "verdict": row.verdict}
    return names | {column: repr(getattr(row, column)) for column in NUMERIC_COLUMNS}


def read_recorded(path: Path) -> dict[str, Any]:
    """Read the reference run that `write_record` stored."""
    if not path.is_file():
        raise InputError(f"there are no recorded values in {path}; the target `record` writes them")
    return dict(json.loads(path.read_bytes()))


def verify(
    recorded: Mapping[str, Any],
    rows: Sequence[Row],
    config: Mapping[str, Any],
    studies: Collection[str],
    devices: Sequence[Mapping[str, str]] = (),
) -> tuple[bool, str]:
    """Compare a run with the reference, and return whether they agree and a message for the user.

    `rows`, `config` and `studies` are the run's verdicts, config and studies. `devices` is the
    list of that name in its provenance.
    """
    lines = []
    if config_differences := _config_differences(recorded["config"], config):
        lines.append("This config is not the recorded one, so its values need not agree:")
        lines += [f"  {line}" for line in config_differences]

    expected = [claim for claim in recorded["claims"] if claim["study"] in {*studies, *ALWAYS_RUN}]
    skipped = Counter(claim["study"] for claim in recorded["claims"] if claim not in expected)
    for study, count in skipped.items():
        lines.append(f"Not compared: {count} {study} claims; add the target `{study}` for them.")
    if config.get("reference", DEFAULT_REFERENCE) != DEFAULT_REFERENCE:  # it has only some studies
        recorded_studies = {claim["study"] for claim in expected}
        rows = [row for row in rows if row.study in recorded_studies]

    differences = _claim_differences(expected, rows)
    lines += [*differences, f"The tolerance is {TOLERANCE_IN_WORDS}."]
    if differences:
        lines += _hardware_differences(recorded["devices"], devices)
        lines.append(f"Not verified. Claims that differ from the record: {len(differences)}.")
    else:
        lines.append(f"Verified: all {len(rows)} claims agree with the record.")
    return not differences, "\n".join(lines)


def _config_differences(recorded_config: Mapping[str, Any], config: Mapping[str, Any]) -> list[str]:
    """Return a line for each recorded setting that has another value in `config`."""
    settings = _flatten(config)
    return [
        f"{key} is {settings.get(key)}, recorded with {recorded_value}"
        for key, recorded_value in _flatten(recorded_config).items()
        if key != "outdir" and recorded_value != settings.get(key)
    ]


def _flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return a nested config as one mapping with dotted keys, such as `walk.length`."""
    settings: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, dict):
            settings |= _flatten(value, f"{prefix}{key}.")
        else:
            settings[prefix + key] = value
    return settings


def _claim_differences(expected: Sequence[Mapping[str, str]], rows: Sequence[Row]) -> list[str]:
    """Return a line for each verdict that appeared, moved or vanished since the reference run."""
    unmatched = {(claim["claim"], claim["subject"]): claim for claim in expected}
    lines = []
    for row in rows:
        recorded_claim = unmatched.pop((row.claim, row.subject), None)
        if recorded_claim is None:
            lines.append(f"appeared: {row.claim} ({row.subject})")
        elif changes := _changed_fields(recorded_claim, row):
            lines.append(f"moved: {row.claim} ({row.subject}): {', '.join(changes)}")
    return lines + [f"vanished: {claim} ({subject})" for claim, subject in unmatched]


def _changed_fields(recorded_claim: Mapping[str, str], row: Row) -> list[str]:
    """Describe a changed verdict, and each number that moved by more than the tolerance."""
    changes = []
    if recorded_claim["verdict"] != row.verdict:
        changes.append(f"verdict {recorded_claim['verdict']} -> {row.verdict}")

    tolerance = ABSOLUTE_TOLERANCE
    width = float(recorded_claim["high"]) - float(recorded_claim["low"])
    if math.isfinite(width):
        # Rounding sends training another way on another processor, as another seed would.
        share = 1 if row.study == "training" else INTERVAL_TOLERANCE
        tolerance = max(tolerance, share * width)
    for column in NUMERIC_COLUMNS:
        old, new = float(recorded_claim.get(column, "nan")), getattr(row, column)
        if math.isfinite(old):
            agrees = abs(new - old) <= max(tolerance, RELATIVE_TOLERANCE * abs(old))
        else:
            agrees = new == old or (math.isnan(new) and math.isnan(old))
        if not agrees:
            changes.append(f"{column} {old:.4g} -> {new:.4g}")
    return changes


def _hardware_differences(
    recorded_devices: Sequence[Mapping[str, str]], devices: Sequence[Mapping[str, str]]
) -> list[str]:
    """Name any device or precision that this run used and the reference run did not."""
    lines = []
    for cause, key in (("device", "device"), ("precision", "dtype")):
        old = {job[key] for job in recorded_devices}
        new = {job[key] for job in devices} - old
        if new:
            new_names = " and ".join(sorted(new))
            old_names = " and ".join(sorted(old)) or "none"
            lines.append(
                f"A likely cause is the {cause}: this run used {new_names}, "
                f"and the record {old_names}."
            )
    return lines
