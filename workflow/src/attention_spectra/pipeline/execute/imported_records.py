"""All that is stored of a file of imported states: its records, controls and way of scoring."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from attention_spectra.core.arrays import save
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

Named = Iterator[tuple[str, Record]]


def _control(graph: Graph, trial: Trial) -> tuple[str, Record]:
    return f"control.{trial.placement}", control_record(graph, trial, trial.placement)


def _of_walks(imported: Imported, graph: Graph, settings: Mapping[str, Any]) -> Named:
    walks = imported.replicates
    windows = configured_windows(graph, len(walks[0].nodes), settings)
    for index, walk in enumerate(walks):
        yield f"clean.{index}", record_of_states(*walk, windows)
    if len(walks) == 1:  # its own parts stand in for other walks
        if (earlier := held_out_window(windows[-1], len(graph.words))) is not None:
            yield "held-out.0", record_of_states(*walks[0], earlier[None])
        for index, block in enumerate(blocks_of_window(windows[-1])):
            yield f"left-out.{index}", record_of_states(*walks[0], windows[-1:], block)
    for index, (words, nodes, _) in enumerate(walks * (BLOCKS if len(walks) == 1 else 1)):
        yield _control(graph, Trial("control", index, words, nodes[None], windows, NO_SAMPLE))


def _of_means(imported: Imported, graph: Graph, settings: Mapping[str, Any]) -> Named:
    """The file has no walk, so the control reads one of the study's usual length."""
    with without_notices():
        length = fitting_length("auto", graph)
    last = configured_windows(graph, length, settings)[-1:]
    for index, means in enumerate(imported.replicates):
        yield f"clean.{index}", record_of_means(*means)
        walk = random_walk(graph, length, index)
        yield _control(graph, Trial("control", index, means.words, walk[None], last, NO_SAMPLE))


def store_imported(
    folder: Path, imported: Imported, graph: Graph, settings: Mapping[str, Any]
) -> None:
    """`settings` has the config's windows and window_width."""
    for name, record in (_of_walks if imported.walked else _of_means)(imported, graph, settings):
        save(folder / f"{name}.npz", record.compact())
    scoring = {"fixed_layer": imported.layer, "shared_placement": imported.shared_placement}
    (folder / SCORING).write_text(json.dumps(scoring), encoding="utf-8")
