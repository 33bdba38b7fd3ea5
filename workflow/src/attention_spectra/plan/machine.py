"""Where the jobs will run, found out without importing PyTorch."""

import subprocess
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version


@dataclass(frozen=True)
class Machine:
    device: str  # as configured
    cluster: bool  # a scheduler takes the jobs
    conda: bool  # the jobs bring their own PyTorch

    @property
    def cuda(self) -> bool:
        """Whether language models will run on a CUDA card."""
        if self.device != "auto":
            return self.device.startswith("cuda")
        if not self.conda and _torch_is_cpu_only():
            return False
        if self.cluster:
            return "gpu" in _output("sinfo", "--noheader", "--format=%G")
        return "GPU 0" in _output("nvidia-smi", "-L")


@cache
def _torch_is_cpu_only() -> bool:
    try:
        return version("torch").endswith("+cpu")
    except PackageNotFoundError:
        return False


@cache
def _output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
