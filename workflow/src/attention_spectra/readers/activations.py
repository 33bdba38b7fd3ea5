"""Read hidden states that a user's model computed elsewhere.

The file has an array `activations` with the state of each token, or `means` with each word's mean
state. Beside it stands `words` with the tokens' text, or `nodes` with their indices in the graph.
The shape of that second array says how many walks and tokens there are, which settles what the
axes of the states mean.
"""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.errors import InputError, listed
from attention_spectra.core.imported import BLOCKS, Imported, Replicate
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.vocabulary import plain_words
from attention_spectra.readers.messages import notify
from attention_spectra.readers.named_arrays import (
    FROM_GENERATE,
    NamedArrays,
    how_to_save,
    open_arrays,
)
from attention_spectra.readers.npy import SavedArray
from attention_spectra.readers.state_words import (
    NO_WORD,
    check_steps,
    checked_nodes,
    find_placement,
    nodes_of_tokens,
)
from attention_spectra.readers.user_files import MEGABYTE

MAX_VALUES = 1_000_000_000  # 4 GB as float32
MAX_BYTES = 8 * MAX_VALUES + 100 * MEGABYTE
MAX_TOKENS = 1_000_000


def read_states(
    path: str | Path, graph: Graph, requested: Sequence[str] = (), layer: int | None = None
) -> Imported:
    """Return the states of the graph's words, which are the `requested` ones if there are any.

    `layer` is the one that the user wants scored. A negative one counts from the last.
    """
    words = plain_words(graph, requested)
    with open_arrays(path, MAX_BYTES) as arrays:
        states_name = _first_present(arrays, path, "activations", "means")
        tokens_name = _first_present(arrays, path, "words", "nodes")
        are_walks = states_name == "activations"
        tokens = _load_tokens(tokens_name, arrays[tokens_name]())
        saved = arrays[states_name]()
        _check_dtype_and_size(states_name, saved)
        layers, layers_first = _find_layer_axis(states_name, saved, tokens_name, *tokens.shape)
        if layer is not None and not -layers <= layer < layers:
            raise InputError(
                f"its layers count from 0 to {layers - 1}, as they were saved: set "
                f"`activations_layer` to one of those, not {layer}"
            )
        if tokens_name == "nodes":
            nodes = checked_nodes(tokens, len(words))
        else:
            nodes = nodes_of_tokens(tokens.tolist(), words, are_walks)

        with np.errstate(over="ignore"):  # infinities are refused below, with their position
            states = saved.load().astype(np.float32, copy=False)
        walks, length = nodes.shape
        if layers_first:
            states = states.reshape(layers, walks, length, -1).swapaxes(0, 1)
        else:
            states = states.reshape(walks, layers, length, -1)
        if are_walks:
            replicates = _walk_replicates(graph, words, nodes, states)
        else:
            replicates = _mean_replicates(words, nodes, states)
    return Imported(replicates, are_walks, None if layer is None else layer % layers)


def _first_present(arrays: NamedArrays, path: str | Path, *names: str) -> str:
    for name in names:
        if name in arrays:
            return name
    raise InputError(
        f"there is no array `{'` or `'.join(names)}` (the file holds "
        f"{listed(list(arrays), 5) or 'nothing'}): write it by {how_to_save(path)}"
    )


def _load_tokens(name: str, saved: SavedArray) -> np.ndarray:
    """Return strings or node indices, in the shape (walk, token)."""
    if saved.size > MAX_TOKENS or saved.size * saved.dtype.itemsize > 400 * MEGABYTE:
        raise InputError(f"`{name}` is too long: the limit is {MAX_TOKENS:,} words of one token")
    shape = [length for length in saved.shape if length != 1]
    if len(shape) not in (1, 2) or not saved.size:
        raise InputError(
            f"the shape of `{name}` is {saved.shape_text}: save a list with one word per token, or "
            "one such list for each walk"
        )
    if saved.dtype.kind not in ("US" if name == "words" else "iu"):  # strings, or integers
        fix = "each token's text, such as 'apple', as `words`, or its node's index as `nodes`"
        raise InputError(f"`{name}` holds {saved.dtype} values: save {fix}")
    tokens = saved.load().reshape(-1, shape[-1])
    return np.char.decode(tokens, "utf-8") if tokens.dtype.kind == "S" else tokens


def _check_dtype_and_size(name: str, saved: SavedArray) -> None:
    # NumPy has no bfloat16, so people save its bits as 16-bit whole numbers, or as raw bytes.
    if saved.dtype.kind in "iuV" and saved.dtype.itemsize == 2:
        raise InputError(
            f"`{name}` holds whole numbers, perhaps the bits of bfloat16: convert them to float32 "
            "before saving"
        )
    if saved.dtype.kind not in "fiu":
        raise InputError(
            f"`{name}` holds {saved.dtype} values: convert them to float32 before saving"
        )
    if saved.size > MAX_VALUES:
        raise InputError(
            f"`{name}` is {saved.shape_text}, and the limit is {MAX_VALUES:,} values: save "
            "fewer layers"
        )


def _find_layer_axis(
    name: str, saved: SavedArray, tokens_name: str, walks: int, tokens: int
) -> tuple[int, bool]:
    """Return the number of layers, and whether their axis comes before that of the walks."""
    shape = saved.shape
    if len(shape) == 3 and shape[:2] == (tokens, 1):
        shape = (tokens, shape[2])
    if len(shape) == 5 and shape[-2] == 1:  # (step, layer, walk, 1, width)
        raise InputError(f"`{name}` {FROM_GENERATE}")
    unit = "tokens" if name == "activations" else "words"
    axes = f"walks × {unit} × d" if walks > 1 else f"{unit} × d"
    outer = [length for length in shape[:-2] if length != 1]  # a batch of one adds an axis of 1
    fits = len(outer) <= 1 if walks == 1 else len(outer) <= 2 and walks in outer
    if len(shape) < 2 or not saved.size or not fits:
        count, fix = f"{walks} walks", f"save {axes} or layers × {axes}"
        if walks == 1:
            count = "one walk"
            fix += f", or for several walks, `{tokens_name}` as walks × {unit}"
        raise InputError(
            f"the shape of `{name}` is {saved.shape_text}, and `{tokens_name}` has {count}: {fix}"
        )
    if shape[-2] != tokens:
        fix = f"save one word per state, as {axes} or layers × {axes}"
        if shape[-2] == tokens + 1:
            bos = "`words` with '<s>'" if tokens_name == "words" else "`nodes` with -1"
            fix = f"if the first state is a BOS token's, drop it, or start {bos}"
        raise InputError(f"`{name}` is {saved.shape_text}, but `{tokens_name}` has {tokens}: {fix}")
    if outer == [walks, walks]:
        notify(
            f"`{name}` is {saved.shape_text}, and is read as layers × {axes}, not as walks first"
        )
    return math.prod(outer) // walks, walks == 1 or outer[-1] == walks


def _walk_replicates(
    graph: Graph, words: tuple[str, ...], nodes: Ints, states: Floats
) -> list[Replicate]:
    """Keep the states of each walk's words, and cut all walks to the shortest one's length."""
    lengths = (nodes != NO_WORD).sum(axis=1)
    length, needed = lengths.min(), max(2 * len(words), 2 * BLOCKS)
    if length < needed:
        raise InputError(
            f"{length} words are too few for a graph of {len(words)} nodes; save a walk "
            f"of at least {needed}, and better over {10 * len(words)}"
        )
    if length < lengths.max():
        notify(f"its walks have {length} to {lengths.max()} words, so the first {length} are used")
    replicates = []
    for walk, walk_nodes in enumerate(nodes):
        positions = np.flatnonzero(walk_nodes != NO_WORD)[:length]
        placed_words, placed_nodes = find_placement(graph, words, walk_nodes[positions])
        kept = _finite_states("activations", states, walk, positions)
        replicates.append(Replicate(placed_words, placed_nodes, kept))
    if any(replicate.words != words for replicate in replicates):
        notify("the words are placed on the nodes in the order of a walk's opening list")
    check_steps(graph, [replicate.nodes for replicate in replicates])
    return replicates


def _mean_replicates(words: tuple[str, ...], nodes: Ints, states: Floats) -> list[Replicate]:
    """Keep each walk's mean states. A word that is not listed, or is all NaN, counts as missing."""
    replicates = []
    for walk, walk_nodes in enumerate(nodes):
        is_word = walk_nodes != NO_WORD
        rows_per_word = np.bincount(walk_nodes[is_word], minlength=1)
        if rows_per_word.max() > 1:
            raise InputError(
                f"{words[rows_per_word.argmax()]!r} has {rows_per_word.max()} rows in `means`: "
                "save one for each word, or name the array `activations` if it holds the states "
                "of single tokens"
            )
        positions = np.flatnonzero(is_word & ~np.isnan(states[walk]).all(axis=(0, 2)))
        if len(positions) < min(3, len(words)):
            raise InputError("`means` has fewer than three of the graph's words: save them all")
        kept = _finite_states("means", states, walk, positions)
        replicates.append(Replicate(words, walk_nodes[positions], kept))
    return replicates


def _finite_states(name: str, states: Floats, walk: int, positions: Ints) -> Floats:
    """Select (layer, position, width) from (walk, layer, token, width), and refuse NaN there."""
    if positions[-1] - positions[0] + 1 == len(positions):
        kept = states[walk][:, positions[0] : positions[-1] + 1]  # a slice makes no copy
    else:
        kept = states[walk][:, positions]
    for layer, layer_states in enumerate(kept):
        is_finite = np.isfinite(layer_states).all(axis=1)
        if not is_finite.all():
            which_walk = f"walk {walk}, " if len(states) > 1 else ""
            unit = "word" if name == "means" else "token"
            raise InputError(
                f"`{name}` holds NaN or infinity at {which_walk}layer {layer}, {unit} "
                f"{positions[is_finite.argmin()]} (counting from 0): run the model in float32 or "
                "bfloat16, since float16 overflows"
            )
    return kept
