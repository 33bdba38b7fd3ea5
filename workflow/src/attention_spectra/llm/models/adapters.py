"""Reads the config of a PEFT adapter, such as a LoRA: its base model, and whether it is supported.

Planning a run imports this module, so it imports neither torch nor peft.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError, first_line
from attention_spectra.llm.models.files import ADAPTER_CONFIG

CONFIG = ADAPTER_CONFIG
# With one of these settings, an adapter works in peft's wrapper and not in the model's layers.
WRAPPER_SETTINGS = ("num_virtual_tokens", "alora_invocation_tokens", "xlora_depth")


def adapter_settings(folder: Path, name: str) -> dict[str, Any] | None:
    """The adapter's config, or None if the folder holds no adapter. `name` is for messages."""
    if not (folder / CONFIG).is_file():
        return None
    try:
        return dict(json.loads((folder / CONFIG).read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"the {CONFIG} of {name} cannot be read ({first_line(error)}): save the adapter again"
        ) from error


def base_name(settings: Mapping[str, Any], name: str) -> str:
    """The base model that an adapter's config names: a folder, a hub id or `id@revision`."""
    base = settings.get("base_model_name_or_path")
    if not isinstance(base, str) or not base.strip():
        raise InputError(
            f"the adapter {name} names no base model: set base_model_name_or_path in its {CONFIG}"
        )
    if settings.get("revision") and not Path(base).expanduser().is_dir():
        return f"{base}@{settings['revision']}"
    return base


def base_folder(folder: Path) -> Path | None:
    """The folder of the weights to which the adapter in `folder` is applied.

    It is None if there is no adapter, or if its base model is on the hub.
    """
    settings = adapter_settings(folder, str(folder))
    if settings is None:
        return None
    if has_full_weights({file.name for file in folder.iterdir()}):
        return folder
    base = Path(base_name(settings, str(folder))).expanduser()
    return base if base.is_dir() else None


def has_full_weights(files: set[str]) -> bool:
    """Whether these file names include a whole model's weights.

    transformers applies an adapter to weights that lie beside it, whichever base it names.
    """
    return any(file.startswith(("model.safetensors", "pytorch_model.bin")) for file in files)


def check_in_layers(settings: Mapping[str, Any], name: str) -> None:
    """Refuse an adapter that works outside the model's layers, as prompt tuning does.

    The model is measured without peft's wrapper, so such an adapter would have no effect.
    """
    for setting in WRAPPER_SETTINGS:
        if settings.get(setting):
            raise InputError(
                f"the adapter {name} changes more than the model's layers (it has {setting}): "
                "compute its states yourself and pass them as activations"
            )


def check_loadable(settings: Mapping[str, Any], name: str) -> None:
    """Refuse a saved DoRA adapter, whose magnitudes transformers' `load_adapter` passes over."""
    if settings.get("use_dora"):
        raise InputError(
            f"the adapter {name} is DoRA, which transformers cannot load: merge it into its base "
            "with peft's merge_and_unload(), and save that model"
        )
