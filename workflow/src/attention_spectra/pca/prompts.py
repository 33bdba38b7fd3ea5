"""Sampled prompts, (run, prompt, L, d), in single precision on one device.

They are stored with the L axis last and returned as a transposed view: with few dimensions, the
products that follow run faster along the long axis.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from attention_spectra.core.arrays import Floats

NUMBERS_AT_ONCE = 2**21


def seeded(seed: int, device: torch.device) -> torch.Generator:
    return torch.Generator(device).manual_seed(seed)


def single(array: Floats, device: torch.device) -> Tensor:
    return torch.tensor(array.copy(), dtype=torch.float32, device=device)


def normal(generator: torch.Generator, *shape: int) -> Tensor:
    return torch.randn(shape, generator=generator, device=generator.device)


def in_blocks(count: int, numbers_each: int) -> Iterator[slice]:
    """Split `count` prompts so that memory does not grow with them."""
    size = max(NUMBERS_AT_ONCE // numbers_each, 1)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def gaussian_prompts(root: Tensor, prompts: int, length: int, generator: torch.Generator) -> Tensor:
    """Tokens from N(0, root rootᵀ), where `root` is (run, d, d)."""
    runs, dimension, _ = root.shape
    return (root[:, None] @ normal(generator, runs, prompts, dimension, length)).mT


def wishart_prompts(
    root: Tensor,
    degrees: int,
    covariances: int,
    prompts: int,
    length: int,
    generator: torch.Generator,
) -> Tensor:
    """`prompts` prompts from each of `covariances` draws of Σ ~ Wishart(root rootᵀ, degrees)."""
    runs, dimension, _ = root.shape
    factor = root[:, None] @ normal(generator, runs, covariances, dimension, degrees)  # Σ = FFᵀ
    tokens = factor[:, :, None] @ normal(generator, runs, covariances, prompts, degrees, length)
    return tokens.flatten(1, 2).mT


def table_prompts(
    rows: Tensor, runs: int, prompts: int, length: int, generator: torch.Generator
) -> Tensor:
    """Tokens drawn with replacement from the rows of a table."""
    count = runs * prompts * length
    drawn = torch.randint(len(rows), (count,), generator=generator, device=rows.device)
    return rows.index_select(0, drawn).view(runs, prompts, length, -1)
