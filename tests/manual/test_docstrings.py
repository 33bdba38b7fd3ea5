"""Runs the example in each public docstring. Tiny random models stand in for those of the hub."""

import doctest

import pytest
from tiny_models import save_tiny_model

import attention_spectra
from attention_spectra.graphs.nouns import NOUNS

PUBLIC = {name: getattr(attention_spectra, name) for name in attention_spectra.__all__}


def run_example(name):
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, dict(PUBLIC), name, "", 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(PUBLIC) - {"load_run"}))
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for hub_id in ("openai-community/gpt2", "EleutherAI/pythia-160m"):
        save_tiny_model(tmp_path / hub_id, NOUNS[:32], context=1024, seed=len(hub_id))
    run_example(name)
