"""Files of a Hugging Face repository: fetched one by one, or read from the local cache."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import (
    errors,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)

from attention_spectra.core.errors import InputError
from attention_spectra.llm.messages import first_line

# In the order in which transformers looks for them.
WEIGHT_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
VOCABULARY_FILES = ("tokenizer.json", "tokenizer.model", "spiece.model", "vocab.json", "vocab.txt")
TOKENIZER_FILES = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "merges.txt",
    "config.json",
    *VOCABULARY_FILES,
)


def _explain(repo: str, revision: str | None, error: Exception) -> str:
    log_in = "log in with `hf auth login` or set HF_TOKEN"
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError):
        return f"is gated: accept its licence at https://huggingface.co/{repo}, then {log_in}"
    if isinstance(error, errors.RevisionNotFoundError):
        return f"has no revision {revision!r}: name one of its branches, tags or commits"
    if isinstance(error, errors.HFValidationError):
        return "is neither a folder nor a hub id such as openai-community/gpt2: check the path"
    if isinstance(error, errors.RepositoryNotFoundError) or status in (401, 403, 404):
        what = f"at revision {revision!r} " if revision else ""
        return (
            f"is not a folder, and the hub does not offer it {what}(HTTP {status}): check the "
            f"spelling; if it is gated or private, get access at https://huggingface.co/{repo}, "
            f"then {log_in}"
        )
    return (
        f"cannot be fetched ({first_line(error)}) and is not in the local cache: "
        "run once with a network connection, or give a folder"
    )


@contextmanager
def _explained(repo: str, revision: str | None) -> Iterator[None]:
    # Network errors are those of the hub client's HTTP library, which differs by release.
    try:
        yield
    except Exception as error:
        raise InputError(f"the model {repo} {_explain(repo, revision, error)}") from error


def cached(repo: str, revision: str | None, names: tuple[str, ...]) -> Path | None:
    """The first of these files that the local cache holds. Never uses the network."""
    paths = (try_to_load_from_cache(repo, name, revision=revision) for name in names)
    return next((Path(path) for path in paths if isinstance(path, str)), None)


def offered(repo: str, revision: str | None, names: tuple[str, ...]) -> str | None:
    """The first of these files that the hub has. Downloads nothing."""
    with _explained(repo, revision):
        for name in names:
            try:
                get_hf_file_metadata(hf_hub_url(repo, name, revision=revision))
            except errors.EntryNotFoundError:
                continue
            return name
    return None


def fetch(repo: str, revision: str | None, name: str) -> Path:
    with _explained(repo, revision):
        return Path(hf_hub_download(repo, name, revision=revision))


def snapshot(repo: str, revision: str | None, marks: tuple[str, ...]) -> tuple[Path, bool]:
    """The local folder of a revision, named by its commit, and whether the hub answered.

    `marks` are small files, one of which the repository must have.
    """
    try:
        name = offered(repo, revision, marks)
    except InputError as error:
        invalid = isinstance(error.__cause__, errors.HFValidationError)
        if invalid or (path := cached(repo, revision, marks)) is None:
            raise
        return path.parent, False
    if name is None:
        raise InputError(
            f"the repository {repo} has no {marks[0]}: name one in transformers' format"
        )
    return fetch(repo, revision, name).parent, True


def fetch_tokenizer(repo: str, commit: str) -> None:
    # The vocabulary comes last, so that finding it in the cache means that the rest is there.
    vocabulary = cached(repo, commit, VOCABULARY_FILES[:1])
    for name in TOKENIZER_FILES:
        known = try_to_load_from_cache(repo, name, revision=commit) is not None
        if not known and not (vocabulary and name in VOCABULARY_FILES):
            with _explained(repo, commit):
                try:
                    path = hf_hub_download(repo, name, revision=commit)
                except errors.RemoteEntryNotFoundError:
                    continue
            if name == VOCABULARY_FILES[0]:
                vocabulary = Path(path)


def shards(weights: Path) -> list[str]:
    """The files that a weight file stands for: itself, or those that it indexes."""
    if weights.suffix != ".json":
        return [weights.name]
    return sorted(set(json.loads(weights.read_text(encoding="utf-8"))["weight_map"].values()))
