"""Removes what a config no longer uses from the cache and the logs."""

import os
import re
import shutil
from collections.abc import Collection
from pathlib import Path

# Only names that the workflow gives are touched: anything else is the user's.
JOB = re.compile(r".+-[0-9a-f]{16}")
TEMPORARY = re.compile(rf"\.{JOB.pattern}\.(\d{{1,9}})")
PUBLICATION = re.compile(r"(figures|walks)\+.+")


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)  # sends nothing
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True


def unused_paths(outdir: Path, used: Collection[str]) -> list[Path]:
    """`used` names jobs as `stage/job`, and publications as `publish/name`."""
    unused = []
    for folder in outdir.glob("cache/*/*"):
        if temporary := TEMPORARY.fullmatch(folder.name):
            stale = not _is_running(int(temporary[1]))
        else:
            whole = JOB.fullmatch(folder.name) and (folder / "job.json").is_file()
            stale = bool(whole) and f"{folder.parent.name}/{folder.name}" not in used
        if stale and folder.is_dir():
            unused.append(folder)
    for log in outdir.glob("logs/*/*.log"):
        ours = (PUBLICATION if log.parent.name == "publish" else JOB).fullmatch(log.stem)
        if ours and log.is_file() and f"{log.parent.name}/{log.stem}" not in used:
            unused.append(log)
    return sorted(path for path in unused if not (path.is_symlink() or path.parent.is_symlink()))


def prune(outdir: Path, used: Collection[str]) -> str:
    """Remove the unused paths, and say what that freed."""
    paths, size, folders = unused_paths(outdir, used), 0, 0
    for path in paths:
        size += sum(file.lstat().st_size for file in (path, *path.rglob("*")) if file.is_file())
        if path.is_dir():
            folders += 1
            # A folder that exists is taken as whole, so it loses its name before its files.
            hidden = path.with_name(f".{path.name}.{os.getpid()}")
            shutil.rmtree(path if path.name.startswith(".") else path.rename(hidden))
        else:
            path.unlink()
    logs = len(paths) - folders
    return f"Freed {size / 1e6:,.1f} MB in {outdir} (cache entries: {folders}, logs: {logs})."
