import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from benchmarks import probes, sgd, streaming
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


SIDES = """
import __main__
from benchmarks.harness import Work

def side(name, log, seconds, dies_at=None):
    seconds = iter(enumerate(seconds))
    def timed(work):
        turn, taken = next(seconds)
        if turn == dies_at:
            raise SystemExit("no more room")
        print("chatter", flush=True)
        with open(log, "a") as file:
            file.write(name)
        return taken, None
    __main__.timed = timed
    return Work(None, lambda _: {"x": [1.0]})
"""


@pytest.fixture
def scripted(tmp_path, monkeypatch):
    """Sides whose clocks read as told, and that note each turn in `turns`."""
    (tmp_path / "scripted.py").write_text(SIDES)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    given = {"log": str(tmp_path / "turns")}
    return lambda name, **more: Side("scripted:side", given | {"name": name} | more, patience=10)


@pytest.mark.parametrize(
    ("in_turns", "order", "medians"), [(True, "ababab", (2, 4)), (False, "aaaabbb", (2.5, 4))]
)
def test_sides_take_turns_and_give_their_median(scripted, tmp_path, in_turns, order, medians):
    sides = scripted("a", seconds=[3, 1, 2, 9]), scripted("b", seconds=[4, 3, 8])
    (row,) = measure([Benchmark("pair", "b", *sides, ("seconds",), in_turns=in_turns)])
    assert (tmp_path / "turns").read_text() == order
    assert row[3:5] == medians


@pytest.mark.parametrize("turn", [0, 1])
def test_a_side_that_dies_is_reported_with_its_last_words(scripted, turn):
    sides = scripted("a", seconds=[1] * 9), scripted("b", seconds=[1] * 9, dies_at=turn)
    with pytest.raises(BenchmarkError, match=r"status 1 \(no more room\)"):
        list(measure([Benchmark("pair", "b", *sides)]))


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


@pytest.mark.slow
def test_the_streamed_sides_agree_on_a_random_model(tmp_path):
    streaming.write_random_model("random-tiny", tmp_path)
    sides = [streaming.ours(str(tmp_path), 80, streamed) for streamed in (True, False)]
    with torch.no_grad():  # `stock` turns gradients off, and this turns them on again
        sides.append(streaming.stock(str(tmp_path), 80))
        streamed, whole, stock = (work.numbers(work.run())["probability"] for work in sides)
    np.testing.assert_array_equal(streamed, whole)
    np.testing.assert_allclose(streamed, stock, atol=1e-5)
