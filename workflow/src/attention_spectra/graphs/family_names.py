"""Parse the names of the built-in graphs, such as `grid-4x4`, into a family and its numbers.

Planning a run needs this module, so it imports no heavy library. `families.py` builds the graphs.
"""

import re
from dataclasses import dataclass

from attention_spectra.core.errors import InputError

FEWEST_NODES = 3
MOST_NODES = 1000


@dataclass(frozen=True)
class Family:
    """How the names of one family of graphs are written."""

    usage: str  # shown in error messages
    minimums: tuple[int, ...]  # the least value of each number in the name
    default: int | None = None  # if set, the second number is optional and follows a hyphen


FAMILIES = {
    "grid": Family("grid-ROWSxCOLUMNS, as in grid-4x4", (1, 1)),
    "torus": Family("torus-ROWSxCOLUMNS with 3 or more of each, as in torus-5x5", (3, 3)),
    "triangular": Family("triangular-ROWSxCOLUMNS, as in triangular-4x4", (2, 2)),
    "ring": Family("ring-NODES, as in ring-10", (1,)),
    "path": Family("path-NODES, as in path-10", (1,)),
    "honeycomb": Family("honeycomb-ROWSxCOLUMNS, counted in hexagons, as in honeycomb-3x3", (1, 1)),
    "tree": Family(
        "tree-NODES or tree-NODES-BRANCHES (2 or more), as in tree-15 or tree-13-3",
        (1, 2),
        default=2,
    ),
    "complete": Family("complete-NODES, as in complete-8", (1,)),
    "star": Family("star-NODES, as in star-8", (1,)),
    "random": Family(
        "random-NODES or random-NODES-SEED, as in random-20 or random-20-7", (1, 0), default=0
    ),
    "lollipop": Family(
        "lollipop-CLIQUExTAIL with a clique of 3 or more, as in lollipop-6x6", (3, 1)
    ),
    "barbell": Family("barbell-CLIQUExBRIDGE with cliques of 3 or more, as in barbell-5x3", (3, 0)),
    "kautz": Family("kautz-NODES with 6, 12, 24, 48, … nodes, as in kautz-12", (6,)),
}

FAMILY_EXAMPLES = (
    "grid-4x4, torus-5x5, triangular-4x4, ring-10, path-10, honeycomb-3x3, tree-15, complete-8, "
    "star-8, random-20, lollipop-6x6, barbell-5x3, kautz-12"
)

# A family followed by nothing but numbers and separators: `grid-4x4.csv` and `ring-road` are files.
_FAMILY_LIKE = re.compile(rf"({'|'.join(FAMILIES)})([-_ x*.\d]*)")
_NUMBER = r"([0-9]{1,18})"


def parse_family(name: str) -> tuple[str, tuple[int, ...]] | None:
    """The family and the numbers in a built-in graph's name, with defaults filled in.

    Returns None for any other name, such as a file's. Raises `InputError` if the name has a
    family, but a malformed or impossible size.
    """
    match = _FAMILY_LIKE.fullmatch(name.strip().lower().replace("×", "x"))
    if match is None:
        return None
    family, size = match.groups()
    usage = FAMILIES[family].usage
    numbers = _parse_size(FAMILIES[family], size)
    if numbers is None:
        raise InputError(f"graph {name!r}: write {usage}")
    if not _is_possible(family, numbers):
        raise InputError(f"graph {name!r} has an impossible size: write {usage}")
    nodes = _count_nodes(family, numbers)
    if not FEWEST_NODES <= nodes <= MOST_NODES:
        noun = "node" if nodes == 1 else "nodes"
        raise InputError(
            f"graph {name!r} has {nodes} {noun}, and a graph may have "
            f"{FEWEST_NODES} to {MOST_NODES}: write {usage}"
        )
    return family, numbers


def require_family(name: str) -> tuple[str, tuple[int, ...]]:
    """The family and the numbers in a built-in graph's name. Any other name raises `InputError`."""
    parsed = parse_family(name)
    if parsed is None:
        raise InputError(f"graph {name!r} is not built in: try one like {FAMILY_EXAMPLES}")
    return parsed


def node_count(name: str) -> int:
    """The number of nodes in the built-in graph of this name."""
    return _count_nodes(*require_family(name))


def _parse_size(family: Family, size: str) -> tuple[int, ...] | None:
    """The numbers in the part of a name after the family, such as "-4x4", or None if malformed."""
    if family.default is None:
        match = re.fullmatch("-" + "x".join(_NUMBER for _ in family.minimums), size)
    else:
        match = re.fullmatch(rf"-{_NUMBER}(?:-{_NUMBER})?", size)
    if match is None:
        return None
    return tuple(int(text) for text in match.groups(default=str(family.default)))


def _is_possible(family: str, numbers: tuple[int, ...]) -> bool:
    minimums = FAMILIES[family].minimums
    if any(number < minimum for number, minimum in zip(numbers, minimums, strict=True)):
        return False
    if family == "kautz":  # it has three times a power of two nodes
        third, remainder = divmod(numbers[0], 3)
        return remainder == 0 and third.bit_count() == 1
    return True


def _count_nodes(family: str, numbers: tuple[int, ...]) -> int:
    match family, numbers:
        case "grid" | "torus" | "triangular", (rows, columns):
            return rows * columns
        case "honeycomb", (rows, columns):
            return 2 * (rows + 1) * (columns + 1) - 2
        case "lollipop", (clique, tail):
            return clique + tail
        case "barbell", (clique, bridge):
            return 2 * clique + bridge
    return numbers[0]
