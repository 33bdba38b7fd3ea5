"""The model's principal components beside the graph's modes

The paper (Figure 2) says that the two directions in which the word representations differ most are
the graph's two smoothest modes, so that plotting them draws the graph. Is that so, and is it more
than an echo of the previous word, which is always a neighbour?

The top row is the paper's figure: eigenvectors of the adjacency matrix A and of the paper's
operator M, and the model's principal components (PCs) for the placement with the median score. A
number in a title is the alignment, which is 1 for a perfect match. The shuffled walk has the same
words without the graph (the synthetic model is then told that all words are neighbours). The
previous-token control learns nothing: it adds the previous word's random embedding to the word's
own. Own-word states are what remains once the previous word is regressed out. Bands and bars are
95% intervals, small dots are placements, and the null is the 99th percentile of the mean with
permuted words. Compression is 0 for an even lattice, and above 0 if outer nodes are drawn inward.
For imported states, the replicates are the file's walks, or a lone walk's jackknife values.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.spectra import eigenpairs, low_modes
from attention_spectra.metrics.alignment import explained_share, subspace_alignment
from attention_spectra.metrics.arrows import inseparable, lost_to_previous_word
from attention_spectra.metrics.criteria import capitalised, compared, judged, over, sentences
from attention_spectra.metrics.curves import curve, level, scores
from attention_spectra.metrics.frames import explorer_table
from attention_spectra.metrics.geometry import compression, edges_are_alike, own_word_null
from attention_spectra.metrics.graph_claims import (
    ALIGNMENT_MARGIN,
    ECHO,
    beyond_chance,
    coverage,
    on_whole_graph,
    saturated,
)
from attention_spectra.metrics.intervals import SHARE, mean_interval, pseudo_values
from attention_spectra.metrics.layouts import (
    component_layout,
    graph_rows,
    matched,
    node_shades,
    reference_layout,
)
from attention_spectra.metrics.own_words import is_determined, undetermined_note
from attention_spectra.metrics.selection import on_searched_layer, selection
from attention_spectra.metrics.subject import NO_TOKENS, Subject, layer_alignments
from attention_spectra.metrics.verdicts import Claim, Verdict
from attention_spectra.plots.bands import banded_panels
from attention_spectra.plots.lines import (
    Style,
    context_axis,
    draw_lines,
    draw_scores,
    layer_axis,
)
from attention_spectra.plots.networks import draw_graph, draw_labelled_graph, frame
from attention_spectra.plots.theme import GREEN, NULL, PURPLE, RED
from attention_spectra.synthetic.controls import fading_echo

CONTROL = "previous-token control"
PAPER_PANELS = {
    "adjacency": "Eigenvectors of $A$",
    "operator": "Eigenvectors of $M$",
    "model": "Model",
}
CHECK_PANELS = {
    "theory": "What the theorem\npredicts, $D^{-1/2}f$",
    "shuffled walk": "Shuffled\nwalk",
    CONTROL: "Previous-token\ncontrol",
    "model, own-word": "Model,\nown-word",
    "control, own-word": "Control,\nown-word",
}
STYLES: dict[str, Style] = {
    "model, own-word": {"color": RED},
    "control, own-word": {"color": PURPLE, "linestyle": "-."},
    "control": {"color": GREEN},
}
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


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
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


def further_tables(sources: list[Source], _settings: Settings) -> dict[str, pd.DataFrame]:
    """The word on each node in each placement, and the data of the report's explorer."""
    subject = sources[0].subject
    words = pd.DataFrame(
        {"placement": placement, "node": node, "word": word}
        for placement, record in enumerate(subject.clean)
        for node, word in zip(subject.graph.words, record.words, strict=True)
    )
    explorer = {"explorer.tsv": explorer_table(subject)} if subject.has_tokens else {}
    return {"words.tsv": words, **explorer}


def _draw_papers_panel(axes: Axes, rows: pd.DataFrame, title: str) -> None:
    draw_labelled_graph(axes, rows)
    panel = rows.iloc[0]
    count = int(panel["components"])
    if pd.isna(panel["layer"]):
        span = f"Eigenvectors 2–{count + 1}"
    else:
        title += f", layer {panel['layer']:.0f}: {panel['alignment']:.2f}"
        span = f"PCs 1–{count}, {panel['explained']:.0%} of the variance"
    view = "rotated" if count <= 2 else "one view"
    axes.set(title=title, xlabel=f"{span} ({view})")


def _draw_check(axes: Axes, rows: pd.DataFrame, title: str) -> None:
    frame(axes, rows[["x", "y"]].to_numpy(), margin=0.08)
    if rows.empty:
        axes.text(0, 0, "not\nmeasured", ha="center", va="center")
    elif rows["x"].isna().all():
        axes.text(0, 0, "not\ndetermined", ha="center", va="center")
    else:
        draw_graph(axes, rows, size=11)
        if pd.notna(score := rows["alignment"].max()):
            title += f": {score:.2f}"
    axes.set_title(title, size=7)


def draw(table: pd.DataFrame) -> Figure:
    figure, (papers, checks, plots) = banded_panels(
        ("The paper's Figure 2", 2.75, [1, 1, 1]),
        ("Checks that the paper does not make", 1.95, [1] * 5),
        ("", 2.45, [1.3, 1.3, 1.85, 0.8]),
    )
    for axes, (panel, title) in zip(papers, PAPER_PANELS.items(), strict=True):
        _draw_papers_panel(axes, table[table["panel"] == panel], title)
    for axes, (panel, title) in zip(checks, CHECK_PANELS.items(), strict=True):
        _draw_check(axes, table[table["panel"] == panel], title)
    by_layer, by_context, placements, compressed = plots
    draw_lines(by_layer, table, "by layer", STYLES)
    draw_lines(by_context, table, "by context", STYLES, marker="o", markersize=2.5)
    draw_scores(placements, table, "scores", STYLES)
    draw_scores(compressed, table, "compression", STYLES)
    layer_axis(by_layer)
    if by_context.lines:
        context_axis(by_context)
        by_context.xaxis.set_major_locator(LogLocator())
    else:
        by_context.text(0.5, 0.5, "by context:\nnot measured", ha="center", va="center")
        by_context.set_xticks([])
    for axes, title in zip(plots, ("Last window", "Scored layer", "Placements"), strict=False):
        axes.set(ylim=(0, 1.02), title=title)
        axes.tick_params(labelleft=axes is by_layer)
    by_layer.set_ylabel("Alignment")
    compressed.axhline(0, **NULL)
    compressed.set_ylabel("Compression β")
    legend = by_layer.get_legend_handles_labels()
    by_layer.figure.legend(*legend, loc="outside lower center", ncols=4)
    return figure


def _without_replicates(claim: Claim, bar: float, chance: float) -> Claim:
    """Judge imported word means, which give no interval, by their score alone."""
    score = claim.measured.estimate
    if score > bar:
        verdict = Verdict.HOLDS
    elif score <= chance:
        verdict = Verdict.FAILS
    else:
        verdict = Verdict.INCONCLUSIVE
    note = (
        "Word means give no interval, so this judges only the means that were saved. The "
        f"previous-token control scores {claim.control:.2f} on a walk of its own."
    )
    return replace(
        claim,
        verdict=verdict,
        criterion=f"{claim.criterion}; it fails at or under that chance level, {chance:.2f}",
        note=note,
    )


def graph_geometry(rows: pd.DataFrame) -> Claim:
    alignment = mean_interval(rows["alignment"], SHARE)
    bar = (rows["single_null_99"].mean() + 1) / 2
    halfway = "halfway from what one placement reaches by chance to 1"
    claim = judged(
        "The top principal components of the word representations draw the graph",
        alignment,
        over(f"alignment is above {bar:.2f}, {halfway}", alignment, bar, name="the alignment"),
        null=rows["null_mean"].mean(),
        control=compared(ECHO, rows["control_alignment"], rows["alignment"]),
        unless=saturated(rows["single_null_99"]),
    )
    undecided = claim.verdict == Verdict.INCONCLUSIVE and np.isnan(alignment.low)
    if undecided and not rows["has_tokens"].all():
        claim = _without_replicates(claim, bar, rows["single_null_99"].mean())
    return on_searched_layer(on_whole_graph(claim, rows), rows, corrected_null=True)


def _lacks_own_words(rows: pd.DataFrame) -> str:
    """Why the records have no own-word states, or "" if they have."""
    if rows["has_own_words"].all():
        return ""
    if not rows["has_tokens"].all():
        return f"{capitalised(NO_TOKENS)}."
    return "These records lack own-word states: set `probe.adopt` to false to measure them."


def stored_graph(rows: pd.DataFrame) -> Claim:
    alignments, control = rows["own_word_alignment"], rows["control_own_word_alignment"]
    fading = rows["fading_own_word_alignment"]
    echo_note = ""
    if fading.notna().any():
        echo_note = (
            f"An echo of many earlier words has an own-word alignment of {fading.mean():.2f}."
        )
    claim = judged(
        "The graph is in each word's own representation, and is not only an echo of the last word",
        mean_interval(alignments, SHARE),
        beyond_chance(rows, "own-word alignment", "own_word_alignment", "own_null"),
        over(
            "it is above the previous-token control's",
            alignments - control,
            margin=ALIGNMENT_MARGIN,
            name="the lead over the previous-token control",
        ),
        over(
            "it is above that of an echo of many earlier words",
            alignments - fading,
            margin=ALIGNMENT_MARGIN,
            name="the lead over an echo of many earlier words",
        ),
        note=sentences(undetermined_note(alignments), echo_note),
        null=rows["own_null_mean"].mean(),
        control=compared(ECHO, control, alignments),
        unless=saturated(rows["single_null_99"]) or _lacks_own_words(rows) or inseparable(rows),
    )
    claim = on_whole_graph(claim, rows)
    if not rows["has_own_words"].all():
        return claim
    return on_searched_layer(claim, rows, corrected_null=True)


def periphery_compressed(rows: pd.DataFrame) -> Claim:
    beta = mean_interval(rows["compression"])
    claim = judged(
        "Nodes with few neighbours are drawn inward",
        beta,
        over(
            "the compression β, the slope of log edge length on log degree, is above 0",
            beta,
            name="the compression β",
        ),
        null=0,
        control=compared(ECHO, rows["control_compression"], rows["compression"]),
        unless="Every edge joins nodes of the same degrees." if rows["regular"].all() else "",
    )
    return on_searched_layer(on_whole_graph(claim, rows), rows)


CLAIMS = {
    "graph-geometry": graph_geometry,
    "stored-graph": stored_graph,
    "periphery-compressed": periphery_compressed,
}
