"""Trains one small Llama on walks, and saves its checkpoints as ordinary model folders."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from torch import Tensor
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.training.data import NODES, walks_on_new_graphs
from attention_spectra.training.recipe import LENGTH, Recipe, checkpoint_steps

BOS = NODES  # the token after the words'
TOKENS_PER_STEP = 1024
STEPS_DRAWN_AT_ONCE = 50
WARM_UP_STEPS = 20


def train(recipe: Recipe, device: torch.device, folder: Path) -> None:
    """Write `checkpoint-<step>` into `folder`, from the untrained model to the last."""
    torch.manual_seed(recipe.seed)
    model, tokenizer = _untrained_model(recipe).to(device), _tokenizer()
    optimisers = _optimisers(model)

    def rate(step: int) -> float:
        """It rises briefly, stays level, and falls to nothing over the second half."""
        return min((step + 1) / WARM_UP_STEPS, 1, 2 * (1 - step / recipe.steps))

    def save(step: int) -> None:
        model.save_pretrained(folder / f"checkpoint-{step}")
        tokenizer.save_pretrained(folder / f"checkpoint-{step}")

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, rate) for optimiser in optimisers]
    saved_steps = checkpoint_steps(recipe.steps)
    for step, walks in enumerate(_batches(recipe)):
        if step in saved_steps:
            save(step)
        model.zero_grad()
        _loss(model, walks.to(device)).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
    save(recipe.steps)


def _untrained_model(recipe: Recipe) -> Any:
    """Tied embeddings and large first weights let so small a model leave the loss's plateau."""
    settings: dict[str, Any] = {
        "vocab_size": NODES + 2,
        "hidden_size": recipe.width,
        "intermediate_size": recipe.width,
        "num_hidden_layers": recipe.blocks,
        "num_attention_heads": recipe.heads,
        "attention_bias": True,
        "tie_word_embeddings": True,
        "initializer_range": 0.2,
        "max_position_embeddings": LENGTH + 1,  # it predicts badly on longer walks than it has seen
        "bos_token_id": BOS,
        "eos_token_id": None,
        "use_cache": False,
    }
    return LlamaForCausalLM(LlamaConfig(**settings))


def _tokenizer() -> Any:
    vocabulary = {word: index for index, word in enumerate([*NOUNS[:NODES], "<s>", "<unk>"])}
    core = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return PreTrainedTokenizerFast(tokenizer_object=core, bos_token="<s>", unk_token="<unk>")


def _optimisers(model: Any) -> list[torch.optim.Optimizer]:
    """Muon for the blocks' matrices, and Adam for the embeddings, norms and biases."""
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for name, weight in model.named_parameters():
        is_matrix = weight.ndim == 2 and ".layers." in name
        (matrices if is_matrix else others).append(weight)
    return [
        torch.optim.Muon(matrices, lr=0.03, momentum=0.9, weight_decay=0.05),
        torch.optim.Adam(others, lr=0.01, betas=(0.9, 0.98), fused=True),
    ]


def _batches(recipe: Recipe) -> Iterator[Tensor]:
    """Each step's walks. They have half the full length until the last third of the steps."""
    rng, long_steps = np.random.default_rng(recipe.seed), recipe.steps // 3
    for steps, length in ((recipe.steps - long_steps, LENGTH // 2), (long_steps, LENGTH)):
        per_step = TOKENS_PER_STEP // length
        for start in range(0, steps, STEPS_DRAWN_AT_ONCE):
            count = per_step * min(STEPS_DRAWN_AT_ONCE, steps - start)
            walks = walks_on_new_graphs(rng, count, length, recipe.family, recipe.loops)
            yield from torch.from_numpy(walks).split(per_step)


def _loss(model: Any, walks: Tensor) -> Tensor:
    """The cross-entropy of every word but the first, which nothing predicts."""
    ids = torch.nn.functional.pad(walks[:, :-1], (1, 0), value=BOS)
    logits = model(ids).logits[:, 1:]
    return torch.nn.functional.cross_entropy(logits.flatten(0, 1), walks[:, 1:].flatten())
