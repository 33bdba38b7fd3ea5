"""Keeps the stores of records that releases 0.1 and 0.2 named valid.

Those releases identified a model's folder by all its visible files, and today only the loaded ones
count. When a store is found under the old identity, a small file under the new one points to it.
From then on the folder's other files may change.
"""

from collections.abc import Mapping
from pathlib import Path

from attention_spectra.core.digests import digest, files_digest
from attention_spectra.core.store import STORE

MODEL_CODE_0_1 = "25a740f64a46aae3"  # the hash of that release's code for the rule `model`
POINTER = "same-as.txt"


def model_identity(hub_ids: Mapping[str, str | None], folder_digests: Mapping[str, str]) -> str:
    """Hash a model's parts, given by role. The form is that of release 0.1's job key."""
    return digest([hub_ids, {}, folder_digests, MODEL_CODE_0_1])


def folder_digest_0_2(folder: Path) -> str:
    visible = [file for file in folder.iterdir() if file.is_file() and file.name[0] != "."]
    return files_digest(folder, visible)


def store_named_by_release(
    cache: Path, identity: str, hub_ids: Mapping[str, str | None], folders: Mapping[str, Path]
) -> str | None:
    """The identity under which an earlier release stored this model's records, if it did."""
    store = cache / STORE / identity
    if (store / POINTER).is_file():
        return (store / POINTER).read_text(encoding="utf-8")
    # Hashing an optimizer's state takes time, so it is avoided where nothing can come of it.
    if store.exists() or not cache.exists():
        return None
    old = model_identity(hub_ids, {role: folder_digest_0_2(path) for role, path in folders.items()})
    if (cache / STORE / old).exists() or any(cache.glob(f"model/*-{old}")):
        return old
    return None


def point_to_store(cache: Path, identity: str, old_identity: str) -> None:
    """Note that the model of this `identity` has its store under `old_identity`."""
    folder = cache / STORE / identity
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = folder / f".{POINTER}"
    unfinished.write_text(old_identity, encoding="utf-8")
    unfinished.replace(folder / POINTER)
