"""What every script does around its few lines: log, write to a temporary folder, rename.

Scripts import this first, because it puts the checkout's library on the path.
"""

import json
import logging
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))

from attention_spectra.core.errors import LOGGER, InputError

PACKAGES = ("numpy", "scipy", "pandas", "networkx", "torch", "transformers", "matplotlib")


@dataclass(frozen=True)
class Task:
    params: dict[str, Any]
    inputs: dict[str, list[Path]]
    output: Path
    threads: int

    def input(self, name: str) -> Path:
        """The folder of an input that is one job."""
        (folder,) = self.inputs[name]
        return folder

    def find(self, name: str, file: str) -> Path:
        """A file in whichever of an input's folders holds it."""
        return next(folder / file for folder in self.inputs[name] if (folder / file).exists())


def _start_log(log: Path, notices: Path) -> None:
    everything = logging.FileHandler(log, mode="w", encoding="utf-8")
    everything.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[everything], level=logging.WARNING)
    logging.captureWarnings(True)
    LOGGER.setLevel(logging.INFO)
    console = logging.StreamHandler()
    console.setFormatter(logging.Formatter("notice: %(message)s"))
    for handler in (console, logging.FileHandler(notices, encoding="utf-8", delay=True)):
        handler.addFilter(lambda record: record.levelno == logging.WARNING)
        LOGGER.addHandler(handler)


@contextmanager
def task() -> Iterator[Task]:
    """The running job. Its result appears under its final name whole, or not at all."""
    snakemake = sys.modules["__main__"].snakemake
    final = Path(snakemake.output[0])
    for abandoned in final.parent.glob(f".{final.name}.*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    partial = final.with_name(f".{final.name}.{os.getpid()}")
    partial.mkdir(parents=True)
    _start_log(Path(snakemake.log[0]), partial / "notices.txt")
    inputs = {name: [Path(path) for path in paths] for name, paths in snakemake.input.items()}
    started = time.perf_counter()
    try:
        yield Task(snakemake.params.job, inputs, partial, snakemake.threads)
    except InputError as error:
        LOGGER.error(error)
        shutil.rmtree(partial)
        sys.exit(f"error: {error}")
    seconds = round(time.perf_counter() - started, 2)
    LOGGER.info("finished in %s s", seconds)
    packages = {name: version(name) for name in PACKAGES if name in sys.modules}
    about = {"params": snakemake.params.job, "packages": packages, "seconds": seconds}
    (partial / "job.json").write_text(json.dumps(about, indent=1), encoding="utf-8")
    partial.rename(final)
