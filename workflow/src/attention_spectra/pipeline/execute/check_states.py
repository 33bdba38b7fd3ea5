"""Reads a file of imported states before any job. If that takes PyTorch, it is done in a process
of its own, so that the one which reads the Snakefile never carries it."""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from logging.handlers import BufferingHandler

from attention_spectra.core.errors import LOGGER, InputError, notice
from attention_spectra.graphs.graph import Graph
from attention_spectra.pipeline.plan.keys import LIBRARY
from attention_spectra.readers.activations import read_states


def needs_torch(file):
    return str(file).endswith((".pt", ".pth", ".safetensors"))


def check_states(file: str, graph: Graph, words: Sequence[str], layer: int | None) -> str | None:
    """What the file holds, or None if only the job can tell."""
    if not needs_torch(file):
        return read_states(file, graph, words, layer).description
    if not find_spec("torch"):  # it is in the jobs' conda environment
        return None
    paths = [str(LIBRARY.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    check = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((file, graph, words, layer)),
        env={**os.environ, "PYTHONPATH": os.pathsep.join(paths)},
        stdout=subprocess.PIPE,
        check=False,
    )
    if check.returncode:  # such as for want of memory, which a cluster's job may have
        return None
    said = json.loads(check.stdout.splitlines()[-1])
    for message in said["notices"]:
        notice(message)
    if "refusal" in said:
        raise InputError(said["refusal"])
    return str(said["read"])


if __name__ == "__main__":
    LOGGER.addHandler(kept := BufferingHandler(sys.maxsize))
    try:  # the pickle is the parent's own
        answer = {"read": read_states(*pickle.load(sys.stdin.buffer)).description}
    except InputError as error:
        answer = {"refusal": str(error)}
    print(json.dumps({**answer, "notices": [record.getMessage() for record in kept.buffer]}))
