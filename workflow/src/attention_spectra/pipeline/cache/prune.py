"""Finds and removes what a config no longer uses. A model's records go only on request."""

import re
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from attention_spectra.compat.cache_0_1 import RULES_WITH_RECORDS, is_needed_to_adopt
from attention_spectra.core.entries import is_abandoned, read_metadata
from attention_spectra.core.store import STORE

# Only names of the form that the workflow gives are touched. Anything else is the user's.
JOB_NAME = re.compile(r".+-[0-9a-f]{16}")
RECORD_NAME = re.compile(r"[0-9a-f]{16}-\w+-\w+")
PUBLICATION_NAME = re.compile(r"(figures|walks)\+.+")


@dataclass(frozen=True)
class Unused:
    cheap: list[Path]  # entries, logs, and what killed jobs left behind
    records: list[Path]

    def paths(self, with_records: bool) -> list[Path]:
        return self.cheap + self.records if with_records else self.cheap

    def listing(self, with_records: bool) -> str:
        """Describe what will be removed, how long it took to make, and which records stay."""
        paths = self.paths(with_records)
        lines = [f"Unused by this config, and to be removed: {_summary(paths)}"]
        lines += _entry_lines([path for path in paths if path.is_dir()])
        if self.records and not with_records:
            summary = _summary(self.records)
            lines.append(f"Unused records, which only `prune_records` removes: {summary}")
            lines += _entry_lines(self.records)
        return "\n".join(lines)


def find_unused(
    outdir: Path, used_names: Collection[str], used_records: Collection[Path] | None
) -> Unused:
    """List what lies in `outdir` and is not used. If `used_records` is None, all records stay.

    `used_names` has jobs as `rule/job`, and publications as `publish/name`.
    """
    cheap, records = [], []
    for entry in (*outdir.glob("cache/*/*"), *outdir.glob(f"cache/{STORE}/*/*")):
        rule = entry.parent.name
        if entry.name.startswith("."):
            if is_abandoned(entry):
                cheap.append(entry)
        elif is_needed_to_adopt(entry):
            if rule in RULES_WITH_RECORDS:
                records.append(entry)
        elif _is_in_store(entry):
            if RECORD_NAME.fullmatch(entry.name):
                records.append(entry)
        elif f"{rule}/{entry.name}" not in used_names and _is_job_entry(entry):
            cheap.append(entry)
    for log in outdir.glob("logs/*/*.log"):
        rule = log.parent.name
        is_ours = (PUBLICATION_NAME if rule == "publish" else JOB_NAME).fullmatch(log.stem)
        if is_ours and log.is_file() and f"{rule}/{log.stem}" not in used_names:
            cheap.append(log)
    if used_records is None:
        records = []
    else:
        records = [entry for entry in records if entry not in used_records]
    return Unused(_without_links(cheap), _without_links(records))


def remove(paths: Collection[Path]) -> str:
    """Delete these entries and logs, and return a line that sums them up."""
    summary = _summary(paths)
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    return f"Removed {summary}."


def _is_in_store(entry: Path) -> bool:
    return entry.parents[1].name == STORE


def _is_job_entry(entry: Path) -> bool:
    return bool(JOB_NAME.fullmatch(entry.name) and read_metadata(entry))


def _without_links(paths: Collection[Path]) -> list[Path]:
    return sorted(path for path in paths if not (path.is_symlink() or path.parent.is_symlink()))


def _summary(paths: Collection[Path]) -> str:
    entries = sum(path.is_dir() for path in paths)
    counts = f"cache entries: {entries}, logs: {len(paths) - entries}"
    return f"{_size(paths)}, made in {_duration(paths)} ({counts})"


def _entry_lines(entries: Collection[Path]) -> list[str]:
    """A line for each entry, except that the records in one model's store share a line."""
    groups: dict[str, list[Path]] = {}
    for entry in entries:
        name = str(entry)
        if _is_in_store(entry):
            name = f"{entry.parent}, {read_metadata(entry).get('model')}"
        groups.setdefault(name, []).append(entry)
    return [f"  {name}: {_size(group)}, {_duration(group)}" for name, group in groups.items()]


def _duration(entries: Collection[Path]) -> str:
    seconds = sum(read_metadata(entry).get("seconds", 0) for entry in entries)
    return f"{seconds / 60:,.0f} min" if seconds >= 120 else f"{seconds:.1f} s"


def _size(paths: Collection[Path]) -> str:
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return f"{sum(file.lstat().st_size for file in files) / 1e6:,.1f} MB"
