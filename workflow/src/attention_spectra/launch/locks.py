"""Tells a killed run's lock from a living run's."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path


def join_runs(state: Path, outdir: Path) -> None:
    """Count this process as alive. If no other is, remove the locks left on `outdir`.

    Every run holds a shared lock on one file in `state`, Snakemake's own folder, and the system
    releases it however the run ends. Where the file system has no locks, nothing is removed.
    """
    with suppress(OSError):
        state.mkdir(exist_ok=True)
        alive = os.open(state / "alive", os.O_RDWR | os.O_CREAT, 0o666)  # open until the run ends
        with suppress(BlockingIOError):
            fcntl.flock(alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for lock in (state / "locks").glob("*.lock"):
                # Another workflow in this folder may hold locks on files of its own.
                ours = (str(outdir / "cache"), str(outdir / ".published"))
                if any(path.startswith(ours) for path in lock.read_text().splitlines()):
                    lock.unlink()
        fcntl.flock(alive, fcntl.LOCK_SH)
