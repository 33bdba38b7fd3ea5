"""A model as its job stored it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from attention_spectra.llm.loading import load_model, load_tokenizer
from attention_spectra.llm.source import ModelSource


def stored_source(folder: Path, params: Mapping[str, Any]) -> ModelSource:
    """A model folder is keyed by its files and may have moved, so `params` say where it is now."""
    source = ModelSource(**json.loads((folder / "model.json").read_bytes()))
    if source.commit is None:
        source = replace(source, name=params["model"])
    if source.tokenizer_commit is None:
        source = replace(source, tokenizer=params["tokenizer"] or params["model"])
    return source


def load_stored(folder: Path, params: Mapping[str, Any]) -> tuple[ModelSource, Any, Any]:
    """The source, its tokenizer, and its model on the device and in the dtype of `params`."""
    source = stored_source(folder, params)
    return source, load_tokenizer(source), load_model(source, params["device"], params["dtype"])
