"""Normalise the names in users' files: of nodes, of words and of columns.

Names otherwise stay as typed, so `007` and `7`, or `Paris` and `paris`, are different.
"""

import re
import unicodedata

from attention_spectra.core.errors import InputError


def name_from_cell(cell: str, line: int) -> str:
    """Return the name of a node or a word in a table, with one Unicode form for each accent.

    A control character is refused, since it usually comes from a quote that was left open.
    """
    if re.search(r"[\x00-\x1f]", cell):
        raise InputError(
            f"line {line}: the name {cell[:40]!r} holds a line break, tab or control character: "
            "remove it, and check the line's quotes"
        )
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ")


def name_from_label(label: object) -> str:
    """Return the name of a node in a graph editor's file, where it may be wrapped over lines."""
    return unicodedata.normalize("NFC", " ".join(str(label).split()))


def heading_words(heading: str) -> list[str]:
    """Split a column's heading into lower-case words and numbers.

    `FromNodeId`, `from_node_id` and `From node ID` all give ["from", "node", "id"].
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())
