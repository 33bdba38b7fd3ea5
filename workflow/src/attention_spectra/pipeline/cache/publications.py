"""Copies from the cache to the stable paths, and the markers that say what we wrote there."""

import glob
import json
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from attention_spectra.core.digests import content_digest, digest, has_content
from attention_spectra.core.errors import notice
from attention_spectra.pipeline.plan.jobs import Job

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

    @cached_property
    def is_done(self) -> bool:
        """Whether this config's files were all there, unchanged, when the run started."""
        written = _read_marker(self.marker).get("digests", {})
        return all(
            has_content(p, written.get(f, "")) for p, f in zip(self.paths, self.files, strict=True)
        )


def _read_marker(marker: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(marker.read_bytes()))
    except (OSError, ValueError):
        return {}


def _is_ours(outdir: Path, path: Path, marker: Mapping[str, Any]) -> bool:
    """As the marker lists it, or as the cache has it: those of commit 5dbe2f3 list no digests."""
    if path.is_symlink() or not path.is_file():
        return False
    content, copies = content_digest(path), outdir.glob(f"cache/*/*/{glob.escape(path.name)}")
    listed = content == marker.get("digests", {}).get(path.name)
    return listed or not path.stat().st_size or any(has_content(copy, content) for copy in copies)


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
    digests = {}
    for file in files:
        target = outdir / folder / file
        target.parent.mkdir(parents=True, exist_ok=True)
        if (target.exists() or target.is_symlink()) and not _is_ours(outdir, target, {}):
            _set_aside(target)
        source = next(path / file for path in sources if (path / file).exists())
        shutil.copyfile(source, partial := target.with_name(f".{target.name}.partial"))
        partial.replace(target)
        digests[file] = content_digest(target)
    partial = marker.with_name(f".{name}.partial")
    listing = {"folder": folder, "files": list(files), "digests": digests}
    partial.write_text(json.dumps(listing), encoding="utf-8")
    partial.replace(marker)


def _set_aside(path: Path) -> None:
    names = (path.with_name(f"{path.stem}.yours-{number}{path.suffix}") for number in count(1))
    free = next(name for name in names if not (name.exists() or name.is_symlink()))
    path.rename(free)
    notice(f"{path} was not as this workflow wrote it, so it is kept as {free.name}")


def _withdraw(marker: Path) -> None:
    """Remove only what we wrote: anything else in those folders is the user's."""
    outdir, listed = marker.parents[1], _read_marker(marker)
    folder = outdir / listed.get("folder", "")
    for file in listed.get("files", ()):
        if _is_ours(outdir, folder / file, listed):
            (folder / file).unlink()
    marker.unlink()
    while folder != outdir and folder.is_dir() and not any(folder.iterdir()):
        folder.rmdir()
        folder = folder.parent
