"""`probe`: measures a language model's states, attention and predictions along walks on a graph."""

import gc
import os
from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from attention_spectra.core.arrays import Ints
from attention_spectra.core.device import is_out_of_memory
from attention_spectra.core.errors import LOGGER, InputError
from attention_spectra.core.prompt import as_prompt
from attention_spectra.core.record import Record
from attention_spectra.core.windows import (
    as_walks,
    as_windows,
    cloud_positions,
    spaced_layers,
)
from attention_spectra.graphs.coverage import context_windows
from attention_spectra.graphs.graph import Graph
from attention_spectra.llm.engine.agreement import TOKENS as CHECKED_TOKENS
from attention_spectra.llm.engine.agreement import check_against_eager
from attention_spectra.llm.engine.anatomy import blocks_of, context_tokens, input_device
from attention_spectra.llm.engine.attention import UnsupportedAttention, limitations
from attention_spectra.llm.engine.batches import Request, measure
from attention_spectra.llm.engine.cpu import fast_linear_layers, reuse_freed_memory
from attention_spectra.llm.models.loaded import checked_model
from attention_spectra.llm.models.loading import load_model, load_tokenizer
from attention_spectra.llm.models.source import resolve_model
from attention_spectra.llm.text.tokenisation import Tokenisation, remark_on, tokenise
from attention_spectra.llm.text.tokens import opening_tokens

# A CPU gains nothing from batching long walks, and a GPU is busy with this many tokens.
CPU_BATCH_TOKENS = 1024
GPU_BATCH_TOKENS = 16384
QUIET_SECONDS = 5


def probe(
    model: Any,
    graph: Graph,
    walk: ArrayLike,
    *,
    tokenizer: Any = None,
    prompt: Mapping[str, Any] | None = None,
    windows: ArrayLike | None = None,
    sample_layers: ArrayLike | None = None,
    sample_positions: ArrayLike | None = None,
    attention: bool = True,
    device: str = "auto",
    dtype: str = "auto",
    memory: float | str = "auto",
    batch_size: int | None = None,
    progress: bool = True,
) -> Record:
    """Run a causal language model once over each walk, and pool what it does into one record.

    Args:
        model: A hub id, `id@revision`, a folder, or a loaded model, which is left as it was found.
            Each may be a PEFT adapter.
        graph: Its words are used as they are. Each must be one token, unless `prompt` has `names`.
        walk: Word indices, or several such lists of one length. They need not follow the edges.
        tokenizer: With a loaded model, its loaded tokenizer. Otherwise another id or folder.
        prompt: How a walk is written: `separator`, `prefix`, `chat`, `bos`, `names` and
            `leading_space`, as in the config. By default, a BOS token and then " apple bird …".
        windows: The (start, stop) positions to average over. By default eight, log-spaced.
        sample_layers: Layers at which single tokens of the first walk are kept; 0 is the embedding.
        sample_positions: Those tokens' positions, which count words and no other tokens.
        attention: Whether to measure the heads and blocks, as in the record's `attention_share`.
            An unsupported measure is None, or NaN for some blocks, and `record.source` says why.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`. A loaded model runs where it is.
        dtype: `auto`, `float32`, `bfloat16` or `float16`. Sums are always in float32.
        memory: The most gigabytes that a named model's weights may take on their device. Beyond
            that, or beyond the free memory, its blocks are streamed, with the same results.
        batch_size: Walks per pass. It is halved whenever memory runs out.
        progress: Whether a run of more than a few seconds shows a bar.

    Returns:
        A record. Among its fields are `.word_means` (layer, window, word, dimension),
        `.attention_share` (block, head, type) and `.neighbour_probability` (walk, position).

    Example:
        >>> graph = load_graph("grid-4x4")
        >>> record = probe("openai-community/gpt2", graph, random_walk(graph, 1000, seed=0))
        >>> record.word_means.shape[1:3], record.neighbour_probability.shape
        ((8, 16), (1, 1000))
    """
    walks = as_walks(walk, len(graph.words))
    length, style = walks.shape[1], as_prompt(prompt)
    if batch_size is not None and (not isinstance(batch_size, int | np.integer) or batch_size < 1):
        raise InputError("batch_size: give a whole number of walks, 1 or more")
    if not (memory == "auto" or (isinstance(memory, int | float) and memory > 0)):
        raise InputError('memory: give a number of gigabytes above 0, or "auto"')

    source = None
    if isinstance(model, str | os.PathLike):
        if not isinstance(tokenizer, str | os.PathLike | None):
            raise InputError("tokenizer: with a model's name, give a hub id or a folder")
        source = resolve_model(os.fspath(model), os.fspath(tokenizer) if tokenizer else None)
        tokenizer, blocks = load_tokenizer(source), source.blocks
        context = source.context + len(opening_tokens(tokenizer))
    else:
        model = checked_model(model, tokenizer, device, dtype)
        context, blocks = context_tokens(model.config), len(blocks_of(model))
    tokenisation = tokenise(tokenizer, graph.words, style)
    remark_on(tokenizer, tokenisation, style)
    if max(len(tokenisation.ids(nodes)) for nodes in walks) > context:
        most = tokenisation.longest_walk(context)
        raise InputError(f"walk: {length} words exceed the model's context: use at most {most}")

    bounds = context_windows(length, graph) if windows is None else as_windows(windows, length)
    layers = spaced_layers(blocks) if sample_layers is None else sample_layers
    positions = cloud_positions(bounds) if sample_positions is None else sample_positions
    request = Request(
        graph=graph,
        walks=walks,
        tokenisation=tokenisation,
        windows=bounds,
        sample_layers=_as_indices("sample_layers", layers, blocks + 1),
        sample_positions=_as_indices("sample_positions", positions, length),
        attention=attention,
        inspect=attention,
    )
    if source is not None:
        model = load_model(source, device, dtype, None if isinstance(memory, str) else memory)
    return run_request(model, request, check_model(model, request), batch_size, progress)


def _as_indices(name: str, values: ArrayLike, count: int) -> Ints:
    indices = np.atleast_1d(np.asarray(values))
    whole = indices.ndim == 1 and np.issubdtype(indices.dtype, np.integer)
    if indices.size and not (whole and indices.min() >= 0 and indices.max() < count):
        raise InputError(f"{name}: give whole numbers from 0 to {count - 1}")
    return indices.astype(np.int64).ravel()


def check_model(model: Any, request: Request) -> dict[str, str]:
    """Refuse a model that cannot be measured, and return its `limitations`.

    For an untested family this takes five short passes, each of which reads all the weights.
    """
    tokenisation = request.tokenisation
    _check_token_ids(model, tokenisation)
    tokens, listing = len(tokenisation.ids(request.walks[0])), np.arange(len(tokenisation.words))
    ids = tokenisation.ids(listing)[: min(tokens + 1, CHECKED_TOKENS)]  # at least two
    check_against_eager(model, torch.tensor([ids], device=input_device(model)))
    return dict(limitations(model))


def _check_token_ids(model: Any, tokenisation: Tokenisation) -> None:
    highest_id = max(chain(*tokenisation.starts, *tokenisation.steps))
    if highest_id >= len(model.get_input_embeddings().weight):
        raise InputError(
            "tokenizer: it has tokens that the model lacks: give the model's own, or if you have "
            "added tokens, call the model's resize_token_embeddings"
        )


# Not inference mode: tensors that a model caches under it could not be trained on afterwards.
@torch.no_grad()
def run_request(
    model: Any,
    request: Request,
    known_limitations: Mapping[str, str],
    batch_size: int | None,
    progress: bool,
) -> Record:
    """Measure a loaded model. The batch is halved whenever memory runs out.

    `known_limitations` is what `check_model` returned: what cannot be measured of this model.
    """
    device, tokenisation = input_device(model), request.tokenisation
    count, length = request.walks.shape
    tokens = len(tokenisation.ids(request.walks[0]))
    _check_token_ids(model, tokenisation)  # `check_model` may have seen other words
    limitations(model).clear()  # what an earlier pass noted is true only of that pass
    limitations(model).update(known_limitations)

    if device.type == "cpu":
        reuse_freed_memory()
    budget = CPU_BATCH_TOKENS if device.type == "cpu" else GPU_BATCH_TOKENS
    size = min(int(batch_size or max(1, budget // tokens)), count)
    if not tokenisation.is_even:  # the walks of a batch must have their words at the same tokens
        size = 1
    bar = tqdm(
        desc=f"probing {count} × {length} words",
        total=count * (len(blocks_of(model)) + 1),
        bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
        disable=not progress,
        delay=QUIET_SECONDS,
        mininterval=QUIET_SECONDS,
    )
    with bar, fast_linear_layers(device):
        while True:
            try:
                return measure(model, request, size, bar.update)
            except UnsupportedAttention as unsupported:
                # Some attention changes its kind on a longer text.
                if request.substituted or "no_attention" in limitations(model):
                    raise
                limitations(model).clear()
                limitations(model)["no_attention"] = unsupported.reason
                bar.n = 0
                continue
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
            # Out here the error is gone, and with it the tensors that its traceback held.
            gc.collect()
            torch.cuda.empty_cache()
            if size == 1:
                raise InputError(
                    f"walk: one walk of {length} words does not fit in the memory of {device}: "
                    "shorten it, or use a smaller model or more GPUs"
                )
            size //= 2
            LOGGER.info("out of memory: starting again with %d walks at a time", size)
            bar.n = 0
