"""`walk.file` in the plan. Its walks decide how many jobs there are, so it is read at the start.

Imports wait until there is a file, for a quick start.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from attention_spectra.core.errors import without_notices
from attention_spectra.pipeline.plan.names import existing_file

if TYPE_CHECKING:
    from attention_spectra.graphs.graph import Graph
    from attention_spectra.graphs.own_walks import OwnWalk


def file_settings(walk: Mapping[str, Any]) -> dict[str, Any]:
    """From the config's `walk`, the params that a `walks` job needs for the file, if any."""
    if walk["file"] == "none":
        return {}
    from attention_spectra.readers.word_list import read_word_list

    if len(names := walk["words"]) == 1:
        with without_notices():
            names = read_word_list(existing_file("walk.words", names[0]))
    return {"file": existing_file("walk.file", walk["file"]), "names": names, "cut": walk["length"]}


def walks_of(graph: "Graph", params: Mapping[str, Any]) -> list["OwnWalk"]:
    if "file" not in params:
        return []
    from attention_spectra.readers.walk_file import read_walks

    return read_walks(params["file"], graph, params["names"], params["cut"])


def sizes_of(own: Sequence["OwnWalk"]) -> dict[str, int]:
    """What replaces the config's settings."""
    return {"length": len(own[0].nodes), "placements": len(own)} if own else {}


def sizes_in_file(walk: Mapping[str, Any], graphs: Iterable["Graph"]) -> dict[str, int]:
    """The same, once the file is known to fit each graph."""
    if not (settings := file_settings(walk)):
        return {}
    with without_notices():
        read = [walks_of(graph, settings) for graph in graphs]
    return sizes_of(read[0] if read else [])
