"""Check a GPU: does it give the CPU's numbers, and how fast? Needs no Snakemake or network."""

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
from attention_spectra.core.hardware import listed_cards
from attention_spectra.llm.models.loading import choose_dtype
from benchmarks.harness import BenchmarkError, Side, run_side
from benchmarks.models import SHAPES, word_tokenizer
from benchmarks.probes import GRAPH

# Llama takes the fused kernel, Gemma-2 the blocked one, and Granite the check of other families.
FAMILIES = ("llama", "gemma2", "granite")
SMALL = {"hidden_size": 256, "intermediate_size": 256, "num_attention_heads": 2, "head_dim": 128}
SMALL |= {"num_key_value_heads": 1, "num_hidden_layers": 2, "vocab_size": 64, "sliding_window": 200}
MEASURES = ("word_means", "attention_share", "attention_null", "neighbour_probability")
TOLERANCES = {"float32": 1e-3, "bfloat16": 0.05}
DEEP_TOLERANCE = 0.1  # two passes in bfloat16 that round differently drift apart with depth
BASELINES = ("plain", "eager")


def relative_error(found: Any, expected: Any) -> float:
    known = np.isfinite(expected)
    return float(np.linalg.norm((found - expected)[known]) / np.linalg.norm(expected[known]))


def agreement(device: str) -> Iterator[dict[str, Any]]:
    """Small models, stored in bfloat16 and loaded as a run loads them, against the CPU."""
    walks = [random_walk(GRAPH, 600, seed) for seed in range(2)]
    usual = str(choose_dtype("auto", choose_device(device))).removeprefix("torch.")
    for family in FAMILIES:
        torch.manual_seed(0)
        config = AutoConfig.for_model(family, **SMALL, initializer_range=0.04)
        with tempfile.TemporaryDirectory() as folder:
            AutoModelForCausalLM.from_config(config).bfloat16().save_pretrained(folder)
            word_tokenizer(GRAPH.words).save_pretrained(folder)
            expected = probe(folder, GRAPH, walks, device="cpu", progress=False)
            for dtype in dict.fromkeys(["float32", usual]):
                case = {"family": family, "dtype": dtype, "tolerance": TOLERANCES[dtype]}
                try:
                    found = probe(folder, GRAPH, walks, device=device, dtype=dtype, progress=False)
                except Exception as error:  # whatever it is, it belongs in the file
                    yield {**case, "agrees": False, "failure": first_line(error)}
                    continue
                errors = [relative_error(getattr(found, m), getattr(expected, m)) for m in MEASURES]
                worst = float(np.max(errors))
                yield {**case, "agrees": worst <= TOLERANCES[dtype], "error": worst}


def costs(device: str, model: str, tokens: int) -> Iterator[dict[str, Any]]:
    """A pass in a process of its own, so that one which outgrows the card spoils no other."""
    ours: dict[str, Any] = {}
    for name in ("ours", *BASELINES):
        arguments = {"model": model, "device": device, "tokens": tokens}
        try:
            side = run_side(Side(f"benchmarks.probes:{name}", arguments, 5 * (tokens > 1000)))
        except BenchmarkError as error:
            yield {"pass": name, "failure": str(error)}
            continue
        ours = side if name == "ours" else ours
        row = {cost: float(side[f"cost_{cost}"]) for cost in ("seconds", "peak_mb")}
        if ours and name != "ours":
            row |= {f"{cost}_over_ours": row[cost] / float(ours[f"cost_{cost}"]) for cost in row}
            row["error"] = relative_error(ours["probability"], side["probability"])
            row["agrees"] = row["error"] <= DEEP_TOLERANCE
        yield {"pass": name, **row}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run check-card", description=__doc__)
    add = parser.add_argument
    add("--device", default="cuda:0", help="cuda:N, mps, or cpu to try the check itself")
    add("--model", default="random-llama-3.1-8b", choices=SHAPES, help="the shape that is timed")
    add("--tokens", type=int, default=2560, help="the length that is timed")
    add("--out", type=Path, default=Path("card-check.json"), help="default: %(default)s")
    logging.disable_progress_bar()
    options, started = parser.parse_args(), time.perf_counter()
    report: dict[str, Any] = {
        "asked": {"device": options.device, "model": options.model, "tokens": options.tokens},
        "cards": listed_cards(),
        "platform": platform.platform(),
        "versions": {name: version(name) for name in ("torch", "transformers")}
        | {"python": platform.python_version(), "cuda": torch.version.cuda},
        "agreement": [],
        "costs": [],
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
    except InputError as error:
        report["failure"] = str(error)
        print(f"error: {error}", file=sys.stderr)
    finally:
        timed = [row["agrees"] for row in report["costs"] if "agrees" in row]
        report["passed"] = bool(timed) and all(
            [*timed, *(r["agrees"] for r in report["agreement"])]
        )
        report["minutes"] = round((time.perf_counter() - started) / 60, 1)
        options.out.parent.mkdir(parents=True, exist_ok=True)
        options.out.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
    print(f"{'Passed' if report['passed'] else 'FAILED'}. Please send us {options.out}.")
    sys.exit(not report["passed"])


if __name__ == "__main__":
    main()
