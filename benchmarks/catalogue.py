"""Which sides make up each benchmark, and at what size."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import PROJECT, Benchmark, Side
from benchmarks.peer import peer_python

DEFAULT = (
    "probe-overhead",
    "probe-vs-eager",
    "probe-vs-transformerlens",
    "probe-scaling",
    "synthetic-vs-dense",
    "synthetic-scaling",
    "sgd-vs-full-attention",
)
ON_REQUEST = (
    "probe-overhead-tuned",
    "pipeline-overhead",
    "streamed-vs-whole",
    "streamed-vs-stock",
    "streamed-llama",
)
STREAMED_MODEL = "HuggingFaceTB/SmolLM2-1.7B"


def benchmarks_named(name: str, options: Namespace, scratch: Path) -> Iterator[Benchmark]:
    if name.startswith("probe-"):
        return _probe(name, options)
    if name.startswith("streamed-"):
        return _streamed(name, options, scratch)
    if name == "pipeline-overhead":
        return _pipeline(options, scratch)
    return _theory(name, options)


def _probe(name: str, options: Namespace) -> Iterator[Benchmark]:
    tokens, short, long = (160, 32, 256) if options.quick else (2560, 1024, 8192)
    on_cpu = options.device == "cpu"  # a GPU may not hold the model twice
    # Two passes in bfloat16 that round differently drift apart over a model's depth.
    tolerance = 1e-3 if on_cpu else 0.1

    def side(function: str, **arguments: int) -> Side:
        given = {"model": options.model, "device": options.device, "tokens": tokens, **arguments}
        return Side(f"benchmarks.probes:{function}", given, patience=0 if options.quick else 50)

    def against(baseline: str, theirs: Side) -> Benchmark:
        return Benchmark(name, baseline, side("ours"), theirs, tolerance=tolerance, in_turns=on_cpu)

    if name == "probe-overhead":
        yield against("plain SDPA forward pass", side("plain"))
    elif name == "probe-overhead-tuned":
        yield against("plain SDPA forward pass with our CPU settings", side("plain", tuned=True))
    elif name == "probe-vs-eager":
        yield against("eager attentions and hidden states", side("eager"))
    elif name == "probe-scaling":
        ours, theirs = (side("ours", tokens=n, compared_tokens=short) for n in (short, long))
        baseline = f"{long} against {short} tokens; memory above the weights"
        yield replace(against(baseline, theirs), ours=ours, above_setup=True)
    elif options.model.startswith("random-"):
        print("notice: TransformerLens needs a hub model, so its row is left out", file=sys.stderr)
    elif python := peer_python():
        yield against("TransformerLens hooks", replace(side("transformerlens"), python=python))


def _streamed(name: str, options: Namespace, scratch: Path) -> Iterator[Benchmark]:
    """These run on the CPU, one side after the other, and count anonymous memory."""
    tokens, model = 160 if options.quick else 2560, STREAMED_MODEL
    if options.quick or name == "streamed-llama":
        from benchmarks.streaming import write_random_model  # it imports PyTorch

        model = str(scratch / name)
        write_random_model("random-tiny" if options.quick else "random-llama-3.1-8b", Path(model))

    def side(function: str, **arguments: int) -> Side:
        given = {"model": model, "tokens": tokens, **arguments}
        return Side(f"benchmarks.streaming:{function}", given)

    ours = side("ours", streamed=True)
    if name == "streamed-vs-whole":
        baseline, theirs = "the probe with the model held whole", side("ours", streamed=False)
    elif name == "streamed-vs-stock":
        baseline, theirs = "hidden states from the same offloaded model", side("stock")
    else:
        ours = side("ours", streamed=True, compared_tokens=32)
        baseline, theirs = "the stock pass on the first 32 tokens", side("stock", tokens=32)
    measures = ("seconds", "anonymous_mb")
    yield Benchmark(name, baseline, ours, theirs, measures, in_turns=False)


def _theory(name: str, options: Namespace) -> Iterator[Benchmark]:
    def side(function: str, **arguments: int | str) -> Side:
        return Side(f"benchmarks.{function}", arguments, patience=0 if options.quick else 4)

    if name == "synthetic-vs-dense":
        tokens = 512 if options.quick else 8192
        ours = side("synthetic:ours", tokens=tokens, compared_tokens=tokens)
        theirs = side("synthetic:dense", tokens=tokens)
        yield Benchmark(name, "dense attention matrix built once", ours, theirs, tolerance=1e-9)
    elif name == "synthetic-scaling":
        short, long = (2000, 20_000) if options.quick else (100_000, 1_000_000)
        ours, theirs = (
            side("synthetic:ours", tokens=n, compared_tokens=short) for n in (short, long)
        )
        yield Benchmark(name, f"{long} against {short} tokens", ours, theirs, tolerance=1e-9)
    else:
        steps = 5 if options.quick else 100
        ours, theirs = (
            side("sgd:training", device=options.device, steps=steps, full=full)
            for full in (False, True)
        )
        yield Benchmark(name, "autograd through the L x L softmax", ours, theirs, ("seconds",))


def _pipeline(options: Namespace, scratch: Path) -> Iterator[Benchmark]:
    file = options.configfile or (PROJECT / "config" / "smoke.yaml" if options.quick else None)

    def side(function: str, outdir: Path, patience: float = 0, **more: str) -> Side:
        arguments = {"outdir": str(outdir.resolve()), "configfile": file and str(file.resolve())}
        return Side(f"benchmarks.pipeline:{function}", arguments | more, patience)

    outdir = options.keep or scratch / "snakemake"
    ours = side("fresh", outdir)
    theirs = side("one_process", scratch / "direct")
    yield Benchmark("pipeline-overhead", "its scripts in one process", ours, theirs, ("seconds",))
    ours = side("idle", outdir, patience=5)
    theirs = Side("benchmarks.pipeline:empty", {"folder": str(scratch)}, patience=5)
    yield Benchmark("pipeline-idle", "Snakemake on an empty workflow", ours, theirs, ("seconds",))
