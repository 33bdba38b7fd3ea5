"""The precision in which a checkpoint is stored, found without PyTorch or a network.

On a GPU, `dtype: auto` runs a model in that precision. Releases 0.1 and 0.2 always took bfloat16
there, which spoils models that were trained in float16, such as Pythia.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# From the names in a safetensors header to PyTorch's.
HALF_PRECISIONS = {"BF16": "bfloat16", "F16": "float16"}


def checkpoint_dtype(description: Mapping[str, Any]) -> str | None:
    """Return "bfloat16", "float16" or "float32", or None if the files are not on this machine.

    `description` has the fields of a `ModelSource`. For an adapter, its base model counts.
    """
    folder = checkpoint_folder(description)
    if folder is None:
        return None
    return _dtype_in_config(folder) or _dtype_in_weights(folder)


def checkpoint_folder(description: Mapping[str, Any]) -> Path | None:
    """The folder with the config.json of a model or of an adapter's base, if it is here."""
    if description.get("base"):
        return _folder_with_config(description["base"], description["base_commit"])
    return _folder_with_config(description["name"], description["commit"])


def auto_chose_wrongly(description: Mapping[str, Any], setting: str, record_dtype: str) -> bool:
    """Whether `dtype: auto` took a record in bfloat16 although the checkpoint is not stored in it.

    `setting` is the `dtype` that the user had set, and `record_dtype` is the one in the record's
    `source`. The answer is False if the checkpoint's files are not here to tell.
    """
    if setting != "auto" or record_dtype != "bfloat16":
        return False
    return checkpoint_dtype(description) in ("float16", "float32")


def _folder_with_config(name: str, commit: str | None) -> Path | None:
    """The model's folder, or its snapshot in the Hugging Face cache, if config.json is there."""
    if commit is None:
        folder = Path(name).expanduser()
        return folder if (folder / "config.json").is_file() else None
    from huggingface_hub import try_to_load_from_cache  # too slow to import at every start

    config = try_to_load_from_cache(name, "config.json", revision=commit)
    return Path(config).parent if isinstance(config, str) else None


def _dtype_in_config(folder: Path) -> str | None:
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except ValueError:  # loading the model reports a damaged file
        return None
    for section in (config, config.get("text_config") or {}):
        if dtype := section.get("dtype") or section.get("torch_dtype"):
            return dtype if dtype in HALF_PRECISIONS.values() else "float32"
    return None


def _dtype_in_weights(folder: Path) -> str | None:
    """Read the header of the first weights file, for configs that state no dtype, as GPT-2's."""
    from safetensors import SafetensorError, safe_open

    first_file = min(folder.glob("model*.safetensors"), default=None)
    if first_file is None:
        return "float32" if any(folder.glob("pytorch_model*.bin")) else None
    try:
        with safe_open(first_file, "numpy") as weights:
            dtypes = {weights.get_slice(key).get_dtype() for key in weights.keys()}  # noqa: SIM118
    except (OSError, SafetensorError):  # loading the model reports a damaged file
        return None
    return next((name for code, name in HALF_PRECISIONS.items() if code in dtypes), "float32")
