"""Turns states that a user computed elsewhere into records, with controls to compare them to."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from attention_spectra.core.arrays import Ints, save
from attention_spectra.core.errors import without_notices
from attention_spectra.core.imported import (
    BLOCKS,
    SCORING,
    Imported,
    blocks_of_window,
    held_out_window,
    record_of_means,
    record_of_states,
)
from attention_spectra.core.record import Record
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.trials import NO_SAMPLE, configured_windows
from attention_spectra.graphs.vocabulary import fitting_length
from attention_spectra.graphs.walks import random_walk
from attention_spectra.synthetic.controls import control_record

NamedRecords = Iterator[tuple[str, Record]]  # each named `<condition>.<replicate>`


def store_imported(
    folder: Path, imported: Imported, graph: Graph, settings: Mapping[str, Any]
) -> None:
    """Save the records and how to score them. `settings` has `windows` and `window_width`."""
    records = _records_of_walks if imported.walked else _records_of_means
    for name, record in records(imported, graph, settings):
        save(folder / f"{name}.npz", record.compact())
    scoring = {"fixed_layer": imported.layer, "shared_placement": imported.shared_placement}
    (folder / SCORING).write_text(json.dumps(scoring), encoding="utf-8")


def _records_of_walks(
    imported: Imported, graph: Graph, settings: Mapping[str, Any]
) -> NamedRecords:
    walks = imported.replicates
    windows = configured_windows(graph, len(walks[0].nodes), settings)
    for index, walk in enumerate(walks):
        yield f"clean.{index}", record_of_states(*walk, windows)
    if len(walks) == 1:
        # A lone walk's earlier part chooses the layer, and its last window's blocks give intervals.
        earlier = held_out_window(windows[-1], len(graph.words))
        if earlier is not None:
            yield "held-out.0", record_of_states(*walks[0], earlier[None])
        for index, block in enumerate(blocks_of_window(windows[-1])):
            yield f"left-out.{index}", record_of_states(*walks[0], windows[-1:], block)
        walks = walks * BLOCKS  # the control draws other embeddings each time
    for index, walk in enumerate(walks):
        yield f"control.{index}", _control(graph, index, walk.words, walk.nodes, windows)


def _records_of_means(
    imported: Imported, graph: Graph, settings: Mapping[str, Any]
) -> NamedRecords:
    """The file has no walk, so the control reads one of the study's usual length."""
    with without_notices():
        length = fitting_length("auto", graph)
    last_window = configured_windows(graph, length, settings)[-1:]
    for index, means in enumerate(imported.replicates):
        yield f"clean.{index}", record_of_means(*means)
        walk = random_walk(graph, length, seed=index)
        yield f"control.{index}", _control(graph, index, means.words, walk, last_window)


def _control(graph: Graph, index: int, words: tuple[str, ...], walk: Ints, windows: Ints) -> Record:
    trial = Trial("control", index, words, walk[None], windows, NO_SAMPLE)
    return control_record(graph, trial, index)
