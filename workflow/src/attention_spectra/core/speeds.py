"""How fast a language model runs, and how much of a CPU's memory its weights may take.

The estimate and the loader share these, so that they expect the same. They were fitted to runs on
an AMD EPYC (Zen 4).
"""

GPU_FLOPS = 1e13  # sustained per second, at the least
CORE_FLOPS = 6.5e10
THREAD_POWER = 0.8  # n threads are n^0.8 times as fast as one
STREAMED_BYTES_PER_SECOND = 2e9  # from a fast disk
STREAMED_PASSES = 2  # a walk's first tokens are also read by themselves, to find the sinks
WEIGHTS_SHARE = 0.8  # of main memory; the forward pass and Python need the rest


def cpu_flops(threads: int) -> float:
    return float(CORE_FLOPS * threads**THREAD_POWER)


def streaming_seconds(weight_bytes: float) -> float:
    """What streaming the weights adds to each walk."""
    return STREAMED_PASSES * weight_bytes / STREAMED_BYTES_PER_SECOND
