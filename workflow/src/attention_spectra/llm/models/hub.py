"""Files of a Hugging Face repository: fetched one by one, or read from the local cache."""

import errno
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import (
    constants,
    errors,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    model_info,
    try_to_load_from_cache,
)

from attention_spectra.core.errors import InputError, first_line
from attention_spectra.core.hardware import free_bytes
from attention_spectra.llm.models import adapters

# In the order in which transformers looks for them.
WEIGHT_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
VOCABULARY_FILES = ("tokenizer.json", "tokenizer.model", "spiece.model", "vocab.json", "vocab.txt")
TOKENIZER_SETTINGS = (
    "tokenizer_config.json",
    "config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "merges.txt",
    "chat_template.jinja",
)
# The vocabulary comes last, so that finding it in the cache means that no download was cut short.
TOKENIZER_FILES = (*TOKENIZER_SETTINGS, *VOCABULARY_FILES)
PATIENCE_SECONDS = 30
MAKE_ROOM = "free some space there, or set HF_HOME to a larger disk"


class Unreachable(InputError):
    """The hub gave no answer, so nothing is known of the model."""


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The hub's client wraps most faults in one error that blames the connection."""
    while error is not None:
        yield error
        error = error.__cause__


def _advice(repo: str, revision: str | None, error: BaseException) -> str | None:
    log_in = "log in with `hf auth login` or set HF_TOKEN"
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError):
        return f"is gated: accept its licence at https://huggingface.co/{repo}, then {log_in}"
    if isinstance(error, errors.RevisionNotFoundError):
        return f"has no revision {revision!r}: name one of its branches, tags or commits"
    if isinstance(error, errors.HFValidationError):
        return "is neither a folder nor a hub id such as openai-community/gpt2: check the path"
    if status == 403 and not isinstance(error, errors.RepositoryNotFoundError):
        return (
            "is refused to this token (HTTP 403): if it is gated or private, get access at "
            f"https://huggingface.co/{repo}, and give a fine-grained token read access to gated "
            "repositories at https://huggingface.co/settings/tokens"
        )
    if status in (401, 403, 404):
        what = f"at revision {revision!r} " if revision else ""
        return (
            f"is not a folder, and the hub does not offer it {what}(HTTP {status}): check the "
            f"spelling; if it is gated or private, get access at https://huggingface.co/{repo}, "
            f"then {log_in}"
        )
    if status == 429:
        return f"is held back by the hub's rate limit (HTTP 429): wait some minutes, or {log_in}"
    if status:
        return f"cannot be fetched, as the hub answers HTTP {status}: try again later"
    # Downloads through Xet report the system's error only in their text.
    if any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT)):
        return f"does not fit in {constants.HF_HUB_CACHE}: {MAKE_ROOM}"
    if any(os.strerror(code) in str(error) for code in (errno.EACCES, errno.EROFS)):
        return f"cannot be written to {constants.HF_HUB_CACHE}: set HF_HOME to a folder of yours"
    return None


@contextmanager
def _explained(repo: str, revision: str | None) -> Iterator[None]:
    # Network errors are those of the hub client's HTTP library, which differs by release.
    try:
        yield
    except Exception as error:
        for cause in _causes(error):
            if advice := _advice(repo, revision, cause):
                raise InputError(f"the model {repo} {advice}") from error
        unset = ", without HF_HUB_OFFLINE" if constants.HF_HUB_OFFLINE else ""
        raise Unreachable(
            f"the model {repo} is not a folder or in the local cache, and cannot be fetched "
            f"({first_line(error)}): check the name, and run once with a network connection{unset}"
        ) from error


def cached(repo: str, revision: str | None, names: tuple[str, ...]) -> Path | None:
    """The first of these files that the local cache holds. Never uses the network."""
    paths = (try_to_load_from_cache(repo, name, revision=revision) for name in names)
    return next((Path(path) for path in paths if isinstance(path, str)), None)


def listing(repo: str, revision: str | None) -> set[str]:
    """The names of the files that the hub has."""
    with _explained(repo, revision):
        files = model_info(repo, revision=revision, timeout=PATIENCE_SECONDS).siblings
    return {file.rfilename for file in files or ()}


def fetch(repo: str, revision: str | None, name: str) -> Path:
    with _explained(repo, revision):
        return Path(hf_hub_download(repo, name, revision=revision))


def snapshot(
    repo: str, revision: str | None, marks: tuple[str, ...]
) -> tuple[Path, set[str] | None]:
    """A revision's local folder, which is named by its commit; and its listing, unless offline.

    `marks` are small files, one of which the repository must have.
    """
    try:
        files = listing(repo, revision)
    except InputError as error:
        invalid = isinstance(error.__cause__, errors.HFValidationError)
        if invalid or (path := cached(repo, revision, marks)) is None:
            raise
        return path.parent, None
    name = next((mark for mark in marks if mark in files), None)
    if name is None:
        raise InputError(
            f"the repository {repo} has no {marks[0]}: name one in transformers' format"
        )
    return fetch(repo, revision, name).parent, files


def download_tokenizer(repo: str, commit: str, files: set[str]) -> None:
    for name in TOKENIZER_FILES:
        if name in files and not cached(repo, commit, (name,)):
            fetch(repo, commit, name)


def choose_weights(repo: str, files: set[str]) -> str:
    name = next((name for name in WEIGHT_FILES if name in files), None)
    if name is None:
        raise InputError(f"the model {repo} has no safetensors or PyTorch weights: choose another")
    return name


def shards(weights: Path) -> list[str]:
    """The files that a weight file stands for: itself, or those that it indexes."""
    if weights.suffix != ".json":
        return [weights.name]
    return sorted(set(json.loads(weights.read_text(encoding="utf-8"))["weight_map"].values()))


def _needed(repo: str, commit: str) -> list[str]:
    """A config and one format of weights: the model's, an adapter's, or both."""
    adapted = cached(repo, commit, (adapters.CONFIG,))
    held = {
        name for name in (*WEIGHT_FILES, *adapters.WEIGHT_FILES) if cached(repo, commit, (name,))
    }
    # An adapter's weights are fetched last, so with them the cache has all that it needs to know.
    complete = held & set(adapters.WEIGHT_FILES if adapted else WEIGHT_FILES)
    files = held if complete else listing(repo, commit)
    needed = []
    if adapters.has_full_weights(files) or not files & set(adapters.WEIGHT_FILES):
        name = choose_weights(repo, held & set(WEIGHT_FILES) or files)
        index = name.endswith(".json") and (
            cached(repo, commit, (name,)) or fetch(repo, commit, name)
        )
        needed = ["config.json", *(shards(index) if index else [name])]
    if adapter := next((name for name in adapters.WEIGHT_FILES if name in files), None):
        needed += [adapters.CONFIG, adapter]
    return needed


def absent_weights(repo: str, commit: str) -> list[str]:
    """What the local cache lacks of them.

    Raises unless the hub would serve those files to this user, and the disk has room for them.
    """
    absent = [name for name in _needed(repo, commit) if not cached(repo, commit, (name,))]
    with _explained(repo, commit):
        urls = (hf_hub_url(repo, name, revision=commit) for name in absent)
        size = sum(get_hf_file_metadata(url, timeout=PATIENCE_SECONDS).size or 0 for url in urls)
    cache = Path(constants.HF_HUB_CACHE)
    if size > (free := free_bytes(cache)):
        raise InputError(
            f"the model {repo} needs {size / 1e9:.1f} GB more in {cache}, which has "
            f"{free / 1e9:.1f} GB free: {MAKE_ROOM}"
        )
    return absent


def download_weights(repo: str, commit: str) -> Path:
    """The commit's local folder, after fetching what it lacks."""
    for name in absent_weights(repo, commit):
        fetch(repo, commit, name)
    config = cached(repo, commit, ("config.json", adapters.CONFIG))
    assert config is not None
    return config.parent


def tokenizer_folder(repo: str, commit: str, files: str) -> Path:
    """Likewise: the commit may have been resolved on another machine, or the cache purged."""
    if files or cached(repo, commit, VOCABULARY_FILES) is None:
        download_tokenizer(repo, commit, set(files.split()) or listing(repo, commit))
    if (vocabulary := cached(repo, commit, VOCABULARY_FILES)) is None:
        raise InputError(f"{repo} has no tokenizer files: name another with probe.tokenizer")
    return vocabulary.parent
