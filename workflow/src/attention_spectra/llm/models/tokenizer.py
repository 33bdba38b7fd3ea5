"""Loads a tokenizer from a local folder, and corrects two cases that AutoTokenizer gets wrong."""

import json
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer, PreTrainedTokenizerFast

from attention_spectra.core.errors import InputError, first_line
from attention_spectra.llm.models.building import LOCAL
from attention_spectra.llm.models.files import refuse_lfs_pointers, tokenizer_files
from attention_spectra.llm.models.hub import VOCABULARY_FILES
from attention_spectra.llm.text.tokens import decodes_to, encode

ADVICE = "name another tokenizer with probe.tokenizer (tokenizer= in Python)"


def read_tokenizer(name: str, folder: Path) -> Any:
    """The tokenizer whose files are in `folder`. `name` is for messages."""
    # Without a vocabulary, transformers would quietly build an empty tokenizer.
    if not any((folder / file).is_file() for file in VOCABULARY_FILES):
        raise InputError(f"{name} has no tokenizer files: {ADVICE}")
    try:
        tokenizer = _load_keeping_spaces(folder)
    except Exception as error:  # the tokenizers library raises bare exceptions
        refuse_lfs_pointers(tokenizer_files(folder))
        raise InputError(
            f"the tokenizer of {name} cannot be read ({first_line(error)}): {ADVICE}"
        ) from error
    # Multimodal checkpoints may keep their template in a file that only their processor reads.
    template_file = folder / "chat_template.json"
    if not tokenizer.chat_template and template_file.is_file():
        tokenizer.chat_template = _read_chat_template(template_file)
    return tokenizer


def _load_keeping_spaces(folder: Path) -> Any:
    """Load with AutoTokenizer, unless that loses spaces which the saved tokenizer.json keeps.

    LlamaTokenizer always splits and decodes as SentencePiece does, which breaks a byte-level one.
    """
    tokenizer = AutoTokenizer.from_pretrained(folder, **LOCAL)
    if _keeps_spaces(tokenizer) or not (folder / "tokenizer.json").is_file():
        return tokenizer
    as_saved = PreTrainedTokenizerFast.from_pretrained(folder, **LOCAL)
    return as_saved if _keeps_spaces(as_saved) else tokenizer


def _keeps_spaces(tokenizer: Any) -> bool:
    return decodes_to(tokenizer, encode(tokenizer, ["a b"])[0], "a b")


def _read_chat_template(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())["chat_template"]
    except (KeyError, OSError, TypeError, ValueError) as error:
        raise InputError(
            f'{file} is not JSON with the key "chat_template": save it again, or delete it'
        ) from error
