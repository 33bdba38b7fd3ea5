"""Runs the example in each public docstring. Tiny random models stand in for those of the hub."""

import pytest
from docstring_examples import PUBLIC, run_example
from tiny_models import save_tiny_model

from attention_spectra.graphs.nouns import NOUNS


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(PUBLIC) - {"load_run"}))
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for hub_id in ("openai-community/gpt2", "EleutherAI/pythia-160m"):
        save_tiny_model(tmp_path / hub_id, NOUNS[:32], context=1024, seed=len(hub_id))
    run_example(name)
