"""Does each vocabulary job's work, as read from standard input, without fetching any weights."""

import json
import logging
import sys
from functools import cache

from attention_spectra.checks.files import graph_of, requested_words
from attention_spectra.core.errors import InputError
from attention_spectra.graphs.vocabulary import fitting_length
from attention_spectra.llm.loading import load_tokenizer
from attention_spectra.llm.source import resolve_model
from attention_spectra.llm.vocabulary import choose_words
from attention_spectra.plan.preflight import REFUSED


def main() -> None:
    logging.disable(logging.WARNING)
    resolve, tokenizer_of = cache(resolve_model), cache(load_tokenizer)
    try:
        for params in json.load(sys.stdin):
            source, graph = resolve(params["model"], params["tokenizer"]), graph_of(params["graph"])
            fitting_length(
                params["length"],
                len(graph.words),
                source.context,
                source.name,
                params["length_key"],
            )
            choose_words(tokenizer_of(source), graph.words, requested_words(params))
    except InputError as error:
        print(error)
        sys.exit(REFUSED)


if __name__ == "__main__":
    main()
