import shlex

import pytest
from snakemake.cli import get_argument_parser, parse_config

from attention_spectra.pipeline.plan.keys import LIBRARY
from attention_spectra.pipeline.plan.run import plan_run

PROJECT = LIBRARY.parents[2]


def page_of(given, targets):
    return plan_run(given, PROJECT, targets).page


def test_the_defaults_need_no_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert page_of({}, []).params.arguments == "all"


@pytest.mark.parametrize(
    "given",
    [
        {"models": [], "outdir": "2024_01", "seed": 3},
        {"graphs": ["it's $é, (1).csv", "ring-5"], "walk": {"words": ["no", "=1+1", 'a"b']}},
        {"walk": {"noise": 1e-5}, "synthetic": {"residual": True}, "pca": {"linear": {"steps": 9}}},
        {"activations": ["states.npz"], "models": ["HuggingFaceTB/SmolLM2-360M"]},
    ],
)
def test_the_command_gives_the_same_report(given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("it's $é, (1).csv", "states.npz"):
        (tmp_path / name).write_text("a,b\n")
    first = page_of(given, ["graph_study"])
    parsed = get_argument_parser().parse_args(shlex.split(first.params.arguments))
    again = page_of(parse_config(parsed.config), parsed.targets)
    assert again.params.config == first.params.config
    assert again.name == first.name
