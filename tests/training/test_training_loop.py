from dataclasses import replace

import pytest
import torch

from attention_spectra.training.loop import train
from attention_spectra.training.recipe import Recipe

RECIPE = Recipe(loops=0, seed=3, family="random", steps=4, blocks=1, width=16, heads=2)


@pytest.mark.slow
def test_a_seed_gives_the_same_weights_and_the_same_start_in_every_setting(tmp_path):
    recipes = {"a": RECIPE, "b": RECIPE, "loops": replace(RECIPE, loops=1)}
    for name, recipe in (recipes | {"seed": replace(RECIPE, seed=4)}).items():
        train(recipe, torch.device("cpu"), tmp_path / name)

    def weights(name, step):
        return (tmp_path / name / f"checkpoint-{step}" / "model.safetensors").read_bytes()

    assert weights("a", 4) == weights("b", 4) != weights("a", 0)
    assert weights("a", 0) == weights("loops", 0) != weights("seed", 0)
    assert weights("a", 4) != weights("loops", 4)
