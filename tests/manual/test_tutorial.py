"""Follows the tutorial. Tiny random models stand in for those of the hub, under their names."""

import os
import re
import subprocess
import sys

import pytest
from study import CHECKOUT
from tiny_models import save_tiny_model

from attention_spectra import load_run
from attention_spectra.graphs.nouns import NOUNS

TUTORIAL = (CHECKOUT / "docs" / "tutorial.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", TUTORIAL, re.DOTALL)
GPT2_HEADS = {"num_hidden_layers": 8, "num_attention_heads": 12, "hidden_size": 48}


def save_command(file, command):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    file.chmod(0o755)


@pytest.mark.workflow
def test_every_command_runs_and_gives_what_the_text_says(tmp_path):
    save_command(tmp_path / "run", f"'{sys.executable}' -m attention_spectra.cli")
    save_command(tmp_path / ".venv" / "bin" / "python", f"'{sys.executable}'")
    save_tiny_model(tmp_path / "HuggingFaceTB/SmolLM2-135M", NOUNS[:32], context=1024)
    save_tiny_model(tmp_path / "openai-community/gpt2", NOUNS[:32], context=1024, **GPT2_HEADS)

    outputs = []
    for language, text in BLOCKS:
        if language == "sh":
            offline = os.environ | {"HF_HUB_OFFLINE": "1"}
            done = subprocess.run(
                ["sh", "-ec", text], cwd=tmp_path, env=offline, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stdout + done.stderr
            outputs.append(done.stdout + done.stderr)
        else:  # a file to save, whose first line is a comment with its name
            name = text.splitlines()[0].removeprefix("# ")
            (tmp_path / name).write_text(text, encoding="utf-8")

    _, second_model, own_graph, intervention, own_question = outputs
    assert "probe gpt2" in second_model and "probe SmolLM2" not in second_model
    assert "Read house.csv: 11 nodes, 14 undirected edges" in own_graph
    assert re.search(r"induction .*\n.* others ", intervention)
    assert "probe gpt2" not in own_question
    assert "accuracy-rises" in set(load_run(tmp_path / "results-house").claims["claim"])
    named_paths = re.findall(r"`(results[\w/.-]+)`", TUTORIAL)
    assert named_paths and all((tmp_path / path).exists() for path in named_paths)
