"""Copies from the cache to the stable paths, and the markers that say which copies are current."""

import json
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from attention_spectra.plan.jobs import Job
from attention_spectra.plan.keys import digest

MARKERS = ".published"


@dataclass(frozen=True, eq=False)
class Publication:
    """`files` of the `sources`' folders, copied to `folder` under `outdir`."""

    outdir: Path
    folder: str
    sources: list[Job]
    files: list[str]
    siblings: tuple[str, ...] | None = None  # if given, markers not among them are withdrawn

    @property
    def name(self) -> str:
        return self.folder.replace("/", "+") or "report"

    @property
    def marker(self) -> Path:
        key = digest([[job.name for job in self.sources], self.files, self.siblings])
        return self.outdir / MARKERS / f"{self.name}@{key}"

    @property
    def paths(self) -> list[Path]:
        return [self.outdir / self.folder / file for file in self.files]


def publish(
    marker: Path,
    folder: str,
    files: Sequence[str],
    sources: Sequence[Path],
    siblings: Collection[str] | None,
) -> None:
    """Older markers go first and the new one comes last, so none vouches for a partial copy."""
    outdir, name = marker.parents[1], marker.name.partition("@")[0]
    for other in list(marker.parent.glob("*@*")):
        replaced = other.name.partition("@")[0] == name
        if replaced or (siblings is not None and other.name not in siblings):
            _withdraw(other)
    for file in files:
        target = outdir / folder / file
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{target.name}.partial")
        shutil.copyfile(next(path / file for path in sources if (path / file).exists()), partial)
        partial.replace(target)
    partial = marker.with_name(f".{name}.partial")
    partial.write_text(json.dumps({"folder": folder, "files": list(files)}), encoding="utf-8")
    partial.replace(marker)


def _withdraw(marker: Path) -> None:
    """Remove only what the marker lists: anything else in those folders is the user's."""
    outdir, listed = marker.parents[1], json.loads(marker.read_text(encoding="utf-8"))
    folder = outdir / listed["folder"]
    for file in listed["files"]:
        (folder / file).unlink(missing_ok=True)
    marker.unlink()
    while folder != outdir and folder.is_dir() and not any(folder.iterdir()):
        folder.rmdir()
        folder = folder.parent
