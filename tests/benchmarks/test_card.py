import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from benchmarks import card
from benchmarks.harness import BenchmarkError
from pretend import pretend_gpus

pytestmark = pytest.mark.slow


def checked(monkeypatch, tmp_path, device, ours=1.0, failures=None):
    """The passes' own processes are the harness's business, so these have fixed costs."""

    def run_side(side):
        name = side.function.partition(":")[2]
        if failure := (failures or {"eager": "out of memory"}).get(name):
            raise BenchmarkError(failure)
        cost = {"ours": 2.0, "plain": 3.0}[name]
        return {
            "cost_seconds": cost,
            "cost_peak_mb": 100 * cost,
            "probability": np.full(3, ours if name == "ours" else 1),
        }

    monkeypatch.setattr(card, "run_side", run_side)
    monkeypatch.setattr(sys, "argv", ["", f"--device={device}", f"--out={tmp_path / 'out.json'}"])
    with pytest.raises(SystemExit) as left:
        card.main()
    report = json.loads((tmp_path / "out.json").read_text())
    assert report["passed"] == (not left.value.code)
    return report


def test_a_sound_device_passes_even_if_the_eager_pass_does_not_fit(monkeypatch, tmp_path):
    monkeypatch.setattr(card, "choose_dtype", lambda _setting, _device, stored: stored)
    report = checked(monkeypatch, tmp_path, "cpu")
    assert report["passed"]
    whole = [row["dtype"] for row in report["agreement"] if "memory" not in row]
    assert whole == ["float32", "bfloat16", "float16"] * 3 and len(report["agreement"]) == 10
    _, plain, eager = report["costs"]
    assert (plain["seconds_over_ours"], eager["failure"]) == (1.5, "out of memory")


def test_a_device_that_miscounts_attention_fails(monkeypatch, tmp_path):
    def faulty(*arguments, stock=card.probe, **options):
        record = stock(*arguments, **options)
        wrong = 1.01 if "dtype" in options else 1
        return replace(record, attention_share=wrong * record.attention_share)

    monkeypatch.setattr(card, "probe", faulty)
    monkeypatch.setattr(card, "FAMILIES", ["llama"])
    assert not checked(monkeypatch, tmp_path, "cpu")["passed"]


@pytest.mark.parametrize("ours", [1.5, np.nan])
def test_a_pass_that_is_wrong_only_at_full_size_fails(monkeypatch, tmp_path, ours):
    monkeypatch.setattr(card, "FAMILIES", [])
    assert not checked(monkeypatch, tmp_path, "cpu", ours)["passed"]


@pytest.mark.parametrize(
    ("failure", "passes"),
    [
        ("torch.OutOfMemoryError: CUDA out of memory", True),
        ("walk: one walk of 2559 words does not fit in the memory of cuda:0", True),
        ("CUDA error: an illegal memory access was encountered", False),
    ],
)
def test_too_little_memory_is_no_failure(monkeypatch, tmp_path, capsys, failure, passes):
    monkeypatch.setattr(card, "FAMILIES", ["llama"])
    failures = dict.fromkeys(["ours", "plain", "eager"], failure)
    assert checked(monkeypatch, tmp_path, "cpu", failures=failures)["passed"] == passes
    assert ("too little memory for random-llama-3.1-8b" in capsys.readouterr().out) == passes


def test_a_gpu_that_cannot_start_still_leaves_a_file_that_says_why(monkeypatch, tmp_path):
    pretend_gpus(monkeypatch, starts=False)
    assert "too old" in checked(monkeypatch, tmp_path, "cuda:0")["failure"]
