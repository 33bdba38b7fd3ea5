"""File locks that keep two runs out of one `outdir`, and tell a killed run from a living one.

The system releases such a lock however its process ends. Where a file system has no locks, these
functions do nothing.
"""

import fcntl
import os
from contextlib import suppress
from pathlib import Path
from threading import Thread

from attention_spectra.core.errors import InputError

# Names the lock of the run that a job belongs to, in the environment that local jobs inherit.
RUN_LOCK_VARIABLE = "ATTENTION_SPECTRA_RUN_LOCK"


def join_runs(state: Path, outdir: Path) -> None:
    """Count this process as alive. If no other is, remove Snakemake's stale locks on `outdir`.

    Every run holds a shared lock on one file in `state`, which is Snakemake's own folder.
    """
    with suppress(OSError):
        state.mkdir(exist_ok=True)
        alive = os.open(state / "alive", os.O_RDWR | os.O_CREAT, 0o666)  # open until the run ends
        with suppress(BlockingIOError):
            fcntl.flock(alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Another workflow in this folder may hold locks on files of its own.
            our_paths = (str(outdir / "cache"), str(outdir / ".published"))
            for lock in (state / "locks").glob("*.lock"):
                if any(path.startswith(our_paths) for path in lock.read_text().splitlines()):
                    lock.unlink()
        fcntl.flock(alive, fcntl.LOCK_SH)


def claim_outdir(outdir: Path) -> None:
    """Lock `outdir` until this process ends. Snakemake's own locks cover one working folder."""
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
    """Whether a living run has claimed `outdir`."""
    with suppress(OSError), (outdir / ".lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def tie_jobs_to_this_run(outdir: Path) -> None:
    """Let the jobs that this process starts know of its claim, so that they can end with it."""
    if is_claimed(outdir):
        os.environ[RUN_LOCK_VARIABLE] = str((outdir / ".lock").absolute())


def exit_when_the_run_ends() -> None:
    """End this job as soon as its run's main process is gone, as after `kill -9`."""

    def wait_for_the_lock(path: str) -> None:
        with suppress(OSError), Path(path).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            os._exit(1)

    if path := os.environ.get(RUN_LOCK_VARIABLE):
        Thread(target=wait_for_the_lock, args=[path], daemon=True).start()
