"""Check that a GPU gives the CPU's numbers, and time it. Needs no Snakemake or network."""

import argparse
import json
import platform
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForCausalLM
from transformers.utils import logging

from attention_spectra import InputError, probe, random_walk
from attention_spectra.core.device import choose_device, device_name
from attention_spectra.core.errors import first_line
from attention_spectra.core.hardware import listed_gpus
from attention_spectra.llm.models.placement import choose_dtype
from attention_spectra.llm.models.source import resolve_model
from benchmarks.harness import BenchmarkError, Side, run_side
from benchmarks.models import SHAPES, word_tokenizer
from benchmarks.probes import GRAPH
from benchmarks.streaming import least_memory

# Llama uses the fused attention kernel, and Gemma-2 the blocked one. Granite is not among the
# tested families, so its attention is first compared with transformers' eager attention.
FAMILIES = ("llama", "gemma2", "granite")
SMALL_MODEL = {
    "hidden_size": 256,
    "intermediate_size": 256,
    "num_attention_heads": 2,
    "head_dim": 128,
    "num_key_value_heads": 1,
    "num_hidden_layers": 2,
    "vocab_size": 64,
    "sliding_window": 200,
    "initializer_range": 0.04,
}
MEASURES = ("word_means", "attention_share", "attention_null", "neighbour_probability")
TOLERANCES = {"float32": 1e-3, "bfloat16": 0.05, "float16": 0.05}
FULL_SIZE_TOLERANCE = 0.1  # rounding errors in bfloat16 grow with the model's depth
BASELINES = ("plain", "eager")
# How PyTorch and `probe` say that memory ran out. Another process raised it, so only text is left.
OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "does not fit in the memory")

Row = dict[str, Any]  # one result in the JSON report


def relative_error(actual: Any, expected: Any) -> float:
    """The norm of the difference over that of `expected`, where `expected` is finite."""
    finite = np.isfinite(expected)
    return float(np.linalg.norm((actual - expected)[finite]) / np.linalg.norm(expected[finite]))


def auto_dtypes(device: str) -> list[str]:
    """The precisions that `dtype: auto` may choose on this device."""
    dtypes = [choose_dtype("auto", choose_device(device), stored) for stored in TOLERANCES]
    return list(dict.fromkeys(str(dtype).removeprefix("torch.") for dtype in dtypes))


def agreement(device: str) -> Iterator[Row]:
    """Compare small random models on the device and on the CPU, loaded as a run loads them."""
    walks = [random_walk(GRAPH, 600, seed) for seed in range(2)]
    dtypes = auto_dtypes(device)
    for family in FAMILIES:
        torch.manual_seed(0)
        config = AutoConfig.for_model(family, **SMALL_MODEL)
        with tempfile.TemporaryDirectory() as folder:
            AutoModelForCausalLM.from_config(config).bfloat16().save_pretrained(folder)
            word_tokenizer(GRAPH.words).save_pretrained(folder)
            expected = probe(folder, GRAPH, walks, device="cpu", progress=False)
            cases: list[Row] = [{"dtype": dtype} for dtype in dtypes]
            if family == FAMILIES[0]:  # with too little memory to be held whole
                cases.append({"dtype": "float32", "memory": least_memory(resolve_model(folder))})
            for settings in cases:
                dtype = settings["dtype"]
                case = {"family": family, **settings, "tolerance": TOLERANCES[dtype]}
                try:
                    actual = probe(folder, GRAPH, walks, device=device, progress=False, **settings)
                except Exception as error:  # any failure belongs in the report
                    yield {**case, "agrees": False, "failure": first_line(error)}
                    continue
                errors = [
                    relative_error(getattr(actual, name), getattr(expected, name))
                    for name in MEASURES
                ]
                worst = float(np.max(errors))
                yield {**case, "agrees": worst <= TOLERANCES[dtype], "error": worst}


def costs(device: str, model: str, tokens: int) -> Iterator[Row]:
    """Time our forward pass and each baseline at full size, and compare their predictions.

    Each runs in a process of its own, so that one which runs out of memory spoils no other.
    """
    arguments = {"model": model, "device": device, "tokens": tokens}
    repeat_seconds = 5 if tokens > 1000 else 0
    ours = None
    for name in ("ours", *BASELINES):
        try:
            result = run_side(Side(f"benchmarks.probes:{name}", arguments, repeat_seconds))
        except BenchmarkError as error:
            out_of_memory = any(phrase in str(error) for phrase in OUT_OF_MEMORY)
            yield {"pass": name, "failure": str(error), "out_of_memory": out_of_memory}
            continue
        row: Row = {"pass": name}
        for cost in ("seconds", "peak_mb"):
            row[cost] = float(result[f"cost_{cost}"])
            if ours is not None:
                row[f"{cost}_over_ours"] = row[cost] / float(ours[f"cost_{cost}"])
        if name == "ours":
            ours = result
        elif ours is not None:
            row["error"] = relative_error(ours["probability"], result["probability"])
            row["agrees"] = row["error"] <= FULL_SIZE_TOLERANCE
        yield row


def has_passed(rows: list[Row]) -> bool:
    """A check passes if all comparisons agree, and nothing failed except for lack of memory."""
    all_agree = all(row["agrees"] for row in rows if "agrees" in row)
    return all_agree and all(row.get("out_of_memory") for row in rows if "failure" in row)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run check-card", description=__doc__)
    add = parser.add_argument
    add("--device", default="cuda:0", help="cuda:N, mps, or cpu to try the check itself")
    add("--model", default="random-llama-3.1-8b", choices=SHAPES, help="the shape that is timed")
    add("--tokens", type=int, default=2560, help="the length that is timed")
    add("--out", type=Path, default=Path("card-check.json"), help="default: %(default)s")
    return parser.parse_args()


def main() -> None:
    logging.disable_progress_bar()
    options, started = parse_arguments(), time.perf_counter()
    report: dict[str, Any] = {
        "asked": {"device": options.device, "model": options.model, "tokens": options.tokens},
        "cards": listed_gpus(),
        "platform": platform.platform(),
        "versions": {
            "torch": version("torch"),
            "transformers": version("transformers"),
            "python": platform.python_version(),
            "cuda": torch.version.cuda,
        },
        "agreement": [],
        "costs": [],
        "passed": False,
    }
    try:
        report["device"] = device_name(choose_device(options.device))
        steps = {
            "agreement": agreement(options.device),
            "costs": costs(options.device, options.model, options.tokens),
        }
        for name, rows in steps.items():
            for row in rows:
                report[name].append(row)
                print(name, json.dumps(row), flush=True)
        report["passed"] = has_passed([*report["agreement"], *report["costs"]])
    except InputError as error:
        report["failure"] = str(error)
        print(f"error: {error}", file=sys.stderr)
    finally:
        report["minutes"] = round((time.perf_counter() - started) / 60, 1)
        options.out.parent.mkdir(parents=True, exist_ok=True)
        options.out.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")

    if not report["passed"]:
        verdict = "FAILED"
    elif any("agrees" in row for row in report["costs"]):
        verdict = "Passed"
    else:
        verdict = f"Passed on the small models; there is too little memory for {options.model}"
    print(f"{verdict}. Please send us {options.out}.")
    sys.exit(0 if report["passed"] else 1)


if __name__ == "__main__":
    main()
