"""Read a user's own walks on a graph, from a file with one walk to a line."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import numpy as np

from attention_spectra.core.arrays import Bools, Ints
from attention_spectra.core.errors import InputError, listed
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.own_walks import OwnWalk
from attention_spectra.graphs.vocabulary import plain_words
from attention_spectra.readers.messages import notify
from attention_spectra.readers.names import name_from_cell
from attention_spectra.readers.rows import Row, counts_up, notify_skipped
from attention_spectra.readers.sheets import open_sheet
from attention_spectra.readers.user_files import MEGABYTE, checked_file, read_unpacked
from attention_spectra.readers.word_list import WORD_HEADINGS

MAX_BYTES = 50 * MEGABYTE
MAX_WALKS, MAX_LENGTH = 1000, 1_000_000  # as for `walk.placements` and `walk.length`


class _Word(NamedTuple):
    line: int
    text: str


_WrittenWalks = dict[int, list[_Word]]  # by the line on which each walk starts


def read_walks(
    path: str | Path, graph: Graph, requested: Sequence[str] = (), length: int | str = "auto"
) -> list[OwnWalk]:
    """Return the walks, all cut to `length` words, or under "auto" to the shortest one's length.

    The file may call the nodes by the `requested` words, by their names, or by their indices.
    """
    indices = tuple(str(index) for index in range(len(graph.words)))
    by_name = [plain_words(graph, requested), graph.words]
    namings = list(dict.fromkeys([*by_name, indices]))
    with checked_file(path, MAX_BYTES) as file:
        sheet = open_sheet(read_unpacked(file, MAX_BYTES), MAX_BYTES)
        rows = _without_header(list(sheet.rows()), {name for names in namings for name in names})
        split = {names: _split_into_walks(rows, set(names)) for names in namings}
        unknown = {names: _unknown_words(split[names], set(names)) for names in namings}
        names = min(namings, key=lambda names: len(unknown[names]))
        if unknown[names]:
            raise _unknown_word_error(unknown[names][0], names)
        if names not in by_name:
            notify(f"its numbers were read as the nodes' places, where 0 is {graph.words[0]!r}")

        length = _common_length(split[names], len(names), length)
        node_of = {name: node for node, name in enumerate(names)}
        walks = {
            line: _with_placement(graph, np.array([node_of[word.text] for word in words[:length]]))
            for line, words in split[names].items()
        }
        _notify_placements(walks)
        _notify_steps_off_the_graph(graph, walks)
        return list(walks.values())


def _without_header(rows: list[Row], known: set[str]) -> list[Row]:
    """Drop the header and the row numbers with which a data frame is saved."""
    first = [cell for cell in rows[0].cells if cell]
    is_heading = len(first) == 1 and first[0].lower() in {*WORD_HEADINGS, "walk", "walks", "node"}
    if len(rows) == 1 or known.issuperset(first) or not (is_heading or counts_up(first)):
        return rows
    notify_skipped(rows[:1], "a header")
    start = 0 if rows[0].cells[0] else 1  # pandas leaves the cell above its index empty
    return [Row(row.line, row.cells[start:]) for row in rows[1:]]


def _split_into_walks(rows: list[Row], names: Collection[str]) -> _WrittenWalks:
    """Split each row into words. A file with one word on every line is a single walk."""
    walks = {row.line: [_Word(row.line, text) for text in _split_row(row, names)] for row in rows}
    if all(len(walk) == 1 for walk in walks.values()):
        return {rows[0].line: [walk[0] for walk in walks.values()]}
    return walks


def _split_row(row: Row, names: Collection[str]) -> Iterator[str]:
    """Yield a row's words. Where spaces part them, the longest name wins: `New York` over `New`."""
    cells = [name_from_cell(cell, row.line) for cell in row.cells]
    parts = [part for cell in cells for part in ([cell] if cell in names else cell.split())]
    cells_are_names = any(" " in cell and cell in names for cell in row.cells)
    longest_name = 1 if cells_are_names else max(len(name.split()) for name in names)
    start = 0
    while start < len(parts):
        size = longest_name
        while size > 1 and " ".join(parts[start : start + size]) not in names:
            size -= 1
        yield " ".join(parts[start : start + size])
        start += size


def _unknown_words(walks: _WrittenWalks, names: Collection[str]) -> list[_Word]:
    return [word for walk in walks.values() for word in walk if word.text not in names]


def _unknown_word_error(word: _Word, names: Sequence[str]) -> InputError:
    close = get_close_matches(word.text.lower(), names, n=1)
    suggestion = f"write {close[0]!r} if that is meant, " if close else ""
    return InputError(
        f"line {word.line}: {word.text[:40]!r} is no node of the graph, which has "
        f"{listed(names, 4)}: {suggestion}name the walks' graph in `graphs`, give a line nothing "
        "but one walk, and start a title with `# `"
    )


def _common_length(walks: _WrittenWalks, nodes: int, length: int | str) -> int:
    if len(walks) > MAX_WALKS:
        raise InputError(f"it has {len(walks)} lines, and may have {MAX_WALKS}, each a whole walk")
    line = min(walks, key=lambda line: len(walks[line]))
    shortest, longest = len(walks[line]), max(map(len, walks.values()))
    needed = max(2 * nodes, 8)
    if shortest < needed:
        raise InputError(
            f"the walk in line {line} has {shortest} words, and one on {nodes} nodes needs at "
            f"least {needed}: put a whole walk on each line"
        )
    if isinstance(length, str):
        length = min(shortest, MAX_LENGTH)
    elif length > shortest:
        raise InputError(
            f"the walk in line {line} has {shortest} words, and `walk.length` is {length}: lower "
            "that, or set it to auto"
        )
    if length < longest:
        reason = f", as line {line} has no more" if length == shortest else ""
        notify(f"walks of up to {longest} words are cut to their first {length}{reason}")
    return length


def _is_off_the_graph(graph: Graph, walk: OwnWalk) -> Bools:
    """For each step after the walk's opening list, whether it follows no edge."""
    nodes = walk.nodes[walk.listed :]
    return np.asarray(~graph.steps[nodes[:-1], nodes[1:]])


def _with_placement(graph: Graph, nodes: Ints) -> OwnWalk:
    """Find which word stands on which node.

    A walk that this project exported may have its words shuffled over the nodes. It then opens by
    listing them in the order of the nodes. That order is taken if it fits the graph better.
    """
    as_written = OwnWalk(nodes, np.arange(len(graph.words)))
    if not as_written.listed:
        return as_written
    opening = nodes[: as_written.listed]
    as_listed = OwnWalk(np.argsort(opening)[nodes], opening)
    return min(as_written, as_listed, key=lambda walk: _is_off_the_graph(graph, walk).sum())


def _notify_placements(walks: Mapping[int, OwnWalk]) -> None:
    shuffled = [line for line, walk in walks.items() if (np.diff(walk.order) < 0).any()]
    if shuffled:
        notify(
            f"in {len(shuffled)} of the walks, such as line {shuffled[0]}, the words are placed on "
            "the nodes in the order of the opening list"
        )
    elif len(walks) > 1:
        notify(
            "each walk has the same words on the same nodes, so verdicts are for these words alone"
        )
    distinct = {(walk.order.tobytes(), walk.nodes.tobytes()) for walk in walks.values()}
    if len(distinct) < len(walks):
        repeats = len(walks) - len(distinct)
        notify(f"{repeats} of the walks repeat an earlier one, which makes intervals too narrow")


def _notify_steps_off_the_graph(graph: Graph, walks: Mapping[int, OwnWalk]) -> None:
    is_off = {line: _is_off_the_graph(graph, walk) for line, walk in walks.items()}
    all_steps = np.concatenate(list(is_off.values()))
    if not all_steps.any():
        return
    line = next(line for line in walks if is_off[line].any())
    position = walks[line].listed + int(is_off[line].argmax())
    stays = walks[line].nodes[position] == walks[line].nodes[position + 1]
    hint = "; with `walk.kind: lazy` a word may follow itself" if stays else ""
    notify(
        f"{all_steps.sum()} of {len(all_steps)} steps follow no edge of the graph, first in "
        f"line {line} after word {position + 1}; they are kept, and count as errors{hint}"
    )
