"""What a model's name stands for, found without touching its weights."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer, PreTrainedTokenizerFast

from attention_spectra.core.errors import InputError, first_line
from attention_spectra.llm.engine.anatomy import (
    attention_of,
    blocks_of,
    check_measurable,
    context_tokens,
    uses_interface,
)
from attention_spectra.llm.models import adapters, hub
from attention_spectra.llm.models.building import LOCAL, blueprint, require
from attention_spectra.llm.text.tokens import decodes_to, encode, opening_tokens


@dataclass(frozen=True)
class ModelSource:
    """A model and its tokenizer, each a folder, or a hub id pinned to a commit."""

    name: str
    commit: str | None
    tokenizer: str
    tokenizer_commit: str | None
    context: int  # the most words that a walk can have
    blocks: int
    heads: int  # 0 if it has no attention that could be followed
    hidden_size: int
    parameters: int
    tokenizer_files: str = ""  # on the hub, with spaces between, so that a purge is noticed
    base: str = ""  # for an adapter without full weights beside it: the model that it changes
    base_commit: str | None = None
    adapted: bool = False
    bits: int = 0  # of a quantised weight
    whole_maps: int = 0  # how many n × n maps its own attention holds, if that has to run


@dataclass(frozen=True)
class _Place:
    name: str
    commit: str | None
    folder: Path
    hub_files: set[str] | None  # None for a folder, and offline

    @property
    def files(self) -> set[str]:
        return self.hub_files or {file.name for file in self.folder.iterdir()}


def resolve_model(name: str, tokenizer: str | None = None) -> ModelSource:
    """Check and pin a hub id, `id@revision` or folder. Fetches config and tokenizer files only."""
    place = _locate(name, ("config.json", adapters.CONFIG))
    base = _base(place) if (adapted := adapters.CONFIG in place.files) else place
    planned = blueprint(base.name, base.folder)
    check_measurable(skeleton := planned.skeleton)
    _check_weights_exist(base)
    marks = ("tokenizer_config.json", "config.json", *hub.VOCABULARY_FILES)
    words = place if place.files & set(hub.VOCABULARY_FILES) else base
    words = words if tokenizer is None else _locate(tokenizer, marks)
    if words.hub_files and words.commit:
        hub.download_tokenizer(words.name, words.commit, words.hub_files)
    held = [name for name in hub.TOKENIZER_FILES if words.commit and (words.folder / name).exists()]
    opening = opening_tokens(read_tokenizer(words.name, words.folder))
    text, blocks = skeleton.config.get_text_config(), blocks_of(skeleton)
    layers = text.per_layer_config if getattr(text, "is_heterogeneous", False) else [text]
    heads = max(getattr(layer, "num_attention_heads", 0) for layer in layers)
    heads *= any(map(attention_of, blocks))
    return ModelSource(
        name=place.name,
        commit=place.commit,
        tokenizer=words.name,
        tokenizer_commit=words.commit,
        context=context_tokens(text) - len(opening),
        blocks=len(blocks),
        heads=heads * uses_interface(skeleton),
        hidden_size=text.hidden_size,
        parameters=sum(parameter.numel() for parameter in skeleton.parameters()),
        tokenizer_files=" ".join(held),
        base="" if base is place else base.name,
        base_commit=None if base is place else base.commit,
        adapted=adapted,
        bits=planned.bits,
        whole_maps=heads * (not uses_interface(skeleton)),
    )


def download_weights(source: ModelSource) -> Path:
    """The model's local folder, after fetching what it lacks."""
    return local_folder(source.name, source.commit)


def local_folder(name: str, commit: str | None) -> Path:
    return hub.download_weights(name, commit) if commit else Path(name).expanduser()


def read_tokenizer(name: str, folder: Path) -> Any:
    advice = "name another tokenizer with probe.tokenizer (tokenizer= in Python)"
    # Without a vocabulary, transformers would quietly build an empty tokenizer.
    if not any((folder / file).is_file() for file in hub.VOCABULARY_FILES):
        raise InputError(f"{name} has no tokenizer files: {advice}")
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, **LOCAL)
        if _keeps_spaces(tokenizer) or not (folder / "tokenizer.json").is_file():
            return tokenizer
        # Llama's class puts its own steps around any vocabulary, and a byte-level one loses by it.
        as_saved = PreTrainedTokenizerFast.from_pretrained(folder, **LOCAL)
        return as_saved if _keeps_spaces(as_saved) else tokenizer
    except Exception as error:  # the tokenizers library raises bare exceptions
        problem = first_line(error)
        raise InputError(f"the tokenizer of {name} cannot be read ({problem}): {advice}") from error


def _keeps_spaces(tokenizer: Any) -> bool:
    return decodes_to(tokenizer, encode(tokenizer, ["a b"])[0], "a b")


def _locate(name: str, marks: tuple[str, ...]) -> _Place:
    if not name.strip():
        raise InputError("a model's name is empty: give a hub id or a folder")
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not any((folder / mark).is_file() for mark in marks):
            raise InputError(
                f"the folder {name} has no {marks[0]}: give one that save_pretrained wrote"
            )
        return _Place(name, None, folder, None)
    if folder.is_file():
        raise InputError(f"the model {name} is a file: give the folder that holds {marks[0]}")
    repo, _, revision = name.partition("@")
    folder, files = hub.snapshot(repo, revision or None, marks)
    return _Place(repo, folder.name, folder, files)


def _base(adapter: _Place) -> _Place:
    """The model that an adapter changes."""
    if adapter.hub_files:
        hub.fetch(adapter.name, adapter.commit, adapters.CONFIG)
    settings = adapters.adapter_settings(adapter.folder, adapter.name) or {}
    adapters.check_in_layers(settings, adapter.name)
    require("peft", adapter.name)
    if not adapter.files & set(adapters.WEIGHT_FILES) and (adapter.hub_files or not adapter.commit):
        raise InputError(
            f"the adapter {adapter.name} lacks {adapters.WEIGHT_FILES[0]}: save it again"
        )
    if adapters.has_full_weights(adapter.files):
        return adapter
    name = adapters.base_name(settings, adapter.name)
    fix = (
        f"set base_model_name_or_path in {'a copy of ' * bool(adapter.commit)}its {adapters.CONFIG}"
    )
    try:
        base = _locate(name, ("config.json",))
    except InputError as error:
        raise type(error)(f"the base of the adapter {adapter.name}: {error}; or {fix}") from error
    if adapters.CONFIG in base.files:
        raise InputError(
            f"the base of the adapter {adapter.name} has an adapter too: merge that one"
        )
    if adapter.commit and not base.commit:  # a hub model is known by its name alone
        raise InputError(
            f"the adapter {adapter.name} is on the hub, but its base is a folder: {fix}"
        )
    return base


def _check_weights_exist(place: _Place) -> None:
    weights = next((f for name in hub.WEIGHT_FILES if (f := place.folder / name).is_file()), None)
    if weights and all((place.folder / file).is_file() for file in hub.shards(weights)):
        return
    if place.commit is None:
        raise InputError(
            f"the folder {place.name} lacks weights: it needs model.safetensors or all shards"
        )
    # Asking again brings up the reason why the hub did not list its files.
    hub.choose_weights(place.name, place.hub_files or hub.listing(place.name, place.commit))
