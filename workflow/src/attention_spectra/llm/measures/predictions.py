"""Scores a model's prediction of the next word, and explains an output that is not finite."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.llm.engine.cpu import softmax_in_place
from attention_spectra.llm.engine.forward import logit_rows


class Predictions(NamedTuple):
    """What the model expects after each token. The arrays begin with the axes (walk, token)."""

    neighbour_probability: Floats
    likeliest: Ints  # the likeliest next node, or −1 if another token wins
    log_probabilities: Floats | None  # of each word, in half precision


def predict(
    model: Any,
    ids: Tensor,
    decoded: Any,
    word_tokens: Tensor,
    adjacent: Tensor,
    nodes: Tensor,
    keep_log_probabilities: bool,
) -> Predictions:
    """Score the model's next token after each of `ids`.

    `word_tokens` has each word's first token, `adjacent` (node, node) says which may follow which,
    and `nodes` has each token's node. Words with the same first token share its probability.
    """
    sharing = (word_tokens == word_tokens[:, None]).sum(0)
    credit = adjacent / sharing
    # Filled in place: small results left between freed logits would keep the heap from shrinking.
    probability = torch.empty(ids.numel(), dtype=torch.float32, device=ids.device)
    likeliest = torch.empty_like(ids.flatten())
    kept_rows = ids.numel() if keep_log_probabilities else 0
    logs = torch.empty(kept_rows, len(word_tokens), dtype=torch.float16, device=ids.device)
    done = 0
    for logits in logit_rows(model, ids, decoded):
        tokens, rows = word_tokens.to(logits.device), slice(done, done + len(logits))
        done = rows.stop
        logits = logits.float()
        of_words, highest = logits[:, tokens], logits.amax(-1)
        best, node = of_words.max(-1)
        likeliest[rows] = torch.where(best >= highest, node, -1)
        probabilities = softmax_in_place(logits)
        neighbours = credit[nodes.flatten()[rows]].to(logits.device)
        probability[rows] = (probabilities[:, tokens] * neighbours).sum(-1)
        if keep_log_probabilities:
            # A word's probability may underflow, but that of the likeliest token cannot.
            log_total = highest - probabilities.amax(-1).log()
            logs[rows] = of_words - log_total[:, None] - sharing.to(logits.device).log()
        del logits, probabilities
    return Predictions(
        probability.view(ids.shape).cpu().numpy(),
        likeliest.view(ids.shape).cpu().numpy(),
        logs.unflatten(0, ids.shape).cpu().numpy() if keep_log_probabilities else None,
    )


def why_not_finite(model: Any) -> str:
    """The message for a model whose output holds NaN or infinity."""
    is_float16 = model.dtype == torch.float16  # into which a sound weight may overflow
    for name, weight in model.named_parameters():
        if not weight.is_meta and (weight.isnan() if is_float16 else ~weight.isfinite()).any():
            return (
                f"model: its weights `{name}` hold NaN or infinity: give a checkpoint from before "
                "its training diverged"
            )
    if is_float16:
        return f"dtype: the model's output in {model.dtype} is not finite: use bfloat16 or float32"
    # bfloat16 has the range of float32, so another precision would overflow as well.
    return "model: its states overflow although its weights are finite: check the checkpoint"
