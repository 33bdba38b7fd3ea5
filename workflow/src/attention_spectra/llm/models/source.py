"""Resolves a model's name, a hub id or a folder, into a checked description of that model.

Only the config and the tokenizer are loaded. So a model that cannot be measured is refused before
any weights are downloaded or any long job starts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError, listed
from attention_spectra.core.model_source import ModelSource
from attention_spectra.llm.engine.anatomy import (
    attention_of,
    blocks_of,
    check_measurable,
    context_tokens,
    uses_interface,
)
from attention_spectra.llm.models import adapters, hub
from attention_spectra.llm.models.building import blueprint, require
from attention_spectra.llm.models.files import (
    ADAPTER_CONFIG,
    ADAPTER_WEIGHT_FILES,
    CONFIG,
    adapter_weight_files,
    refuse_lfs_pointers,
    subfolders_with,
    weight_files,
)
from attention_spectra.llm.models.streaming import streamed_parameters
from attention_spectra.llm.models.tokenizer import read_tokenizer
from attention_spectra.llm.text.tokens import opening_tokens


@dataclass(frozen=True)
class _Location:
    """A user's folder, or a hub repository with its folder in the local cache."""

    name: str
    commit: str | None  # None for a user's folder
    folder: Path
    hub_files: set[str] | None  # None for a user's folder, and if the hub could not be asked

    @property
    def files(self) -> set[str]:
        return self.hub_files or {file.name for file in self.folder.iterdir()}


def resolve_model(name: str, tokenizer: str | None = None) -> ModelSource:
    """Check and describe the model that a hub id, `id@revision` or folder names.

    `tokenizer` names another tokenizer than the model's, in the same way. Of a model on the hub,
    only the config and the tokenizer's files are downloaded.
    """
    model = _locate(name, (CONFIG, ADAPTER_CONFIG))
    adapted = ADAPTER_CONFIG in model.files
    base = _locate_base(model) if adapted else model
    plan = blueprint(base.name, base.folder)
    skeleton = plan.skeleton
    check_measurable(skeleton)
    _check_weights(base)

    vocabulary = _locate_tokenizer(tokenizer, model, base)
    tokenizer_files = _download_tokenizer(vocabulary)
    opening_length = len(opening_tokens(read_tokenizer(vocabulary.name, vocabulary.folder)))

    text_config = skeleton.config.get_text_config()
    return ModelSource(
        name=model.name,
        commit=model.commit,
        tokenizer=vocabulary.name,
        tokenizer_commit=vocabulary.commit,
        context=context_tokens(text_config) - opening_length,
        blocks=len(blocks_of(skeleton)),
        heads=measurable_heads(skeleton),
        hidden_size=text_config.hidden_size,
        parameters=sum(parameter.numel() for parameter in skeleton.parameters()),
        tokenizer_files=" ".join(tokenizer_files),
        base="" if base is model else base.name,
        base_commit=None if base is model else base.commit,
        adapted=adapted,
        bits=plan.bits,
        whole_maps=0 if uses_interface(skeleton) else _most_heads(skeleton),
        opening_length=opening_length,
        streamed_parameters=streamed_parameters(skeleton),
    )


def measurable_heads(model: Any) -> int:
    """The heads per block whose attention the probe can measure, which may be 0."""
    return _most_heads(model) if uses_interface(model) else 0


def download_weights(source: ModelSource) -> Path:
    """The folder of the model or adapter, after downloading whatever weights it lacks."""
    return local_folder(source.name, source.commit)


def local_folder(name: str, commit: str | None) -> Path:
    """A user's folder as it is, or a hub model's after downloading whatever weights it lacks."""
    return hub.download_weights(name, commit) if commit else Path(name).expanduser()


def _locate(name: str, config_names: Sequence[str]) -> _Location:
    """Find the folder or hub repository `name`, which must have one of the files `config_names`."""
    if not name.strip():
        raise InputError("a model's name is empty: give a hub id or a folder")
    path = Path(name).expanduser()
    if path.is_file():
        raise InputError(
            f"the model {name} is a file: give the folder that holds {config_names[0]}"
        )
    if path.is_dir():
        if not any((path / config).is_file() for config in config_names):
            raise _no_config(name, path, config_names)
        return _Location(name, None, path, None)
    repo, _, revision = name.partition("@")
    folder, files = hub.snapshot(repo, revision or None, config_names)
    return _Location(repo, folder.name, folder, files)


def _no_config(name: str, folder: Path, config_names: Sequence[str]) -> InputError:
    """The error for a folder without a config, which names any sub-folders that have one.

    peft saves a named adapter in a sub-folder, and so does Trainer with each checkpoint.
    """
    nested_files = [path.relative_to(folder).as_posix() for path in folder.glob("*/*")]
    candidates = [str(Path(name, part)) for part in subfolders_with(config_names, nested_files)]
    if not candidates:
        advice = "give one that save_pretrained wrote"
    elif len(candidates) == 1:
        advice = f"give its sub-folder {listed(candidates)}"
    else:
        advice = f"give one of its sub-folders {listed(candidates, 3)}"
    return InputError(f"the folder {name} has no {config_names[0]}: {advice}")


def _locate_base(adapter: _Location) -> _Location:
    """Check an adapter, and find the full weights to which it is applied."""
    if adapter.hub_files:
        hub.download_file(adapter.name, adapter.commit, ADAPTER_CONFIG)
    settings = adapters.adapter_settings(adapter.folder, adapter.name) or {}
    adapters.check_in_layers(settings, adapter.name)
    adapters.check_loadable(settings, adapter.name)
    require("peft", adapter.name)
    all_files_known = adapter.hub_files or not adapter.commit
    if all_files_known and adapter.files.isdisjoint(ADAPTER_WEIGHT_FILES):
        raise InputError(
            f"the adapter {adapter.name} lacks {ADAPTER_WEIGHT_FILES[0]}: save it again"
        )
    refuse_lfs_pointers(adapter_weight_files(adapter.folder))
    if adapters.has_full_weights(adapter.files):
        return adapter

    name = adapters.base_name(settings, adapter.name)
    config = f"a copy of its {ADAPTER_CONFIG}" if adapter.commit else f"its {ADAPTER_CONFIG}"
    advice = f"set base_model_name_or_path in {config}"
    try:
        base = _locate(name, (CONFIG,))
    except InputError as error:
        message = f"the base of the adapter {adapter.name}: {error}; or {advice}"
        raise type(error)(message) from error  # so that hub.Unreachable stays one
    if ADAPTER_CONFIG in base.files:
        raise InputError(
            f"the base of the adapter {adapter.name} has an adapter too: merge that one"
        )
    # The cache knows a hub model by its name alone, so it would miss a change in that folder.
    if adapter.commit and not base.commit:
        raise InputError(
            f"the adapter {adapter.name} is on the hub, but its base is a folder: {advice}"
        )
    return base


def _check_weights(model: _Location) -> None:
    """Raise InputError unless the weights are in the model's folder or can be downloaded."""
    files = weight_files(model.folder)
    missing = [file.name for file in files if not file.is_file()]
    refuse_lfs_pointers(file for file in files if file.is_file())
    if len(files) == 1 and files[0].suffix == ".json":
        raise InputError(f"{files[0]} is not an index of weights: save or download it again")
    if files and not missing:
        return
    if model.commit is None:
        needed = listed(missing, 3) if missing else "model.safetensors or pytorch_model.bin"
        raise InputError(f"the folder {model.name} lacks weights: it needs {needed}")
    # If the hub did not list the files, asking again raises the reason.
    hub.choose_weights(model.name, model.hub_files or hub.listing(model.name, model.commit))


def _locate_tokenizer(name: str | None, model: _Location, base: _Location) -> _Location:
    """Find the tokenizer that the user named, or else the model's, or else its base model's."""
    if name is not None:
        return _locate(name, ("tokenizer_config.json", CONFIG, *hub.VOCABULARY_FILES))
    return base if model.files.isdisjoint(hub.VOCABULARY_FILES) else model


def _download_tokenizer(tokenizer: _Location) -> list[str]:
    """Download a hub tokenizer's files and return their names. A user's folder gives no names."""
    if not tokenizer.commit:
        return []
    if tokenizer.hub_files:
        hub.download_tokenizer(tokenizer.name, tokenizer.commit, tokenizer.hub_files)
    return [name for name in hub.TOKENIZER_FILES if (tokenizer.folder / name).exists()]


def _most_heads(model: Any) -> int:
    """The largest number of attention heads in a block, or 0 if no block has attention."""
    if not any(attention_of(block) for block in blocks_of(model)):
        return 0
    config = model.config.get_text_config()
    layers = config.per_layer_config if getattr(config, "is_heterogeneous", False) else [config]
    return max(getattr(layer, "num_attention_heads", 0) for layer in layers)
