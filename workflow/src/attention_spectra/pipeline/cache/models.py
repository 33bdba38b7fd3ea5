"""`StoredModel`: one language model as the jobs see it, through its store.

The store remembers the model's description and the words chosen for it. So the model's own files,
the network and transformers, which takes seconds to import, are needed only the first time.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

from attention_spectra.compat.cache_0_1 import Cache01
from attention_spectra.compat.identities import point_to_store
from attention_spectra.core.digests import check_unchanged
from attention_spectra.core.errors import InputError, notice
from attention_spectra.core.model_source import ModelSource
from attention_spectra.core.store import COMPLETED_DESCRIPTION, DESCRIPTION, STORE, Note, Store
from attention_spectra.pipeline.execute.task import NeedsModelFiles, Workspace
from attention_spectra.pipeline.params.models import ModelParams
from attention_spectra.pipeline.plan.measurement_version import VERSION_0_1


class StoredModel:
    def __init__(self, params: ModelParams, versions: Sequence[str], workspace: Workspace) -> None:
        """`versions` are those of the measurement whose words and records are accepted."""
        self.params, self._workspace = params, workspace
        # Nothing says how a model in memory has been changed, so its records must not last.
        cache = workspace.scratch if params.in_memory and workspace.scratch else workspace.cache
        older = Cache01(cache, params.identity, adopts_records=VERSION_0_1 in versions)
        temporary = (workspace.scratch or cache) / STORE / params.identity
        self.store = Store(cache / STORE / params.identity, versions, older, temporary)

    def describe(self) -> ModelSource:
        """Return the model's description. A model on the hub is pinned to a commit only once."""
        params = self.params
        source = ModelSource(**self.remember(DESCRIPTION, self._resolve))
        if params.alias != params.identity and self._workspace.writes_store:
            point_to_store(self._workspace.cache, params.alias, params.identity)
        # A folder is identified by its files, and may have moved since it was described.
        if source.commit is None:
            source = replace(source, name=params.model)
        if source.tokenizer_commit is None:
            source = replace(source, tokenizer=params.tokenizer or params.model)
        return self._completed(source) if source.opening_length is None else source

    def remember(self, key: str, work_out: Callable[[], Note]) -> Note:
        """Return the store's note under `key`, or else work it out from the model and save it."""
        note = self.store.note(key)
        if note is not None:
            return note
        if not self._workspace.opens_models:
            raise NeedsModelFiles
        note = work_out()
        if self._workspace.writes_store:
            self.check_files()
            self.store.save_note(key, note)
        return note

    def check_files(self) -> None:
        """Refuse to go on if the model's files are no longer those that named its store."""
        check_unchanged(self.params.files)

    def load_tokenizer(self, source: ModelSource, for_chat: bool = False) -> Any:
        if self.params.in_memory:
            return self._workspace.in_memory[self.params.identity].tokenizer
        from attention_spectra.compat.descriptions_0_2 import download_chat_template
        from attention_spectra.llm.models.loading import load_tokenizer

        tokenizer = load_tokenizer(source)
        if for_chat and not tokenizer.chat_template and download_chat_template(source):
            return load_tokenizer(source)
        return tokenizer

    def load_weights(
        self, source: ModelSource, device: str, dtype: str, memory: float | None
    ) -> Any:
        if self.params.in_memory:
            return self._workspace.in_memory[self.params.identity].model
        from attention_spectra.llm.models.loading import load_model

        return load_model(source, device, dtype, memory)

    def _resolve(self) -> Note:
        from attention_spectra.llm.models.loaded import describe_loaded
        from attention_spectra.llm.models.source import resolve_model

        if self.params.in_memory:
            loaded = self._workspace.in_memory[self.params.identity]
            return asdict(describe_loaded(self.params.model, loaded.model, loaded.tokenizer))
        return asdict(resolve_model(self.params.model, self.params.tokenizer))

    def _completed(self, source: ModelSource) -> ModelSource:
        """Add the number of opening tokens to a description that an earlier release stored."""

        def count_opening_tokens() -> Note:
            from attention_spectra.compat.descriptions_0_2 import with_opening_length

            completed = with_opening_length(source)
            return {"opening_length": completed.opening_length, "context": completed.context}

        try:
            return replace(source, **self.remember(COMPLETED_DESCRIPTION, count_opening_tokens))
        except NeedsModelFiles:
            if self._workspace.writes_store:
                raise
            return source  # good enough for an entry that is not kept
        except InputError:
            notice(
                f"the tokenizer of {source.name} is not available, so its stored records are used "
                "unchecked; those of a tokenizer that opens a text with several tokens are wrong"
            )
            return source
