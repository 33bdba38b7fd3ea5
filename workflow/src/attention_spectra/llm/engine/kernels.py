"""Causal softmax attention that also says where its weight went, without an n × n matrix.

A query's *mass* on some tokens is its total attention weight on them. Masses are given by the type
of token: the query's own word, its neighbours in the graph, and so on (`measures/shares.py`).

Queries are (walk, head, token, dimension). Keys and values may have fewer heads, each shared by a
group of query heads. Both kernels return the output as (walk, token, head, dimension).
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import torch
from torch import Tensor
from torch.nn import functional

from attention_spectra.llm.engine.cpu import linear, onednn_is_faster, softmax_in_place

CPU_ROWS = 192  # queries at a time: few enough that their weights stay in the processor's cache
GPU_ROWS = 512
# Up to this many words, one-hot columns are appended to the values, which gives the mass on each.
FEW_WORDS = 32


@dataclass(frozen=True)
class TokenTypes:
    """Which of the graph's c nodes each token is. All walks have their words at the same tokens."""

    nodes: Tensor  # (walk, token): a sink, and a token that ends no word, has the extra node c
    relations: Tensor  # (c + 1, type, c + 1): the table of `node_relations`
    sinks: tuple[int, ...] = (0,)  # the positions of the attention sinks

    @property
    def words(self) -> int:
        """The number of nodes, c."""
        return len(self.relations) - 1

    @cached_property
    def is_word(self) -> Tensor:
        return self.nodes[0] < self.words

    @cached_property
    def previous(self) -> Tensor:
        """For each token, the position of the last word before it, or −1."""
        at = torch.arange(self.nodes.shape[1], device=self.nodes.device)
        shifted_right = functional.pad(torch.where(self.is_word, at, -1), (1, -1), value=-1)
        return shifted_right.cummax(0).values  # carries each word's position forward

    @cached_property
    def targets(self) -> Tensor:
        """Positions (token, target) of the token itself, its previous word and each sink."""
        at = torch.arange(self.nodes.shape[1], device=self.nodes.device)
        return torch.stack([at, self.previous, *(torch.full_like(at, k) for k in self.sinks)], 1)

    def to(self, device: torch.device) -> "TokenTypes":
        if device == self.nodes.device:
            return self
        return TokenTypes(self.nodes.to(device), self.relations.to(device), self.sinks)

    def indicators(self, start: int, count: int, like: Tensor) -> Tensor:
        """One-hot values for `count` words, in the shape and type of `like` otherwise."""
        words = torch.arange(start, start + count, device=like.device)
        return (self.nodes[:, None, :, None] == words).to(like.dtype).expand(*like.shape[:3], -1)

    def by_type(self, by_word: Tensor, start: int = 0) -> Tensor:
        """Sum masses (walk, head, token, word), on the words from `start` on, by type."""
        relations = self.relations[..., start : start + by_word.shape[-1]]
        relations = relations.index_select(0, self.nodes.flatten()).unflatten(0, self.nodes.shape)
        return torch.einsum("bhqw,bqtw->bhqt", by_word.float(), relations)

    def between(self, rows: slice, columns: slice) -> Tensor:
        """Whether each key is of each type for each query, as (walk, query, type, key)."""
        by_node = self.relations[self.nodes[:, rows]]
        return by_node.gather(3, self.nodes[:, None, None, columns].expand(*by_node.shape[:3], -1))


@dataclass(frozen=True, eq=False)
class Visibility:
    """Stands in for a mask: token k sees tokens first[k] to k."""

    first: Tensor
    first_on_host: list[int]  # so that no kernel waits for the device

    def __getitem__(self, parts: tuple[slice, ...]) -> "Visibility":
        """Gemma 4 slices its masks before the blocks that share keys, but keeps all of them."""
        if any(part not in (slice(None), slice(0, None)) for part in parts):
            raise TypeError("this mask cannot be cut")
        return self

    def spans(self, size: int) -> list[tuple[slice, slice]]:
        """Split the queries into chunks, each with the keys that any of its queries sees.

        The last comes first: arrays that shrink reuse freed memory, where growing ones cannot.
        """
        tokens = len(self.first_on_host)
        runs = [slice(start, min(start + size, tokens)) for start in range(0, tokens, size)]
        return [(rows, slice(min(self.first_on_host[rows]), rows.stop)) for rows in runs[::-1]]

    def hidden(self, rows: slice, columns: slice, device: torch.device) -> Tensor:
        """Whether each key is masked for each query, as (query, key)."""
        queries = torch.arange(rows.start, rows.stop, device=device)[:, None]
        keys = torch.arange(columns.start, columns.stop, device=device)
        return (keys > queries) | (keys < self.first.to(device)[rows, None])


@dataclass(frozen=True)
class Masses:
    """Each query's attention weight on several kinds of token, in float32."""

    typed: Tensor  # (walk, head, token, type)
    sink: Tensor  # (walk, head, token)
    itself: Tensor  # on the query's own position
    previous: Tensor  # on the word before
    by_word: Tensor | None = None  # (walk, head, token, word), where it costs nothing more


def _times_transposed(left: Tensor, right: Tensor) -> Tensor:
    if left.shape[:2] == (1, 1):
        return linear(left, right[0, 0])
    return left @ right.mT


def blocked_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    visibility: Visibility,
    scale: float,
    softcap: float | None,
    types: TokenTypes | None,
) -> tuple[Tensor, Masses | None]:
    """Attend a chunk of queries at a time. This works with any device, window or soft cap."""
    walks, _, tokens, _ = query.shape
    groups, width, device = key.shape[1], value.shape[-1], query.device
    queries = query.unflatten(1, (groups, -1))  # (walk, group, head, token, dimension)
    key, value = key.float().contiguous() * scale, value.float().contiguous()
    uses_one_hot = types is not None and types.words <= FEW_WORDS
    if types and uses_one_hot:
        value = torch.cat([value, types.indicators(0, types.words, value)], -1)
    targets = types.targets if types else key.new_zeros(tokens, 0, dtype=torch.int64)
    type_count = types.relations.shape[1] if types else 0
    mixed, on_targets, typed = (
        key.new_empty(*queries.shape[:-1], size)
        for size in (value.shape[-1], targets.shape[1], type_count)
    )

    # A CPU takes one walk and one group of heads at a time, to stay within its cache.
    parts = [(slice(None), slice(None))]
    if query.is_cpu and tokens > CPU_ROWS:
        parts = list(product(*([slice(i, i + 1) for i in range(n)] for n in (walks, groups))))

    for rows, columns in visibility.spans(CPU_ROWS if query.is_cpu else GPU_ROWS):
        diagonal = rows.start - columns.start
        # Unless a window cuts into these rows, only the square on the diagonal needs masking.
        skipped = diagonal if max(visibility.first_on_host[rows]) == columns.start else 0
        hidden = visibility.hidden(rows, slice(columns.start + skipped, columns.stop), device)
        mask = torch.where(hidden, -torch.inf, 0.0)
        members = types.between(rows, columns) if types and not uses_one_hot else None
        within = targets[rows].clamp(columns.start, columns.stop - 1) - columns.start
        for walk, group in parts:
            chunk = queries[walk, group, :, rows].float()
            heads_and_rows = chunk.shape[2:4]
            scores = _times_transposed(chunk.flatten(2, 3), key[walk, group, columns]).contiguous()
            if softcap:
                scores.div_(softcap).tanh_().mul_(softcap)
            scores.unflatten(2, heads_and_rows)[..., skipped:].add_(mask)
            flat_weights = softmax_in_place(scores)
            weights = flat_weights.unflatten(2, heads_and_rows)  # (walk, group, head, query, key)
            averaged = _times_transposed(flat_weights, value[walk, group, columns].mT)
            mixed[walk, group, :, rows] = averaged.unflatten(2, heads_and_rows)
            on_targets[walk, group, :, rows] = weights.gather(
                -1, within.expand(*chunk.shape[:-1], -1)
            )
            if members is not None:
                by_type = members[walk] @ weights.flatten(1, 2).permute(0, 2, 3, 1)
                by_type = by_type.permute(0, 3, 1, 2).unflatten(1, chunk.shape[1:3])
                typed[walk, group, :, rows] = by_type

    mixed, on_targets, typed = (x.flatten(1, 2) for x in (mixed, on_targets, typed))
    output = mixed[..., :width].transpose(1, 2).to(query.dtype).contiguous()
    if types is None:
        return output, None
    by_word = mixed[..., width:] if uses_one_hot else None
    if by_word is not None:
        typed = types.by_type(by_word)
    is_in_window = targets >= visibility.first.to(device)[:, None]
    is_not_later = targets <= targets[:, :1]  # the first target is the query itself
    on_targets *= is_in_window & is_not_later
    on_sinks = on_targets[..., 2:].sum(-1)
    return output, Masses(typed, on_sinks, on_targets[..., 0], on_targets[..., 1], by_word)


def can_fuse(
    query: Tensor, value: Tensor, visibility: Visibility, softcap: float | None, words: int
) -> bool:
    """Whether `fused_attention` can compute this attention, and is the faster kernel for it."""
    if softcap or any(visibility.first_on_host) or query.shape[-1] != value.shape[-1]:
        return False
    if query.is_cpu:
        return query.dtype == torch.float32 and words <= FEW_WORDS and not onednn_is_faster()
    if not query.is_cuda or query.shape[-1] % 8 or query.shape[2] < 2:
        return False
    call = torch.backends.cuda.SDPAParams(query, query, query, None, 0.0, True, False)
    return torch.backends.cuda.can_use_flash_attention(call)


def _flash(query: Tensor, key: Tensor, value: Tensor, scale: float) -> tuple[Tensor, Tensor]:
    """The output, and each query's log-sum-exp, which the public function does not return."""
    aten = torch.ops.aten
    kernel = (
        aten._scaled_dot_product_flash_attention_for_cpu
        if query.is_cpu
        else aten._scaled_dot_product_flash_attention
    )
    return kernel(query, key, value, 0.0, True, scale=scale)[:2]


def _scores_on(targets: Tensor, query: Tensor, key: Tensor) -> Tensor:
    """Each query's unscaled score on its `targets` (token, target), as (target, walk, head, token).

    Models store queries and keys token by token, so in that order neither is copied whole.
    """
    groups = key.shape[1]
    rows = targets[:, None] * groups + torch.arange(groups, device=key.device)[:, None]
    seen = (
        key.transpose(1, 2).flatten(1, 2).index_select(1, rows.flatten()).unflatten(1, rows.shape)
    )
    queries = query.transpose(1, 2).unflatten(2, (groups, -1))
    return (seen.float() @ queries.float().mT).permute(3, 0, 2, 4, 1).flatten(2, 3)


def fused_attention(
    query: Tensor, key: Tensor, value: Tensor, scale: float, types: TokenTypes | None
) -> tuple[Tensor, Masses | None]:
    """Compute plain causal attention, and its masses, with flash attention.

    The mass on each word is attention applied to one-hot values. A CPU takes those of a few words
    beside the real values; otherwise there is one more call for every `dimension` words. The mass
    on a single position is exp(score − log-sum-exp).
    """
    heads, groups, width = query.shape[1], key.shape[1], query.shape[3]
    if types and query.is_cpu and types.words <= FEW_WORDS:
        zeros = query.new_zeros(1, 1, query.shape[2], types.words)
        wide_query, wide_key = (
            torch.cat([x, zeros.expand(*x.shape[:3], -1)], -1) for x in (query, key)
        )
        wide_value = torch.cat([value, types.indicators(0, types.words, value)], -1)
        mixed, normaliser = _flash(wide_query, wide_key, wide_value, scale)
        output, by_word = mixed[..., :width], mixed[..., width:].float()
        typed = types.by_type(by_word)
    else:
        keys, values = (x.repeat_interleave(heads // groups, 1).contiguous() for x in (key, value))
        query = query.contiguous()
        output, normaliser = _flash(query, keys, values, scale)
        if types is None:
            return output.transpose(1, 2).contiguous(), None
        typed = query.new_zeros(*query.shape[:3], types.relations.shape[1], dtype=torch.float32)
        for start in range(0, types.words, width):
            indicators = types.indicators(start, width, query).contiguous()
            masses, _ = _flash(query, keys, indicators, scale)
            by_word = masses[..., : types.words - start].float()
            typed += types.by_type(by_word, start)

    by_target = _scores_on(types.targets.clamp(min=0), query, key)
    hidden = (types.targets < 0) | (types.targets > types.targets[:, :1])
    by_target.mul_(scale).sub_(normaliser).exp_().masked_fill_(hidden.T[:, None, None], 0)
    # With many words, `by_word` holds only those of the loop's last round.
    whole = by_word if by_word.shape[-1] == types.words else None
    itself, previous, on_sinks = by_target[0], by_target[1], by_target[2:].sum(0)
    return output.transpose(1, 2).contiguous(), Masses(typed, on_sinks, itself, previous, whole)
