import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from benchmarks import probes, sgd
from benchmarks.harness import PROJECT, Benchmark, BenchmarkError, Side, check_agreement, measure
from benchmarks.models import SHAPES
from transformers import AutoModelForCausalLM, LlamaConfig

NOWHERE = Side("unused")
PAIR = Benchmark("pair", "baseline", NOWHERE, NOWHERE)


def numbers(work):
    return work.numbers(work.run())


def test_the_command_writes_one_row_per_benchmark_and_measure(tmp_path):
    out = tmp_path / "new" / "benchmarks.tsv"
    command = [sys.executable, "-m", "benchmarks", "synthetic-vs-dense", "--quick", "--out", out]
    subprocess.run(command, cwd=PROJECT, check=True)
    header, *rows = csv.reader(Path(out).read_text().splitlines(), delimiter="\t")
    assert header == ["benchmark", "baseline", "measure", "ours", "theirs", "ratio"]
    assert [(row[0], row[2]) for row in rows] == [
        ("synthetic-vs-dense", "seconds"),
        ("synthetic-vs-dense", "peak_mb"),
    ]
    for *_, ours, theirs, ratio in rows:
        assert float(ratio) == pytest.approx(float(theirs) / float(ours), rel=1e-4)


def test_sides_that_disagree_give_no_row():
    ours = Side("benchmarks.synthetic:ours", {"tokens": 300, "compared_tokens": 250})
    theirs = Side("benchmarks.synthetic:dense", {"tokens": 300})
    with pytest.raises(BenchmarkError, match="disagree on states"):
        next(measure([Benchmark("shifted", "dense", ours, theirs)]))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([1.0, np.nan], [1.0, 2.0]),
        ([1.0, 2.0], [1.0, np.nan]),
        ([np.nan], [np.nan]),
        ([1.0], [1.0, 1.0]),
        (["holds"], ["fails"]),
    ],
)
def test_missing_values_other_shapes_and_other_words_are_disagreements(ours, theirs):
    with pytest.raises(BenchmarkError, match="disagree"):
        check_agreement(PAIR, {"x": np.array(ours)}, {"x": np.array(theirs)})


@pytest.mark.parametrize("baseline", [probes.plain, probes.eager])
def test_probe_baselines_agree_on_a_random_model(baseline):
    with torch.no_grad():  # a baseline switches gradients off for its whole process
        ours, theirs = (
            numbers(side("random-tiny", "cpu", 200)) for side in (probes.ours, baseline)
        )
    check_agreement(PAIR, ours, theirs)


def test_sgd_takes_the_same_path_as_autograd():
    check_agreement(PAIR, *(numbers(sgd.training("cpu", 3, full)) for full in (False, True)))


def test_the_random_llama_has_the_real_ones_parameter_count():
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(LlamaConfig(**SHAPES["random-llama-3.1-8b"]))
    assert model.num_parameters() == 8_030_261_248
