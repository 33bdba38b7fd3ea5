"""Copies results from the cache to the paths that users know, such as `figures/pca/oja.pdf`.

One folder's copies are a *publication*. Its *marker*, a file in `.published/`, lists what was
written there. So an outdated copy can be withdrawn, and a file of the user's is never touched.
"""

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
from attention_spectra.pipeline.plan.jobs import AnyJob

MARKERS = ".published"


@dataclass(frozen=True, eq=False)
class Publication:
    """`files` from the entries of the `sources`, copied to `folder` under `outdir`."""

    outdir: Path
    folder: str
    sources: list[AnyJob]
    files: list[str]
    # If given, publishing this withdraws every publication whose marker is not among these.
    current_markers: tuple[str, ...] | None = None

    @property
    def name(self) -> str:
        return self.folder.replace("/", "+") or "report"

    @cached_property
    def marker(self) -> Path:
        key = digest([[job.name for job in self.sources], self.files, self.current_markers])
        return self.outdir / MARKERS / f"{self.name}@{key}"

    @property
    def paths(self) -> list[Path]:
        return [self.outdir / self.folder / file for file in self.files]

    @cached_property
    def was_done(self) -> bool:
        """Whether all its files were there, unchanged, when the run started."""
        digests = _read_marker(self.marker).get("digests", {})
        return all(has_content(path, digests.get(path.name, "")) for path in self.paths)


def publish(
    marker: Path,
    folder: str,
    files: Sequence[str],
    sources: Sequence[Path],
    current_markers: Collection[str] | None,
    input_files: Collection[str] = (),
) -> None:
    """Carry out a `Publication`. The run's `input_files` are neither replaced nor withdrawn.

    Older markers go first and the new one comes last, so that none vouches for a partial copy.
    """
    outdir, name = marker.parents[1], marker.name.partition("@")[0]
    inputs = {Path(file).resolve() for file in input_files}
    for other in sorted(marker.parent.glob("*@*")):
        if other.name.partition("@")[0] == name:
            _withdraw(other, inputs, replaced=files)
        elif current_markers is not None and other.name not in current_markers:
            _withdraw(other, inputs, replaced=())

    digests, copied = {}, []
    for file in files:
        source = next(entry / file for entry in sources if (entry / file).exists())
        target = outdir / folder / file
        if target.resolve() not in inputs:
            _copy(source, target, outdir)
            copied.append(file)
        elif not has_content(target, content_digest(source)):
            notice(f"{target} is an input of this run, so it is not replaced by {source}")
        digests[file] = content_digest(target)
    unfinished = marker.with_name(f".{name}.partial")
    listing = {"folder": folder, "files": copied, "digests": digests}
    unfinished.write_text(json.dumps(listing), encoding="utf-8")
    unfinished.replace(marker)


def _read_marker(marker: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(marker.read_bytes()))
    except (OSError, ValueError):
        return {}


def _is_our_copy(path: Path, outdir: Path, listing: Mapping[str, Any]) -> bool:
    """Whether the file is as a marker lists it, is empty, or is also in the cache.

    The markers of release 0.1 list no hashes, so only the cache can vouch for their files.
    """
    if path.is_symlink() or not path.is_file():
        return False
    content = content_digest(path)
    if content == listing.get("digests", {}).get(path.name) or path.stat().st_size == 0:
        return True
    originals = outdir.glob(f"cache/*/*/{glob.escape(path.name)}")
    return any(has_content(original, content) for original in originals)


def _copy(source: Path, target: Path, outdir: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if _is_taken(target) and not _is_our_copy(target, outdir, {}):
        names = (f"{target.stem}.yours-{number}{target.suffix}" for number in count(1))
        free_name = next(name for name in names if not _is_taken(target.with_name(name)))
        target.rename(target.with_name(free_name))
        notice(f"{target} was not as this workflow wrote it, so it is kept as {free_name}")
    unfinished = target.with_name(f".{target.name}.partial")
    shutil.copyfile(source, unfinished)
    unfinished.replace(target)


def _is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _withdraw(marker: Path, inputs: Collection[Path], replaced: Collection[str]) -> None:
    """Remove a marker and the files that it lists, with a notice unless they are `replaced`."""
    outdir, listing = marker.parents[1], _read_marker(marker)
    folder = outdir / listing.get("folder", "")
    gone = 0
    for file in listing.get("files", ()):
        path = folder / file
        if path.resolve() not in inputs and _is_our_copy(path, outdir, listing):
            path.unlink()
            if file not in replaced:
                gone += 1
    marker.unlink()
    if gone:
        notice(
            f"withdrew {gone} of the files in {folder}, as they are not results of this run; "
            "running their config again copies them back from the cache"
        )
    while folder != outdir and folder.is_dir() and not any(folder.iterdir()):
        folder.rmdir()
        folder = folder.parent
