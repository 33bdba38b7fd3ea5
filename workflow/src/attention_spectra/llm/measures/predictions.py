"""Scores a model's prediction of the next word, and explains an output that is not finite."""

from typing import Any

import torch
from torch import Tensor

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.llm.engine.cpu import softmax_in_place
from attention_spectra.llm.engine.forward import logit_rows


def predict(
    model: Any, ids: Tensor, decoded: Any, word_tokens: Tensor, adjacent: Tensor, nodes: Tensor
) -> tuple[Floats, Ints]:
    """For each token, return the probability of a neighbour next, and the likeliest next node.

    `word_tokens` has each word's first token, `adjacent` (node, node) the credit for predicting it
    after a node, and `nodes` each token's node. The likeliest node is −1 if another token wins.
    """
    # Filled in place: small results left between freed logits would keep the heap from shrinking.
    probability = torch.empty(ids.numel(), dtype=torch.float32, device=ids.device)
    prediction = torch.empty_like(ids.flatten())
    done = 0
    for logits in logit_rows(model, ids, decoded):
        tokens, rows = word_tokens.to(logits.device), slice(done, done + len(logits))
        done = rows.stop
        logits = logits.float()
        best, node = logits[:, tokens].max(-1)
        prediction[rows] = torch.where(best >= logits.amax(-1), node, -1)
        neighbours = adjacent[nodes.flatten()[rows]].to(logits.device)
        probability[rows] = (softmax_in_place(logits)[:, tokens] * neighbours).sum(-1)
        del logits
    return probability.view(ids.shape).cpu().numpy(), prediction.view(ids.shape).cpu().numpy()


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
