"""Where the jobs will run, found out without importing PyTorch."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from attention_spectra.core.hardware import listed_gpus, output_of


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
            return "gpu" in output_of("sinfo", "--noheader", "--format=%G")
        return bool(listed_gpus())

    def variables(self, submitted: bool) -> dict[str, str]:
        """For the jobs' environment, where the user has not set them."""
        return {
            # Threads that spin while they wait slow a model severalfold beside anything else.
            "OMP_WAIT_POLICY": "PASSIVE",
            "USE_HUB_KERNELS": "NO",
            **({"HF_HUB_OFFLINE": "1"} if submitted else {}),
            # conda offers CUDA builds only where it sees a driver, and a login node has none.
            **({"CONDA_OVERRIDE_CUDA": "12.9"} if self._needs_pretend_driver else {}),
        }

    @property
    def _needs_pretend_driver(self) -> bool:
        return self.conda and self.cuda and not listed_gpus()


@cache
def _torch_is_cpu_only() -> bool:
    try:
        return version("torch").endswith("+cpu")
    except PackageNotFoundError:
        return False
