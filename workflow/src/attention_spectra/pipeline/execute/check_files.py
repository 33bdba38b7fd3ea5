"""Reads users' files as their jobs will. Imports wait until a job needs them, for a quick start."""

import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attention_spectra.core.entries import read_about
from attention_spectra.pipeline.plan.walk_file import walks_of

if TYPE_CHECKING:
    from attention_spectra.graphs.graph import Graph


@cache
def _graph(family: str | None, file: str, **reading: Any) -> "Graph":
    if family:  # which needs none of the readers' libraries
        from attention_spectra.graphs.families import family_graph

        return family_graph(family, **reading)
    from attention_spectra.readers.graphs import load_graph

    return load_graph(Path(file), **reading)


def graph_of(params: Mapping[str, Any]) -> "Graph":
    return _graph(params.get("family"), params.get("file"), **params.get("reading", {}))


def requested_words(params: Mapping[str, Any]) -> list[str]:
    from attention_spectra.readers.word_list import read_word_list

    listed = params.get("word_list")
    return read_word_list(Path(listed["file"])) if listed else list(params["words"])


@cache
def _table(file: str, columns: tuple[str, ...], **reading: Any) -> str:
    from attention_spectra.readers.samples import describe_samples, read_samples

    return describe_samples(read_samples(file, columns, **reading))


@cache  # several jobs may read one file
def _say_read(file: str, what: str) -> None:
    print(f"Read {file}: {what}", file=sys.stderr)


def repeat_what_was_read(entry: Path, params: Mapping[str, Any]) -> None:
    """For a job in the cache, without opening the user's file again."""
    file = params.get("table") or params.get("file")
    if file and (what := read_about(entry).get("read")):
        _say_read(file, what)


def check_job(stage: str, params: Mapping[str, Any]) -> None:
    if stage == "plain_vocabulary":
        from attention_spectra.graphs.vocabulary import fitting_length, plain_words

        graph = graph_of(params["graph"])
        plain_words(graph, requested_words(params))
        fitting_length(params["length"], graph)
    elif stage == "file_graph":
        from attention_spectra.readers.graphs import describe_graph

        _say_read(params["file"], describe_graph(graph_of(params)))
    elif stage == "walks" and "file" in params:
        from attention_spectra.graphs.own_walks import describe_walks

        _say_read(params["file"], describe_walks(walks_of(graph_of(params["graph"]), params)))
    elif stage == "word_list":
        _say_read(params["file"], f"{len(requested_words({'word_list': params}))} words")
    elif stage == "spectrum" and params["weighting"] == "perron":
        from attention_spectra.graphs.spectra import spectrum

        spectrum(graph_of(params["graph"]), "perron")
    elif stage == "synthetic":
        from attention_spectra.synthetic.settings import check_study

        check_study(params, len(graph_of(params["graph"]).words))
    elif stage == "imported_states":
        from attention_spectra.pipeline.execute.check_states import check_states

        graph, words = graph_of(params["graph"]), requested_words(params)
        if held := check_states(params["file"], graph, words, params["layer"]):
            _say_read(params["file"], held)
    elif stage == "own_finding":
        from attention_spectra.findings.form import load_finding

        load_finding(Path(params["file"]))
    elif "table" in params:
        reading = params["reading"] | {"columns": tuple(params["reading"]["columns"])}
        _say_read(params["table"], _table(params["table"], **reading))
