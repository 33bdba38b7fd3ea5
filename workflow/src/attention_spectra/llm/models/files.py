"""Which files of a model's folder are loaded, as opposed to those that merely lie beside them.

A training run leaves optimizer states, logs and older checkpoints in the same folder. They are no
part of the model's identity. Planning a run imports this module, so it imports neither torch nor
transformers.
"""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError

CONFIG = "config.json"
ADAPTER_CONFIG = "adapter_config.json"
# Of each of these two lists, only the first file that exists is loaded.
WEIGHT_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
ADAPTER_WEIGHT_FILES = ("adapter_model.safetensors", "adapter_model.bin")
# Every tokenizer class has file names of its own. A file too many only makes a model look new,
# whereas a file too few would serve stale records, so these patterns are generous.
TOKENIZER_PATTERNS = (
    CONFIG,  # it may name the tokenizer's class
    "config.[0-9]*.json",  # for one release of transformers
    "*tokenizer*",
    "*vocab*",
    "*tekken*.json",
    "*.model",
    "*.spm",
    "*.tiktoken",
    "added_tokens.json",
    "special_tokens_map.json",
    "merges.txt",
    "bpe.codes",
    "byte_maps.json",
    "dict.txt",
    "emoji.json",
    "normalizer.json",
    "word_pronunciation.json",
    "word_shape.json",
    "chat_template.jinja",
    "chat_template.json",
    "additional_chat_templates/*.jinja",
)
QUANTISATION_PATTERN = "quant*_config.json"
LFS_POINTER_START = b"version https://git-lfs.github.com/spec/"


def loaded_files(folder: Path) -> list[Path]:
    """The files that decide what the model or adapter in this folder computes, sorted.

    They are its config, one format of weights, the tokenizer's files and any adapter's. Some may
    be in sub-folders. A damaged folder raises no error here; loading it does.
    """
    paths = [*tokenizer_files(folder), *weight_files(folder), *folder.glob(QUANTISATION_PATTERN)]
    if (folder / ADAPTER_CONFIG).is_file():
        paths += [folder / ADAPTER_CONFIG, *adapter_weight_files(folder)]
    return _existing(paths)


def tokenizer_files(folder: Path) -> list[Path]:
    """The files that loading a tokenizer from this folder may read, sorted."""
    paths = [path for pattern in TOKENIZER_PATTERNS for path in folder.glob(pattern)]
    return _existing(path for path in paths if not path.name.startswith("."))


def weight_files(folder: Path) -> list[Path]:
    """The model's file of weights, or its index and every shard that the index names.

    A shard is listed even if it is missing.
    """
    name_in_config = _json_object(folder / CONFIG).get("transformers_weights")
    names = [name_in_config] if isinstance(name_in_config, str) else WEIGHT_FILES
    weights = _first_existing(folder, names)
    if weights is None:
        return []
    return [weights, *(folder / name for name in shard_names(weights))]


def adapter_weight_files(folder: Path) -> list[Path]:
    """The adapter's one file of weights, or an empty list."""
    weights = _first_existing(folder, ADAPTER_WEIGHT_FILES)
    return [weights] if weights else []


def shard_names(index: Path) -> list[str]:
    """The files that an index of weights names. Any other file names none."""
    if index.suffix != ".json":
        return []
    weight_map = _json_object(index).get("weight_map")
    if not isinstance(weight_map, dict):
        return []
    return sorted({str(name) for name in weight_map.values()})


def subfolders_with(names: Sequence[str], relative_paths: Iterable[str]) -> list[str]:
    """The sub-folders, among these paths of files, that hold a file with one of the `names`."""
    paths = [Path(path) for path in relative_paths if "/" in path]
    return sorted({path.parent.as_posix() for path in paths if path.name in names})


def refuse_lfs_pointers(paths: Iterable[Path]) -> None:
    """Raise InputError if a file is the stub that `git clone` leaves when Git LFS is missing."""
    for path in paths:
        try:
            with path.open("rb") as file:
                start = file.read(len(LFS_POINTER_START))
        except OSError as error:
            raise InputError(
                f"{path} cannot be opened ({error.strerror}): check its permissions"
            ) from error
        if start == LFS_POINTER_START:
            raise InputError(
                f"{path} is a Git LFS pointer, not the file itself: install Git LFS and run "
                "`git lfs pull` in its folder"
            )


def _first_existing(folder: Path, names: Iterable[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _existing(paths: Iterable[Path]) -> list[Path]:
    return sorted({path for path in paths if path.is_file()})


def _json_object(path: Path) -> dict[str, Any]:
    """The object in a JSON file, or an empty one if the file is missing or damaged."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
