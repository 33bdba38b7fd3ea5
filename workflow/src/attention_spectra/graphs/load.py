"""A graph by the name of a built-in family or by the path of a file."""

import re
from difflib import get_close_matches
from pathlib import Path

from attention_spectra.core.errors import InputError
from attention_spectra.graphs.families import family_graph
from attention_spectra.graphs.family_names import FAMILY_EXAMPLES, SPELLINGS, parse_family
from attention_spectra.graphs.files import read_graph
from attention_spectra.graphs.graph import Graph

_OTHER_NAMES = {
    "cycle": "ring",
    "circle": "ring",
    "line": "path",
    "chain": "path",
    "lattice": "grid",
    "hex": "honeycomb",
    "hexagonal": "honeycomb",
    "clique": "complete",
}


def load_graph(name_or_path: str | Path) -> Graph:
    """A connected, undirected graph: `.words` (c strings) and `.adjacency` (c × c).

    `name_or_path` is a built-in graph, such as `grid-4x4` (numbered row by row), `ring-10` or
    `honeycomb-3x3`, or a file: an edge list, an adjacency table or GraphML. A string that could be
    either is the built-in graph; write `./ring-10` for a file of that name. Anything else, and a
    disconnected, directed or negatively weighted graph, raises `InputError`.

    Example:
        >>> load_graph("grid-4x4").words[:4]
        ('apple', 'bird', 'car', 'egg')
    """
    if not isinstance(name_or_path, str | Path):
        raise InputError(
            f"graph: give a name such as grid-4x4 or a path, not a {type(name_or_path).__name__}"
        )
    if isinstance(name_or_path, str):
        if parse_family(name_or_path):
            return family_graph(name_or_path)
        if re.fullmatch(r"[\w×-]{0,99}", name_or_path) and not Path(name_or_path).exists():
            raise InputError(_unknown_name(name_or_path))
    return read_graph(name_or_path)


def _unknown_name(name: str) -> str:
    typed = re.split(r"[^a-z]", name.lower())[0]
    families = {family: family for family in SPELLINGS} | _OTHER_NAMES
    close = get_close_matches(typed, families, n=1, cutoff=0.7)
    fix = f"write {SPELLINGS[families[close[0]]][0]}" if close else f"try {FAMILY_EXAMPLES}"
    return f"graph {name!r} is neither built in nor a file in {Path.cwd()}: {fix}"
