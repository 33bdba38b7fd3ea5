"""Where a run's jobs will compute: here or on a cluster, with or without a GPU.

This is found out without importing PyTorch, since the process that reads the Snakefile must not.
"""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from attention_spectra.core.hardware import listed_gpus, output_of


@dataclass(frozen=True)
class Machine:
    device: str  # as the config has it
    cluster: bool  # whether a scheduler takes the jobs
    conda: bool  # whether the jobs bring their own PyTorch

    @property
    def cuda(self) -> bool:
        """Whether language models will run on a CUDA GPU."""
        if self.device != "auto":
            return self.device.startswith("cuda")
        if not self.conda and _torch_is_cpu_only():
            return False
        if self.cluster:
            return "gpu" in output_of("sinfo", "--noheader", "--format=%G")
        return bool(listed_gpus())

    def variables(self, submitted: bool) -> dict[str, str]:
        """Defaults for the jobs' environment. `submitted` says that this is a cluster's job."""
        variables = {
            # Threads that spin while they wait slow a model severalfold beside anything else.
            "OMP_WAIT_POLICY": "PASSIVE",
            "USE_HUB_KERNELS": "NO",
        }
        if submitted:  # the login node has downloaded everything
            variables["HF_HUB_OFFLINE"] = "1"
        # conda offers CUDA builds only where it sees a driver, and a login node has none.
        if self.conda and self.cuda and not listed_gpus():
            variables["CONDA_OVERRIDE_CUDA"] = "12.9"
        return variables


@cache
def _torch_is_cpu_only() -> bool:
    try:
        return version("torch").endswith("+cpu")
    except PackageNotFoundError:
        return False
