"""Keeps a reference run's verdicts in `config/recorded.json`, and compares other runs with them.

The target `record` calls `write_record`, and the target `verify` calls `verify`.
"""

import json
import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.report.docs import updated_docs
from attention_spectra.report.rows import NUMERIC_COLUMNS, Row

# Seeds are fixed, so runs differ only by rounding, which can flip a prediction or a chosen layer.
RELATIVE_TOLERANCE = 0.02
INTERVAL_TOLERANCE = 0.1
ABSOLUTE_TOLERANCE = 1e-6
TOLERANCE_IN_WORDS = (
    f"the largest of {RELATIVE_TOLERANCE:.0%} of the recorded number, {INTERVAL_TOLERANCE:.0%} of "
    f"the recorded interval's width, and {ABSOLUTE_TOLERANCE:g}"
)


def write_record(project: Path, rows: Sequence[Row], provenance: Mapping[str, Any]) -> list[Path]:
    """Make this run the reference, update the docs that quote it, and return the files written."""
    claims = [_recorded_claim(row) for row in rows]
    recorded = {
        "config": {key: value for key, value in provenance["config"].items() if key != "outdir"},
        "code": provenance["code"],
        "models": provenance["models"],
        "devices": provenance["devices"],
        "packages": provenance["packages"],
        "claims": claims,
    }
    # All texts are made first, so that an error in the docs leaves every file as it was.
    recorded_text = json.dumps(recorded, indent=1, ensure_ascii=False) + "\n"
    texts = {project / "config" / "recorded.json": recorded_text}
    texts |= updated_docs(project, rows, claims, provenance)
    for path, text in texts.items():
        path.write_text(text, encoding="utf-8")
    return list(texts)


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

    expected = recorded["claims"]
    if "extended" not in studies:  # it runs only on request, so its absence is not a difference
        expected = [claim for claim in expected if claim["study"] != "extended"]
    if skipped := len(recorded["claims"]) - len(expected):
        lines.append(
            f"Not compared: {skipped} extended claims; add the target `extended` for them."
        )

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
        tolerance = max(tolerance, INTERVAL_TOLERANCE * width)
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
