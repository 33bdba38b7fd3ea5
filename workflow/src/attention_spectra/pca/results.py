"""What the PCA study's jobs store, so that editing a finding trains nothing again."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import FORMAT_VERSION

Arrays = Mapping[Any, tuple[Any, ...]]  # such as a `Training` for each method and case


def save_results(folder: Path, **results: pd.DataFrame | Arrays) -> None:
    """Tables as `.tsv` with every digit, and arrays as `.npz`."""
    for name, result in results.items():
        if isinstance(result, pd.DataFrame):
            result.to_csv(folder / f"{name}.tsv", sep="\t", index=False)
            continue
        keys = json.dumps([[key, len(group)] for key, group in result.items()])
        arrays = (array for group in result.values() for array in group)
        np.savez(folder / f"{name}.npz", *arrays, format_version=FORMAT_VERSION, keys=keys)


@dataclass(frozen=True)
class Results:
    folders: Sequence[Path]

    def table(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self._file(f"{name}.tsv"), sep="\t")

    def arrays(self, name: str) -> Arrays:
        with np.load(self._file(f"{name}.npz"), allow_pickle=False) as archive:
            arrays = (archive[file] for file in archive.files if file.startswith("arr_"))
            return {
                tuple(key) if isinstance(key, list) else key: tuple(islice(arrays, count))
                for key, count in json.loads(str(archive["keys"]))
            }

    def _file(self, name: str) -> Path:
        return next(folder / name for folder in self.folders if (folder / name).exists())
