"""Measures what the findings `geometry` and `geometry_checks` draw and judge."""

from functools import lru_cache

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.findings.sources import Source
from attention_spectra.graphs.spectra import eigenpairs, low_modes
from attention_spectra.metrics.alignment import explained_share, subspace_alignment
from attention_spectra.metrics.arrows import lost_to_previous_word
from attention_spectra.metrics.curves import curve, level, scores
from attention_spectra.metrics.geometry import compression, edges_are_alike, own_word_null
from attention_spectra.metrics.graph_claims import (
    coverage,
)
from attention_spectra.metrics.intervals import SHARE, pseudo_values
from attention_spectra.metrics.layouts import (
    component_layout,
    even_layout,
    graph_rows,
    matched,
    node_shades,
    reference_layout,
)
from attention_spectra.metrics.own_words import is_determined
from attention_spectra.metrics.selection import selection
from attention_spectra.metrics.subject import Subject, layer_alignments
from attention_spectra.synthetic.controls import fading_echo

CONTROL = "previous-token control"
DECAYS = (0.5, 0.9, 0.98)  # the fading echo is tried with each, and its best score counts
SCORES = ["alignment", "compression", "own_word_alignment"]


def _own_words(subject: Subject) -> list[Floats]:
    """Each placement's own-word states at its scored layer, or NaN if the records lack them."""
    if subject.has_own_words:
        return subject.scored_means(subject.clean, field="own_means")
    return [np.full_like(means, np.nan) for means in subject.scored_means(subject.clean)]


def _scores(source: Source, subject: Subject) -> pd.DataFrame:
    """Each placement's `SCORES` at its scored layer."""
    slopes = [compression(means, subject.graph) for means in subject.scored_means(subject.clean)]
    columns = subject.scores, slopes, source.alignments(_own_words(subject))
    return pd.DataFrame(dict(zip(SCORES, columns, strict=True)))


def _fading_echo_alignments(source: Source) -> Floats:
    """Each placement's own-word alignment for an echo of many earlier words, at its best decay."""
    controls, by_decay = source.subject.control, []
    determined = [is_determined(record, -1, source.target) for record in controls]
    for decay in DECAYS:
        states = [fading_echo(record, decay, seed) for seed, record in enumerate(controls)]
        by_decay.append(np.where(determined, source.alignments(states), np.nan))
    return max(by_decay, key=lambda alignments: np.nan_to_num(alignments).mean())


def geometry_evidence(source: Source) -> pd.DataFrame:
    """A row for each replicate, with its scores, their chance levels and the controls' scores."""
    subject = source.subject
    # If the layer was searched for, chance gets the same choice of layers.
    layers = np.indices(subject.alignments.shape)[1] if subject.searched else subject.layers
    records = subject.clean if subject.has_own_words else []
    null_mean, null_99 = own_word_null(records, layers, source.target, subject.shared_placement)
    rows = _scores(source, subject).assign(
        layer=subject.layers,
        **coverage(subject.clean),
        **selection(subject),
        **source.chance(subject.scored_means(subject.clean)),
        single_null_99=subject.single_nulls[:, 1],
        own_null_mean=null_mean,
        own_null_99=null_99,
        regular=edges_are_alike(subject.graph),
        has_own_words=subject.has_own_words,
        has_tokens=subject.has_tokens,
    )
    if source.left_out:
        rows = pseudo_values(rows, _scores(source, source.left_out), SCORES)
    return rows.assign(
        fading_own_word_alignment=_fading_echo_alignments(source),
        control_alignment=source.alignments(subject.control_means()),
        control_compression=[
            compression(means, subject.graph) for means in subject.control_means()
        ],
        **lost_to_previous_word(subject),
        control_own_word_alignment=source.alignments(subject.control_means(field="own_means")),
    )


def _drawings(source: Source) -> list[pd.DataFrame]:
    """The rows of every panel that draws the graph, for the placement with the median score."""
    subject = source.subject
    graph, modes, placement = subject.graph, subject.modes, subject.median_placement
    reference, count = reference_layout(graph, modes), source.target.shape[1]
    labels, shades = subject.labels(subject.clean[placement]), node_shades(reference)
    values, vectors = eigenpairs(graph.flow)
    theory = {
        "graph": even_layout(graph, reference),
        "adjacency": vectors[:, low_modes(values)],
        "operator": modes.eigenvectors[:, modes.low],
        "theory": modes.coordinates,
    }
    drawings = [
        graph_rows(panel, graph, matched(columns, reference), labels, shades).assign(
            components=columns.shape[1]
        )
        for panel, columns in theory.items()
    ]
    means_by_panel = {
        "model": subject.scored_means(subject.clean),
        "shuffled walk": subject.scored_means(subject.shuffled),
        CONTROL: subject.control_means(),
        "model, own-word": _own_words(subject) if subject.has_own_words else [],
        "control, own-word": subject.control_means(field="own_means"),
    }
    for panel, placements in means_by_panel.items():
        if not placements:
            continue
        means = placements[placement]
        rows = graph_rows(panel, graph, component_layout(means, reference, count), labels, shades)
        drawings.append(
            rows.assign(
                components=count,
                placement=placement,
                layer=subject.layers[placement],
                alignment=subspace_alignment(means, source.target),
                explained=explained_share(means, count),
            )
        )
    return drawings


def _curves(source: Source, evidence: pd.DataFrame) -> list[pd.DataFrame]:
    """Alignment by layer and by context, for the model, the controls and the null."""
    subject, curves = source.subject, []
    layers, contexts = np.arange(subject.alignments.shape[1]), subject.clean[0].windows[:, 1]
    series: dict[str, tuple[list[Record], str]] = {
        "model": (subject.clean, "word_means"),
        "model, own-word": (subject.clean if subject.has_own_words else [], "own_means"),
        "shuffled walk": (subject.shuffled, "word_means"),
    }
    for name, (records, field) in series.items():
        if records:
            by_layer = layer_alignments(records, source.target, field=field)
            by_context = subject.context_alignments(records, field)
            curves.append(curve("by layer", name, layers, by_layer, SHARE))
            curves.append(curve("by context", name, contexts, by_context, SHARE))
    for name, field in ((CONTROL, "word_means"), ("control, own-word", "own_means")):
        by_context = subject.control_alignments(field)
        curves.append(level("by layer", name, layers, by_context[:, -1], SHARE))
        curves.append(curve("by context", name, contexts, by_context, SHARE))
    for panel, x in (("by layer", layers), ("by context", contexts)):
        curves.append(level(panel, "null, 99th percentile", x, evidence["null_99"].mean()))
        curves.append(level(panel, "null, mean", x, evidence["null_mean"].mean()))
    if not subject.has_tokens:  # imported word means have no context
        return [rows for rows in curves if rows["panel"].iloc[0] == "by layer"]
    return curves


@lru_cache(maxsize=1)  # both findings ask, and the nulls take a while
def measure_geometry(source: Source) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of every panel of both figures, and the evidence."""
    rows = geometry_evidence(source)
    alignments = {
        "model": rows["alignment"],
        "control": rows["control_alignment"],
        "model, own-word": rows["own_word_alignment"],
        "control, own-word": rows["control_own_word_alignment"],
    }
    slopes = {"model": rows["compression"], "control": rows["control_compression"]}
    points = scores("scores", alignments, SHARE), scores("compression", slopes)
    return pd.concat([*_drawings(source), *_curves(source, rows), *points]), rows
