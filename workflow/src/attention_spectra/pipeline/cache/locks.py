"""Keeps two runs out of one `outdir`, and tells a killed run's lock from a living run's."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

from attention_spectra.core.errors import InputError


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


def claim_outdir(outdir: Path) -> None:
    """Until this process ends. Snakemake's own locks do not reach beyond one working folder."""
    with suppress(OSError):
        outdir.mkdir(parents=True, exist_ok=True)
        lock = os.open(outdir / ".lock", os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"config key `outdir`: another run is writing to {outdir}; wait for it to end, "
                "or name another folder"
            ) from None


def is_claimed(outdir: Path) -> bool:
    """By a run that is alive."""
    with suppress(OSError), (outdir / ".lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
