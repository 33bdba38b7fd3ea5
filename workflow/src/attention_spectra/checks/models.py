"""Checks the vocabulary and ablation jobs on standard input, without fetching any weights."""

import json
import logging
import sys
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from attention_spectra.checks.files import graph_of, requested_words
from attention_spectra.core.errors import InputError
from attention_spectra.graphs.vocabulary import fitting_length
from attention_spectra.llm.ablation import chosen_heads
from attention_spectra.llm.loading import load_tokenizer
from attention_spectra.llm.source import ModelSource, resolve_model
from attention_spectra.llm.vocabulary import choose_words
from attention_spectra.plan.preflight import REFUSED

_source, _tokenizer = cache(resolve_model), cache(load_tokenizer)


def check_job(params: Mapping[str, Any], source: ModelSource) -> None:
    if "counts" in params:
        heads = np.zeros((source.blocks, source.heads))
        chosen_heads({"any": heads}, params["counts"], seed=0)
        return
    graph = graph_of(params["graph"])
    nodes, key = len(graph.words), params["length_key"]
    fitting_length(params["length"], nodes, source.context, source.name, key)
    choose_words(_tokenizer(source), graph.words, requested_words(params))


def main() -> None:
    logging.disable(logging.WARNING)
    try:
        for params in json.load(sys.stdin):
            check_job(params, _source(params["model"], params["tokenizer"]))
    except InputError as error:
        print(error)
        sys.exit(REFUSED)


if __name__ == "__main__":
    main()
