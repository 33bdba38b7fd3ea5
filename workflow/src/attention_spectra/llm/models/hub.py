"""Downloads from the Hugging Face hub: only the files that loading needs, one by one.

Files that are in the local cache are used without the network. The hub's errors become one-line
messages that say what to do.
"""

import errno
import os
from collections.abc import Iterator, Sequence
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
from attention_spectra.llm.models.adapters import has_full_weights
from attention_spectra.llm.models.files import (
    ADAPTER_CONFIG,
    ADAPTER_WEIGHT_FILES,
    CONFIG,
    WEIGHT_FILES,
    shard_names,
    subfolders_with,
)

VOCABULARY_FILES = ("tokenizer.json", "tokenizer.model", "spiece.model", "vocab.json", "vocab.txt")
# The vocabulary comes last, so that finding it in the cache means that no download was cut short.
TOKENIZER_FILES = (
    "tokenizer_config.json",
    CONFIG,
    "special_tokens_map.json",
    "added_tokens.json",
    "merges.txt",
    "chat_template.jinja",
    "chat_template.json",
    *VOCABULARY_FILES,
)
TIMEOUT_SECONDS = 30
FREE_SPACE_ADVICE = "free some space there, or set HF_HOME to a larger disk"


class Unreachable(InputError):
    """The hub gave no answer, so nothing is known of the model."""


def snapshot(
    repo: str, revision: str | None, config_names: Sequence[str]
) -> tuple[Path, set[str] | None]:
    """Find a revision's folder in the local cache, and list its files on the hub.

    The repository must have one of the small files `config_names`. Downloading it creates the
    folder, whose name is the commit. If the hub cannot be asked but that file is cached, the
    listing is None.
    """
    try:
        files = listing(repo, revision)
    except InputError as error:
        if isinstance(error.__cause__, errors.HFValidationError):
            raise
        config = cached_file(repo, revision, *config_names)
        if config is None:
            raise
        return config.parent, None
    for name in config_names:
        if name in files:
            return download_file(repo, revision, name).parent, files
    advice = "name one in transformers' format"
    if subfolders := subfolders_with(config_names, files):
        advice = f"download its sub-folder {subfolders[0]}, and give that folder"
    raise InputError(f"the repository {repo} has no {config_names[0]}: {advice}")


def listing(repo: str, revision: str | None) -> set[str]:
    """Ask the hub for the names of a repository's files."""
    with _translating_errors(repo, revision):
        files = model_info(repo, revision=revision, timeout=TIMEOUT_SECONDS).siblings
    return {file.rfilename for file in files or ()}


def cached_file(repo: str, revision: str | None, *names: str) -> Path | None:
    """The first of the named files that is in the local cache. This never uses the network."""
    for name in names:
        path = try_to_load_from_cache(repo, name, revision=revision)
        if isinstance(path, str):
            return Path(path)
    return None


def download_file(repo: str, revision: str | None, name: str) -> Path:
    with _translating_errors(repo, revision):
        return Path(hf_hub_download(repo, name, revision=revision))


def download_tokenizer(repo: str, commit: str, files: set[str]) -> None:
    """Download those of the repository's `files` that belong to its tokenizer, unless cached."""
    for name in TOKENIZER_FILES:
        if name in files and not cached_file(repo, commit, name):
            download_file(repo, commit, name)


def tokenizer_folder(repo: str, commit: str, files: str) -> Path:
    """The tokenizer's folder in the local cache, after downloading whatever it lacks.

    Files may be missing because the commit was pinned on another machine, or the cache was purged.
    `files` has their names, separated by spaces, or is empty if they are not known.
    """
    if files:
        download_tokenizer(repo, commit, set(files.split()))
    elif not cached_file(repo, commit, *VOCABULARY_FILES):
        download_tokenizer(repo, commit, listing(repo, commit))
    vocabulary = cached_file(repo, commit, *VOCABULARY_FILES)
    if vocabulary is None:
        raise InputError(f"{repo} has no tokenizer files: name another with probe.tokenizer")
    return vocabulary.parent


def download_weights(repo: str, commit: str) -> Path:
    """The model's folder in the local cache, after downloading whatever weights it lacks."""
    for name in absent_weights(repo, commit):
        download_file(repo, commit, name)
    config = cached_file(repo, commit, CONFIG, ADAPTER_CONFIG)
    assert config is not None
    return config.parent


def absent_weights(repo: str, commit: str) -> list[str]:
    """The names of the config and weight files that still have to be downloaded.

    Raises InputError unless the hub would serve them to this user, and the disk has room for them.
    """
    absent = [name for name in model_files(repo, commit) if not cached_file(repo, commit, name)]
    size = 0
    with _translating_errors(repo, commit):
        for name in absent:
            url = hf_hub_url(repo, name, revision=commit)
            size += get_hf_file_metadata(url, timeout=TIMEOUT_SECONDS).size or 0
    cache = Path(constants.HF_HUB_CACHE)
    if size > (free := free_bytes(cache)):
        raise InputError(
            f"the model {repo} needs {size / 1e9:.1f} GB more in {cache}, which has "
            f"{free / 1e9:.1f} GB free: {FREE_SPACE_ADVICE}"
        )
    return absent


def choose_weights(repo: str, files: set[str]) -> str:
    """The file of weights, or their index, that transformers would take among `files`."""
    for name in WEIGHT_FILES:
        if name in files:
            return name
    raise InputError(f"the model {repo} has no safetensors or PyTorch weights: choose another")


def model_files(repo: str, commit: str) -> list[str]:
    """The names of a config and one format of weights: the model's, an adapter's, or both."""
    cached_full = {name for name in WEIGHT_FILES if cached_file(repo, commit, name)}
    cached_adapter = {name for name in ADAPTER_WEIGHT_FILES if cached_file(repo, commit, name)}
    # An adapter's weights are downloaded last. Once they are cached, the hub need not be asked.
    downloaded_last = cached_adapter if cached_file(repo, commit, ADAPTER_CONFIG) else cached_full
    files = cached_full | cached_adapter if downloaded_last else listing(repo, commit)

    names = []
    adapter_weights = [name for name in ADAPTER_WEIGHT_FILES if name in files]
    if has_full_weights(files) or not adapter_weights:
        weights = choose_weights(repo, cached_full or files)
        names += [CONFIG, weights]
        if weights.endswith(".json"):
            index = cached_file(repo, commit, weights) or download_file(repo, commit, weights)
            names += shard_names(index)
    if adapter_weights:
        names += [ADAPTER_CONFIG, adapter_weights[0]]
    return names


@contextmanager
def _translating_errors(repo: str, revision: str | None) -> Iterator[None]:
    """Turn any error of the hub's client into an InputError that says what to do."""
    try:
        yield
    except Exception as error:  # network errors are those of an HTTP library that varies by release
        # The client wraps most faults in one error that blames the connection.
        cause: BaseException | None = error
        while cause is not None:
            if diagnosis := _diagnosis(repo, revision, cause):
                raise InputError(f"the model {repo} {diagnosis}") from error
            cause = cause.__cause__
        advice = "check the name, and run once with a network connection"
        if constants.HF_HUB_OFFLINE:
            advice += ", without HF_HUB_OFFLINE"
        raise Unreachable(
            f"the model {repo} is not a folder or in the local cache, and cannot be downloaded "
            f"({first_line(error)}): {advice}"
        ) from error


def _diagnosis(repo: str, revision: str | None, error: BaseException) -> str | None:
    """The fault and its fix, to follow "the model <repo>". None if the error is not a known one."""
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
        at_revision = f"at revision {revision!r} " if revision else ""
        return (
            f"is not a folder, and the hub does not offer it {at_revision}(HTTP {status}): check "
            f"the spelling; if it is gated or private, get access at https://huggingface.co/{repo},"
            f" then {log_in}"
        )
    if status == 429:
        return f"is held back by the hub's rate limit (HTTP 429): wait some minutes, or {log_in}"
    if status:
        return f"cannot be downloaded, as the hub answers HTTP {status}: try again later"
    # Downloads through Xet report the system's error only in their text.
    if any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT)):
        return f"does not fit in {constants.HF_HUB_CACHE}: {FREE_SPACE_ADVICE}"
    if any(os.strerror(code) in str(error) for code in (errno.EACCES, errno.EROFS)):
        return f"cannot be written to {constants.HF_HUB_CACHE}: set HF_HOME to a folder of yours"
    return None
