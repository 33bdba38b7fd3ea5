"""Plans the job that describes a language model, and works out the model's *identity*.

The identity is the name of the model's store of records. A model on the hub is identified by its
id as typed. One in a folder is identified by the files that are loaded from it, so the folder may
be renamed, and may gain or lose other files.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from attention_spectra.compat.identities import (
    folder_digest_0_2,
    model_identity,
    store_named_by_release,
)
from attention_spectra.core.digests import content_digest, files_digest
from attention_spectra.core.entries import read_metadata
from attention_spectra.core.errors import notice
from attention_spectra.core.model_source import ModelSource
from attention_spectra.llm.models.adapters import base_folder
from attention_spectra.llm.models.files import loaded_files, tokenizer_files
from attention_spectra.pipeline.params.models import ModelParams
from attention_spectra.pipeline.plan.jobs import Job, Plan
from attention_spectra.pipeline.plan.names import Name


@dataclass(frozen=True)
class PlannedModel:
    name: Name
    job: Job[ModelParams]


class ModelPlanner:
    """Plans each model's job once."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._params: dict[tuple[str, str | None], ModelParams] = {}

    def plan(self, name: Name, tokenizer: str, source: str | None = None) -> PlannedModel:
        """`tokenizer` is the config's `probe.tokenizer`. `source` is loaded, if not the name."""
        key = source or name.typed, None if tokenizer == "auto" else tokenizer
        if key not in self._params:
            self._params[key] = self._identify(*key)
        return PlannedModel(name, self._plan.add("model", name.slug, self._params[key]))

    def _identify(self, model: str, tokenizer: str | None) -> ModelParams:
        names = {"model": model, "tokenizer": tokenizer}
        folders = _folders_of(names)
        hub_ids = {role: name for role, name in names.items() if role not in folders}
        folder_digests: dict[str, str] = {}
        file_digests: dict[str, str] = {}
        for role, folder in folders.items():
            files = tokenizer_files(folder) if role == "tokenizer" else loaded_files(folder)
            folder_digests[role] = files_digest(folder, files)
            file_digests |= {str(file): content_digest(file) for file in files}
        alias = model_identity(hub_ids, folder_digests)
        params = ModelParams(
            model=str(folders.get("model", model)),
            tokenizer=str(folders["tokenizer"]) if "tokenizer" in folders else tokenizer,
            identity=store_named_by_release(self._plan.cache, alias, hub_ids, folders) or alias,
            alias=alias,
            in_memory=False,
            files=file_digests,
            is_absent=False,
        )
        return self._as_remembered(params, folders) or params

    def _as_remembered(self, params: ModelParams, folders: dict[str, Path]) -> ModelParams | None:
        """Identify a model whose folder, or whose base's folder, is gone, by what the cache saw.

        The cache must have seen only one content there, and the files that remain must be as then.
        """
        path = str(Path(params.model).expanduser())
        aliases: dict[str, str] = {}  # by identity
        for seen in self._folders_in_cache.get((path, params.tokenizer), []):
            is_gone = "model" not in folders or (seen.has_base_folder and "base" not in folders)
            if is_gone and seen.agrees_with(params.files, folders.values()):
                alias = seen.params.get("alias") or aliases.get(seen.identity, seen.identity)
                aliases[seen.identity] = alias
        if len(aliases) != 1:
            return None
        identity, alias = aliases.popitem()
        return replace(params, model=path, identity=identity, alias=alias, is_absent=True)

    @cached_property
    def _folders_in_cache(self) -> dict[tuple[str, str | None], list["_SeenFolder"]]:
        """What the cache's `model` entries say of folders, by their path and tokenizer."""
        seen = defaultdict(list)
        for entry in self._plan.cache.glob("model/[!.]*"):
            params = read_metadata(entry).get("params")
            try:
                source = ModelSource.load(entry)
            except (OSError, TypeError, ValueError):
                continue
            if params and source.commit is None:
                identity = params.get("identity", entry.name[-16:])  # 0.1 has it in the name
                has_base_folder = bool(source.base) and source.base_commit is None
                key = params["model"], params.get("tokenizer")
                seen[key].append(_SeenFolder(identity, params, has_base_folder))
        return seen


@dataclass(frozen=True)
class _SeenFolder:
    identity: str
    params: dict[str, Any]  # of its `model` job, in the form of the release that ran it
    has_base_folder: bool

    def agrees_with(self, files: dict[str, str], folders: Iterable[Path]) -> bool:
        """Whether the `files` that are still here, which lie in these `folders`, are as then."""
        if "files" in self.params:
            return bool(files.items() <= self.params["files"].items())
        if "folders" in self.params:  # release 0.2 hashed whole folders
            digests = self.params["folders"]
            return all(digests.get(str(path)) == folder_digest_0_2(path) for path in folders)
        return True


def _folders_of(names: dict[str, str | None]) -> dict[str, Path]:
    """The folders among a model and its tokenizer, and that of an adapter's base model."""
    paths = {role: Path(name).expanduser() for role, name in names.items() if name}
    folders = {role: path for role, path in paths.items() if path.is_dir()}
    # A base model on the hub needs no entry, because the adapter's files name it.
    if "model" in folders and (base := base_folder(folders["model"])):
        folders["base"] = base
    return folders


def notice_absent_folders(plan: Plan) -> None:
    """Tell the user of each model whose results can only come from the cache."""
    absent = {job.params.model for job in plan.jobs_of("model") if job.params.is_absent}
    for model in sorted(absent):
        notice(
            f"the weights of {model} are not on this machine, so its results are from the records "
            "that the cache has of that folder"
        )
