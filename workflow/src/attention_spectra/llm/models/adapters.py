"""PEFT adapters: what their files say of them. Planning a run reads this, so it imports little."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError, first_line

CONFIG = "adapter_config.json"
WEIGHT_FILES = ("adapter_model.safetensors", "adapter_model.bin")
# With one of these settings, an adapter works in peft's wrapper and not in the model's layers.
OUTSIDE_THE_LAYERS = ("num_virtual_tokens", "alora_invocation_tokens", "xlora_depth")


def adapter_settings(folder: Path, name: str) -> dict[str, Any] | None:
    """None if the folder holds no adapter."""
    if not (folder / CONFIG).is_file():
        return None
    try:
        return dict(json.loads((folder / CONFIG).read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"the {CONFIG} of {name} cannot be read ({first_line(error)}): save the adapter again"
        ) from error


def base_name(settings: Mapping[str, Any], name: str) -> str:
    """The base model's folder, or its hub id with any revision."""
    if not isinstance(base := settings.get("base_model_name_or_path"), str) or not base.strip():
        raise InputError(
            f"the adapter {name} names no base model: set base_model_name_or_path in its {CONFIG}"
        )
    revision = not Path(base).expanduser().is_dir() and settings.get("revision")
    return f"{base}@{revision}" if revision else base


def base_folder(folder: Path) -> Path | None:
    """That of the weights which the adapter in this folder changes, unless they are on the hub."""
    if (settings := adapter_settings(folder, str(folder))) is None:
        return None
    if has_full_weights({file.name for file in folder.iterdir()}):
        return folder
    base = Path(base_name(settings, str(folder))).expanduser()
    return base if base.is_dir() else None


def has_full_weights(files: set[str]) -> bool:
    """As transformers has it, an adapter that lies beside them is applied to them."""
    return any(file.startswith(("model.safetensors", "pytorch_model.bin")) for file in files)


def check_in_layers(settings: Mapping[str, Any], name: str) -> None:
    if used := [setting for setting in OUTSIDE_THE_LAYERS if settings.get(setting)]:
        raise InputError(
            f"the adapter {name} changes more than the model's layers (it has {used[0]}): compute "
            "its states yourself and pass them as activations"
        )
