"""Writes out the text and tokens that a model read, so that they can be given to other code."""

import json
from pathlib import Path

from attention_spectra.core.arrays import load, stored_files
from attention_spectra.core.record import Record


def write_transcript(folder: Path) -> None:
    """Write `walks.jsonl` into a folder of records, with a line for each of their walks."""
    with (folder / "walks.jsonl").open("w", encoding="utf-8") as transcript:
        for file in stored_files([folder]):
            record = load(file, Record)
            condition, _, placement = file.stem.rpartition(".")
            for index, walk in enumerate(record.walks):
                line = {
                    "condition": condition,
                    "placement": int(placement),
                    "nodes": walk.tolist(),
                    "words": record.words,
                    **_text_and_tokens(record, index),
                }
                transcript.write(json.dumps(line) + "\n")


def _text_and_tokens(record: Record, walk: int) -> dict[str, object]:
    if record.texts is None or record.token_ids is None or record.word_tokens is None:
        # Records of release 0.1 have no tokens, and their prompt was always the plain one.
        text = "".join(f" {record.words[node]}" for node in record.walks[walk])
        return {"text": text, "token_ids": None, "word_tokens": None}
    padded_ids = record.token_ids[walk]
    return {
        "text": record.texts[walk],
        "token_ids": padded_ids[padded_ids >= 0].tolist(),
        "word_tokens": record.word_tokens[walk].tolist(),
    }
