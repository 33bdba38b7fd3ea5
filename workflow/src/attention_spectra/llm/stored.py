"""A model's source as its job stored it."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from attention_spectra.llm.source import ModelSource


def stored_source(folder: Path, params: Mapping[str, Any]) -> ModelSource:
    """A model folder is keyed by its files and may have moved, so `params` say where it is now."""
    source = ModelSource(**json.loads((folder / "model.json").read_bytes()))
    if source.commit is None:
        source = replace(source, name=params["model"])
    if source.tokenizer_commit is None:
        source = replace(source, tokenizer=params["tokenizer"] or params["model"])
    return source
