"""The probe, and the same numbers from stock transformers and from TransformerLens."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attention_spectra import probe, random_walk
from attention_spectra.core.arrays import Ints
from attention_spectra.graphs.coverage import context_windows
from attention_spectra.graphs.families import family_graph
from attention_spectra.llm.engine.cpu import fast_linear_layers, reuse_freed_memory
from attention_spectra.llm.text.tokens import opening_tokens, token_ids
from benchmarks.harness import Work
from benchmarks.models import load

GRAPH = family_graph("grid-4x4")
LONGEST_WALK = 8192
WARM_UP_TOKENS = 32


def benchmark_walk(tokenizer: Any, tokens: int) -> Ints:
    """Shorter walks are the beginning of longer ones."""
    return random_walk(GRAPH, LONGEST_WALK, seed=0)[: tokens - len(opening_tokens(tokenizer))]


def ours(model: str, device: str, tokens: int, compared_tokens: int | None = None) -> Work:
    """Every measurement is on. With `compared_tokens`, only that beginning is compared."""
    loaded, tokenizer = load(model, device, GRAPH.words)
    walk = benchmark_walk(tokenizer, tokens)

    def run(walk: Ints = walk) -> Any:
        return probe(loaded, GRAPH, walk, tokenizer=tokenizer, progress=False)

    def numbers(record: Any) -> dict[str, Any]:
        if compared_tokens:
            return {"probability": record.neighbour_probability[0, : compared_tokens - 1]}
        return {
            "probability": record.neighbour_probability[0],
            "shares": record.attention_share,
            "means": record.word_means[:-1],
        }

    run(walk[:WARM_UP_TOKENS])
    return Work(run, numbers)


@dataclass(frozen=True)
class Reader:
    """The reductions that a baseline applies to whole maps, states and logits."""

    ids: Tensor  # (1, token)
    word_tokens: Tensor
    nodes: Tensor  # (position)
    adjacent: Tensor  # (position, word)

    def type_masks(self) -> Tensor:
        """(position × token, type), in which the sink is type T only."""
        masks = self.adjacent.new_zeros(3, len(self.nodes), self.ids.shape[1])
        masks[0, :, -len(self.nodes) :] = self.nodes[:, None] == self.nodes
        masks[1, :, -len(self.nodes) :] = self.adjacent[:, self.nodes]
        masks[..., 0] = 0
        masks[2, :, 0] = 1
        return masks.flatten(1).T

    def shares(self, maps: Tensor, masks: Tensor) -> Tensor:
        weights = maps[0, :, -len(self.nodes) :].flatten(1).float()
        return weights @ masks.to(maps.device) / len(self.nodes)

    def means(self, states: Tensor) -> Tensor:
        states = states[0, -len(self.nodes) :].float()
        one_hot = torch.nn.functional.one_hot(self.nodes, len(GRAPH.words)).T.to(states)
        windows = context_windows(len(self.nodes), GRAPH)
        pieces = [(one_hot[:, start:stop], states[start:stop]) for start, stop in windows]
        return torch.stack([which @ inside / which.sum(1)[:, None] for which, inside in pieces])

    def probability(self, logits: Tensor) -> Tensor:
        logits = logits[0, -len(self.nodes) :].float()
        on_words = (logits[:, self.word_tokens] - logits.logsumexp(-1, keepdim=True)).exp()
        return (on_words * self.adjacent).sum(-1)


def _reader(tokenizer: Any, tokens: int, device: torch.device) -> Reader:
    walk, words = benchmark_walk(tokenizer, tokens), np.array(token_ids(tokenizer, GRAPH.words))
    ids = [[*opening_tokens(tokenizer), *words[walk]]]
    adjacent = (GRAPH.adjacency[walk] > 0).astype(np.float32)
    return Reader(*(torch.tensor(x, device=device) for x in (ids, words, walk, adjacent)))


def baseline(
    run: Callable[[Reader], Any], tokenizer: Any, tokens: int, device: torch.device
) -> Work:
    torch.set_grad_enabled(False)
    if device.type == "cuda":  # as in the probe, so that neither side needs a C compiler
        backends: Any = torch.backends.python_native
        backends.triton.disable()
    run(_reader(tokenizer, WARM_UP_TOKENS, device))
    reader = _reader(tokenizer, tokens, device)

    def numbers(result: Any) -> dict[str, Any]:
        if isinstance(result, Tensor):
            return {"probability": reader.probability(result).cpu().numpy()}
        probability, shares, means = result
        # The last layer is left out, because transformers gives it only after the final norm.
        layers = {"shares": shares, "means": means[:-1]}
        stacked = {
            name: np.stack([x.cpu().numpy() for x in found]) for name, found in layers.items()
        }
        return {"probability": probability.cpu().numpy(), **stacked}

    return Work(lambda: run(reader), numbers)


def plain(model: str, device: str, tokens: int, tuned: bool = False) -> Work:
    """Logits and nothing else. `tuned` lends it the probe's settings for a CPU."""
    loaded, tokenizer = load(model, device, GRAPH.words)
    loaded.set_attn_implementation("sdpa")
    if tuned:
        reuse_freed_memory()

    def run(reader: Reader) -> Tensor:
        with fast_linear_layers(loaded.device) if tuned else nullcontext():
            return loaded(reader.ids, use_cache=False).logits

    return baseline(run, tokenizer, tokens, loaded.device)


def eager(model: str, device: str, tokens: int) -> Work:
    loaded, tokenizer = load(model, device, GRAPH.words)
    loaded.set_attn_implementation("eager")

    def run(reader: Reader) -> Any:
        out = loaded(reader.ids, use_cache=False, output_attentions=True, output_hidden_states=True)
        masks = reader.type_masks()
        shares = [reader.shares(maps, masks) for maps in out.attentions]
        return reader.probability(out.logits), shares, [reader.means(x) for x in out.hidden_states]

    return baseline(run, tokenizer, tokens, loaded.device)


def transformerlens(model: str, device: str, tokens: int) -> Work:
    from transformer_lens.model_bridge import TransformerBridge  # only in its own environment

    loaded, tokenizer = load(model, device, GRAPH.words)
    loaded.set_attn_implementation("eager")
    where = loaded.device
    bridge = TransformerBridge.boot_transformers(
        model, hf_model=loaded, tokenizer=tokenizer, device=where, dtype=loaded.dtype
    )

    def run(reader: Reader) -> Any:
        masks, shares, means = reader.type_masks(), [], []

        def on_map(maps: Tensor, hook: Any) -> None:
            shares.append(reader.shares(maps, masks))

        def on_states(states: Tensor, hook: Any) -> None:
            means.append(reader.means(states))

        hooks: list[tuple[str, Any]] = [("blocks.0.hook_in", on_states)]
        for block in range(bridge.cfg.n_layers):
            hooks.append((f"blocks.{block}.attn.hook_pattern", on_map))
            hooks.append((f"blocks.{block}.hook_out", on_states))
        logits = bridge.run_with_hooks(reader.ids, fwd_hooks=hooks, use_cache=False)
        return reader.probability(logits), shares, means

    return baseline(run, tokenizer, tokens, where)
