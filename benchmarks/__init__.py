"""Each fast path beside its baseline: `python -m benchmarks`. See docs/benchmarks.md."""
