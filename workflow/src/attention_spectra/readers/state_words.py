"""Match the tokens that a user saved beside a model's hidden states to the nodes of a graph."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from attention_spectra.core.arrays import Ints
from attention_spectra.core.errors import InputError, listed
from attention_spectra.graphs.graph import Graph
from attention_spectra.readers.messages import notify

NO_WORD = -1  # the node of a token that is none of the graph's words
MIN_SHARE_ON_EDGES = 0.45  # a walk with fewer of its steps on edges may be another graph's
# `<unk>` stands for a word that was lost, so it does not count as special.
_SPECIAL_TOKEN = re.compile(r"<(?!unk>).+>|\[(bos|eos|cls|sep|pad|/?inst)\]", re.IGNORECASE)
_WHITESPACE_IN_TOKENS = "ĠĊĉč▁"  # how byte-level BPE and SentencePiece write it


def nodes_of_tokens(tokens: Sequence[Sequence[str]], words: Sequence[str], are_walks: bool) -> Ints:
    """Return each token's index in `words`, or NO_WORD, in the shape (walk, token).

    Punctuation and special tokens are skipped. In walks, so are a separator and whatever comes
    before the first word or after the last. Any other token is refused, since it may be a
    misspelt word or another graph's.
    """
    index_of = {word: node for node, word in enumerate(words)}
    counts = Counter(token for row in tokens for token in row)
    node_of = {token: index_of.get(token, index_of.get(_bare(token), NO_WORD)) for token in counts}
    nodes = np.array([[node_of[token] for token in row] for row in tokens], dtype=np.int64)

    suspects: list[str] = []
    for row, row_nodes in zip(tokens, nodes, strict=True):
        suspects += _tokens_between_words(row, row_nodes, len(words)) if are_walks else row
    unknown = [
        token
        for token in dict.fromkeys(suspects)
        if node_of[token] == NO_WORD and not _is_punctuation_or_special(token)
    ]
    if unknown:
        raise InputError(
            f"`words` holds {listed(unknown, 5)}, but the graph's nodes are {listed(words, 5)}: "
            "set `graphs` to the graph that was walked, and save one state per word. To say "
            "yourself which tokens count, save `nodes` in place of `words`"
        )
    skipped = [token for token, _ in counts.most_common() if node_of[token] == NO_WORD]
    if skipped:
        commonest = ", ".join(f"{token!r} × {counts[token]}" for token in skipped[:5])
        more = f" and {len(skipped) - 5} more kinds" if len(skipped) > 5 else ""
        _notify_skipped(nodes, f"are not words: {commonest}{more}")
    return nodes


def checked_nodes(nodes: Ints, node_count: int) -> Ints:
    """Check the node indices that a user saved in place of tokens."""
    if nodes.min() < NO_WORD or nodes.max() >= node_count:
        raise InputError(
            f"`nodes` runs from {nodes.min()} to {nodes.max()}: number the graph's nodes from 0 "
            f"to {node_count - 1}, and give -1 to a token that is no word"
        )
    if (nodes == NO_WORD).any():
        _notify_skipped(nodes, "have the node -1")
    return nodes.astype(np.int64)


def find_placement(
    graph: Graph, words: tuple[str, ...], walk: Ints
) -> tuple[tuple[str, ...], Ints]:
    """Return the word on each node, and the walk as nodes. `walk` has indices into `words`.

    A walk that this project exported may have its words shuffled over the nodes. It then opens by
    listing them in the order of the nodes. That order is taken if it fits the graph better.
    """
    count = len(words)
    opening = walk[:count]
    if len(set(opening)) == count:
        as_listed = np.argsort(opening)[walk]
        if _share_on_edges(graph, as_listed[count:]) > _share_on_edges(graph, walk[count:]):
            return tuple(words[index] for index in opening), as_listed
    return words, walk


def check_steps(graph: Graph, walks: Sequence[Ints]) -> None:
    """Give a notice if a walk does not seem to be on this graph."""
    shares = [_share_on_edges(graph, walk) for walk in walks]
    if min(shares) < MIN_SHARE_ON_EDGES:
        which = f" of walk {np.argmin(shares)}" if len(walks) > 1 else ""
        notify(
            f"only {min(shares):.0%} of the steps{which} follow an edge; is `graphs` the right "
            "graph?"
        )


def _bare(token: str) -> str:
    """Return a token without the sign for the space before it."""
    return unicodedata.normalize("NFC", token.strip().lstrip("Ġ▁"))


def _is_punctuation_or_special(token: str) -> bool:
    if _SPECIAL_TOKEN.fullmatch(_bare(token)):
        return True
    categories = (unicodedata.category(sign) for sign in token if sign not in _WHITESPACE_IN_TOKENS)
    # Punctuation, spaces, mathematical signs and control characters.
    return all(category.startswith(("P", "Z", "Sm", "Cc", "Cf")) for category in categories)


def _tokens_between_words(tokens: Sequence[str], nodes: Ints, node_count: int) -> list[str]:
    """Return the tokens that stand between a walk's words, except for a separator.

    A separator, such as `then`, is in every gap between two words.
    """
    is_word = nodes != NO_WORD
    gap_count = int(is_word.sum()) - 1
    if gap_count < 1:
        return list(tokens)
    gaps_with: dict[str, set[int]] = defaultdict(set)
    for position, words_before in enumerate(np.cumsum(is_word).tolist()):
        if not is_word[position] and 0 < words_before <= gap_count:
            gaps_with[tokens[position]].add(words_before)
    # The misspelt hub of a star is in every gap too, but then one node is missing.
    if len(set(nodes[is_word])) < node_count:
        return list(gaps_with)
    return [token for token, gaps in gaps_with.items() if len(gaps) < gap_count]


def _share_on_edges(graph: Graph, walk: Ints) -> float:
    """Return the share of a walk's steps that follow an edge or, as a lazy walk may, stay put."""
    before, after = walk[:-1], walk[1:]
    return float(((graph.adjacency[before, after] > 0) | (before == after)).mean())


def _notify_skipped(nodes: Ints, reason: str) -> None:
    notify(f"skipped {(nodes == NO_WORD).sum()} of {nodes.size} tokens, which {reason}")
