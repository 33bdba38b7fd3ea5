"""The store: where one language model's records are kept, so that it reads no walk twice.

A record's key says what the model read and how. It names no job and no file, so the record
outlives renamed inputs and upgrades. The store also keeps *notes*, which are small JSON files: the
model's description, and the words chosen for its tokenizer. With them, a later run needs neither
the model nor a network.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from attention_spectra.core.digests import digest
from attention_spectra.core.entries import is_complete, read_metadata, writing
from attention_spectra.core.errors import notice
from attention_spectra.core.interventions import UNSTORED
from attention_spectra.core.prompt import PLAIN, Prompt

STORE = "store"  # the folder in the cache that has a store for each model
DESCRIPTION = "model"  # the key of the note that describes the model
COMPLETED_DESCRIPTION = "opening"  # and of what a description from an earlier release lacks
PRECISIONS = ("auto", "float32", "bfloat16", "float16")
RECORD_FILE = "record.npz"
NOTE_FILE = "facts.json"

Note = Mapping[str, Any]


@dataclass(frozen=True)
class StoredRecord:
    """A record's file, and how it was measured.

    `metadata` has the `rule`, `seconds` and `packages` of the forward pass, the `dtype` that the
    config asked for, and under `source` the device and the dtype that were used.
    """

    file: Path
    metadata: Mapping[str, Any]

    @property
    def dtype_setting(self) -> str:
        return str(self.metadata["dtype"])

    @property
    def dtype_used(self) -> str:
        return str(self.metadata["source"]["dtype"])


class OlderCache(Protocol):
    """Notes and records that an earlier release left in another layout, under the store's keys."""

    def note(self, key: str) -> Note | None: ...

    def records(self, key: str) -> Iterator[StoredRecord]: ...


def words_key(
    node_names: Sequence[str],
    requested: Sequence[str],
    prompt: Prompt = PLAIN,
    sharing_models: Sequence[str] = (),
) -> str:
    """The key of the words chosen for these nodes, by one model or by models that share them."""
    parts: list[object] = [list(node_names), list(requested), *sharing_models]
    if prompt != PLAIN:
        parts.append(prompt.changes)
    return f"words-{digest(parts)}"


def spare_words_key(words: Sequence[str], count: int, prompt: Prompt) -> str:
    """The key of up to `count` nouns that a model could read in place of these words."""
    return f"spare-{digest([list(words), count, prompt.changes])}"


def context_key(words: Sequence[str], prompt: Prompt) -> str:
    """The key of the longest walk of these words that fits a model's context under a prompt."""
    return f"context-{digest([list(words), prompt.changes])}"


@dataclass(frozen=True)
class Store:
    """One model's notes and records."""

    folder: Path
    versions: Sequence[str]  # of the measurement: the first is written, and all are accepted
    older_cache: OlderCache
    temporary_folder: Path  # for the records of a function that has no fingerprint

    def note(self, key: str) -> Note | None:
        for entry in self._note_entries(key):
            if _is_usable(entry):
                return dict(json.loads((entry / NOTE_FILE).read_bytes()))
        return self.older_cache.note(key)

    def save_note(self, key: str, note: Note) -> None:
        with writing(self._note_entries(key)[0], {}) as folder:
            (folder / NOTE_FILE).write_text(json.dumps(note, indent=1), encoding="utf-8")

    def record(self, key: str, dtype: str) -> StoredRecord | None:
        """The record measured in `dtype`, or under "auto" in any precision, if there is one."""
        acceptable = [
            record for record in self._records(key) if dtype in ("auto", record.dtype_used)
        ]
        for record in acceptable:
            if record.dtype_setting == dtype:
                return record
        return acceptable[0] if acceptable else None

    def save_record(
        self, key: str, dtype: str, save: Callable[[Path], None], metadata: Mapping[str, Any]
    ) -> None:
        """Add the record that `save` writes to the path that it is given."""
        entry = self._record_entry(key, self.versions[0], dtype)
        with writing(entry, {**metadata, "dtype": dtype}) as folder:
            save(folder / RECORD_FILE)

    def _note_entries(self, key: str) -> list[Path]:
        # The description has no version, or an upgrade would move a model to its newest commit.
        if key in (DESCRIPTION, COMPLETED_DESCRIPTION):
            return [self.folder / key]
        return [self.folder / f"{key}-{version}" for version in self.versions]

    def _record_entry(self, key: str, version: str, dtype: str) -> Path:
        folder = self.temporary_folder if key.startswith(UNSTORED) else self.folder
        return folder / f"{key}-{version}-{dtype}"

    def _records(self, key: str) -> Iterator[StoredRecord]:
        for version in self.versions:
            for dtype in PRECISIONS:
                entry = self._record_entry(key, version, dtype)
                if _is_usable(entry):
                    yield StoredRecord(entry / RECORD_FILE, read_metadata(entry))
        yield from self.older_cache.records(key)


def _is_usable(entry: Path) -> bool:
    if not entry.exists():
        return False
    if not is_complete(entry):
        notice(f"{entry} is damaged, so it is not used")
        return False
    return True
