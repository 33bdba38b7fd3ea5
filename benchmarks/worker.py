"""The process that measures one side. It runs once for each line that the harness sends."""

import ctypes
import gc
import json
import os
import platform
import resource
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import psutil

from benchmarks.harness import Work

MEGABYTE = 1e6
SAMPLE_SECONDS = 0.02
STATUS = Path("/proc/self/status")


def _cuda() -> Any:
    """`torch.cuda` if this side uses a GPU."""
    torch = sys.modules.get("torch")
    return torch.cuda if torch and torch.cuda.is_initialized() else None


def _wait_for_cards() -> None:
    if cuda := _cuda():
        for gpu in range(cuda.device_count()):
            cuda.synchronize(gpu)


def reset_peak() -> int:
    """Forget the peak of loading, and return the bytes held now."""
    gc.collect()
    if cuda := _cuda():
        for gpu in range(cuda.device_count()):
            cuda.reset_peak_memory_stats(gpu)
        return peak()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
    with suppress(OSError):  # only Linux can do this
        Path("/proc/self/clear_refs").write_text("5")
    return psutil.Process().memory_info().rss


def peak() -> int:
    if cuda := _cuda():
        return sum(cuda.max_memory_allocated(gpu) for gpu in range(cuda.device_count()))
    if STATUS.exists():
        return 1024 * int(STATUS.read_text().partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # in bytes on macOS


@contextmanager
def sampling_anonymous_memory() -> Iterator[list[int]]:
    """Yield a list that gains the bytes which no file backs, and which cannot just be dropped."""
    samples: list[int] = []
    stop, process = threading.Event(), psutil.Process()

    def sample() -> None:
        while not (samples and stop.wait(SAMPLE_SECONDS)):
            memory = process.memory_info()
            samples.append(memory.rss - getattr(memory, "shared", 0))  # only Linux has `shared`

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        stop.set()
        sampler.join()


def timed(work: Work) -> tuple[float, Any]:
    _wait_for_cards()
    started = time.perf_counter()
    result = work.run()
    _wait_for_cards()
    return time.perf_counter() - started, result


def main(function: str, arguments: dict[str, Any], output: str) -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever else is printed is no answer
    if not sys.stdin.readline():
        return
    work = resolve_name(function)(**arguments)
    held = reset_peak()
    with sampling_anonymous_memory() as anonymous:
        seconds, result = timed(work)
    most = peak()
    costs: dict[str, Any] = {
        "cost_peak_mb": most / MEGABYTE,
        "cost_anonymous_mb": max(anonymous) / MEGABYTE,
        "cost_added_mb": (most - held) / MEGABYTE,
    }
    np.savez(output, **work.numbers(result), **costs)
    del result
    print(seconds, file=answers)
    for _ in sys.stdin:
        print(timed(work)[0], file=answers)


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
