"""Writes the tables of keys in config/README.md, from the config's schema and its defaults."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from attention_spectra.pipeline.plan.config import load_defaults, load_schema
from manual import PROJECT

CONFIG_PAGE = PROJECT / "config" / "README.md"
TABLE = re.compile(
    r"(?P<start><!-- keys(?: of (?P<group>\w+))?: start -->).*?(?=<!-- keys: end)", re.S
)


def update_config_page() -> None:
    text = CONFIG_PAGE.read_text(encoding="utf-8")
    current = with_tables(text)
    if current != text:
        CONFIG_PAGE.write_text(current, encoding="utf-8")


def with_tables(text: str) -> str:
    """Fill in each table that the text marks: a group's keys, or those that are in no group."""
    schema, defaults = load_schema(PROJECT)["properties"], load_defaults(PROJECT)

    def table(match: re.Match[str]) -> str:
        if group := match["group"]:
            rows = _rows(schema[group]["properties"], defaults[group])
        else:
            ungrouped = {key: entry for key, entry in schema.items() if "properties" not in entry}
            rows = _rows(ungrouped, defaults)
        lines = ["| Key | Default | Meaning |", "|---|---|---|", *rows]
        return "\n".join([match["start"], "", *lines, "", ""])

    return TABLE.sub(table, text)


def _rows(schema: Mapping[str, Any], defaults: Mapping[str, Any], group: str = "") -> Iterator[str]:
    for key, entry in schema.items():
        if "properties" in entry:
            yield f"| `{group}{key}` | | {entry['description']} |"
            yield from _rows(entry["properties"], defaults[key], f"{group}{key}.")
        else:
            meaning = f"{entry['description']} {_allowed_values(entry)}".strip()
            yield f"| `{group}{key}` | `{_as_typed(defaults[key])}` | {meaning} |"


def _allowed_values(entry: Mapping[str, Any]) -> str:
    if "enum" in entry:
        return f"One of {', '.join(f'`{_as_typed(value)}`' for value in entry['enum'])}."
    bounds = {"minimum": "at least", "exclusiveMinimum": "above", "maximum": "at most"}
    limits = [f"{words} {entry[bound]:,}" for bound, words in bounds.items() if bound in entry]
    return f"{', '.join(limits).capitalize()}." if limits else ""


def _as_typed(value: object) -> str:
    """The value as a user would write it in a config."""
    if isinstance(value, list):
        return f"[{', '.join(map(_as_typed, value))}]"
    if isinstance(value, str) and value.strip():
        return value
    return json.dumps(value)
