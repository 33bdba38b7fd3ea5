"""Finds and removes what a config no longer uses. A model's records go only on request."""

import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from attention_spectra.compat.cache_0_1 import PASSES, is_needed_to_adopt
from attention_spectra.core.entries import is_abandoned, read_about
from attention_spectra.core.errors import InputError, without_notices
from attention_spectra.core.store import STORE
from attention_spectra.pipeline.cache.lookup import stored_records
from attention_spectra.pipeline.plan.jobs import Plan

# Only names that the workflow gives are touched: anything else is the user's.
JOB = re.compile(r".+-[0-9a-f]{16}")
RECORD = re.compile(r"[0-9a-f]{16}-\w+-\w+")
PUBLICATION = re.compile(r"(figures|walks)\+.+")


@dataclass(frozen=True)
class Unused:
    cheap: list[Path]  # entries, logs and the leavings of killed jobs
    records: list[Path]

    def paths(self, with_records: bool) -> list[Path]:
        return [*self.cheap, *(self.records if with_records else [])]

    def listing(self, with_records: bool) -> str:
        """What goes, how long it took to make, and what stays."""
        going = self.paths(with_records)
        lines = [f"Unused by this config, and to be removed: {_total(going)}"]
        lines += _lines([path for path in going if path.is_dir()])
        if self.records and not with_records:
            lines.append(
                f"Unused records, which only `prune_records` removes: {_total(self.records)}"
            )
            lines += _lines(self.records)
        return "\n".join(lines)


def _seconds(entries: Collection[Path]) -> str:
    seconds = sum(read_about(entry).get("seconds", 0) for entry in entries)
    return f"{seconds / 60:,.0f} min" if seconds >= 120 else f"{seconds:.1f} s"


def _megabytes(paths: Collection[Path]) -> str:
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return f"{sum(file.lstat().st_size for file in files) / 1e6:,.1f} MB"


def _total(paths: Collection[Path]) -> str:
    entries = sum(path.is_dir() for path in paths)
    counts = f"cache entries: {entries}, logs: {len(paths) - entries}"
    return f"{_megabytes(paths)}, made in {_seconds(paths)} ({counts})"


def _lines(entries: Collection[Path]) -> list[str]:
    """A line for each entry, and for each model's records in the store."""
    stored = [entry for entry in entries if entry.parents[1].name == STORE]
    groups = {str(entry): [entry] for entry in entries if entry not in stored}
    for entry in stored:
        groups.setdefault(f"{entry.parent}, {read_about(entry).get('model')}", []).append(entry)
    return [f"  {name}: {_megabytes(own)}, {_seconds(own)}" for name, own in groups.items()]


def used_records(plan: Plan) -> set[Path] | None:
    """The entries that hold this config's records, or None if that cannot be told."""
    with without_notices(), suppress(ImportError):
        used = set()
        for job in plan.stage("records"):
            with suppress(InputError):  # a reading that cannot be made has no records
                for found in stored_records(plan.cache, job.settings):
                    used |= {found.file.parent} if found else set()
        return used
    return None


def find_unused(outdir: Path, used: Collection[str], records: Collection[Path] | None) -> Unused:
    """`used` names jobs as `stage/job`, and publications as `publish/name`."""
    cheap, dear = [], []
    for entry in (*outdir.glob("cache/*/*"), *outdir.glob(f"cache/{STORE}/*/*")):
        stage = entry.parent.name
        if entry.name.startswith("."):
            cheap += [entry] if is_abandoned(entry) else []
        elif is_needed_to_adopt(entry):
            dear += [entry] if stage in PASSES else []
        elif entry.parents[1].name == STORE:
            dear += [entry] if RECORD.fullmatch(entry.name) else []
        elif (
            JOB.fullmatch(entry.name) and read_about(entry) and f"{stage}/{entry.name}" not in used
        ):
            cheap.append(entry)
    for log in outdir.glob("logs/*/*.log"):
        ours = (PUBLICATION if log.parent.name == "publish" else JOB).fullmatch(log.stem)
        if ours and log.is_file() and f"{log.parent.name}/{log.stem}" not in used:
            cheap.append(log)
    dear = [] if records is None else [entry for entry in dear if entry not in records]
    return Unused(*(sorted(filter(_is_no_link, paths)) for paths in (cheap, dear)))


def _is_no_link(path: Path) -> bool:
    return not (path.is_symlink() or path.parent.is_symlink())


def remove(paths: Collection[Path]) -> str:
    said = f"Removed {_total(paths)}."
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    return said
