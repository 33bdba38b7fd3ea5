"""This machine's processor, memory, disk space and GPUs, found without importing PyTorch."""

import os
import platform
import shutil
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

OWN_CGROUPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
CGROUP_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # versions 2 and 1


@cache
def processor_name() -> str:
    """The CPU's model name on Linux, and the best that Python knows elsewhere."""
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists():
        for line in cpuinfo.read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine() or "CPU"


def memory_bytes() -> int:
    """The machine's main memory, or less if a container or a scheduler limits this process."""
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([physical, *_cgroup_limits()])


def free_memory_bytes() -> int:
    """The main memory that this process could still take."""
    import psutil  # a host that only schedules jobs may lack it

    within_limit = memory_bytes() - psutil.Process().memory_info().rss
    return int(min(psutil.virtual_memory().available, within_limit))


def _cgroup_limits() -> Iterator[int]:
    """On Linux, the memory limits of this process's control groups and of those above them."""
    if not OWN_CGROUPS.exists():
        return
    for line in OWN_CGROUPS.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers not in CGROUP_LIMIT_FILES:
            continue
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            file = CGROUPS / controllers / folder / CGROUP_LIMIT_FILES[controllers]
            if file.is_file() and (limit := file.read_text().strip()).isdigit():
                yield int(limit)


def free_bytes(folder: Path) -> int:
    """The free space on the disk that holds `folder`. The folder need not exist yet."""
    folder = folder.absolute()
    nearest_existing = next(path for path in (folder, *folder.parents) if path.exists())
    return shutil.disk_usage(nearest_existing).free


def listed_gpus() -> list[str]:
    """The name and driver of each NVIDIA GPU. Empty if CUDA_VISIBLE_DEVICES hides them all."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return []
    listing = output_of("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader")
    rows = (line.rpartition(", ") for line in listing.splitlines())
    return [f"{name} (driver {driver})" for name, _, driver in rows if name]


@cache
def output_of(*command: str) -> str:
    """Run a program and return what it prints, or "" if it is absent or fails."""
    try:
        process = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return process.stdout
