"""`measures.tsv`, the comparison's table and its figure, on records with a known answer."""

import shutil
import subprocess
from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy import stats
from study_claims import findings_of
from subjects import noise_like, source_of, synthetic_subject, with_means

from attention_spectra import InputError, alignment, load_graph
from attention_spectra.core.tsv import read_table
from attention_spectra.findings.form import drawn, tabulate
from attention_spectra.findings.sources import Source
from attention_spectra.metrics.comparison import Entry, score_table
from attention_spectra.metrics.measures import distance_correlation, graph_distances, measures_table
from attention_spectra.plots.booktabs import comparison_tex
from attention_spectra.plots.theme import finish

SUBJECT = synthetic_subject(length=400)
NOISE = with_means(SUBJECT, noise_like)
GRID = SUBJECT.graph


def clean_scores(names, subjects):
    pairs = zip(names, subjects, strict=True)
    return score_table(
        "clean", [Entry(name, s, s.clean, s.control, name == "imported") for name, s in pairs]
    ).assign(graph="grid")


def with_accuracies(records, accuracies):
    return [
        replace(record, neighbour_probability=np.full(record.walks.shape, accuracy))
        for record, accuracy in zip(records, accuracies, strict=True)
    ]


def test_distance_correlation_is_pearsons_over_the_pairs_that_are_present():
    means = np.random.default_rng(0).normal(size=(16, 5))
    means[3] = np.nan
    pairs = [pair for pair in combinations(range(16), 2) if 3 not in pair]
    apart = [np.linalg.norm(means[a] - means[b]) for a, b in pairs]
    steps = [nx.shortest_path_length(nx.Graph(GRID.adjacency), a, b) for a, b in pairs]
    expected = stats.pearsonr(apart, steps).statistic
    assert distance_correlation(means, graph_distances(GRID)) == pytest.approx(expected)
    line = graph_distances(load_graph("path-5"))
    assert distance_correlation(np.arange(5.0)[:, None], line) == pytest.approx(1)
    assert np.isnan(distance_correlation(np.eye(5), line))


def test_measures_has_a_row_for_each_layer_and_window_and_leaves_out_what_a_record_lacks():
    old = [replace(record, own_means=None) for record in SUBJECT.clean[:2]]
    records = {"clean": old, "control": SUBJECT.control[:1]}
    table = measures_table("s", "g", GRID, SUBJECT.modes.coordinates, records)
    clean = table.query("condition == 'clean' and placement == 1")
    found = clean.pivot(index="layer", columns="context", values="alignment")
    assert found.columns.tolist() == old[1].windows[:, 1].tolist()
    np.testing.assert_allclose(found, alignment(old[1].word_means, GRID))
    assert clean[["own_word_alignment", "accuracy"]].isna().all(axis=None)
    last = table.iloc[-1]
    assert last["own_word_alignment"] == alignment(SUBJECT.control[0].own_means[-1, -1], GRID)
    assert last["accuracy"] == 1  # a bigram counter on a clean walk


def test_alignment_takes_stacks_and_tensors():
    import torch

    layers = SUBJECT.clean[0].word_means[:, -1]
    expected = [alignment(means, GRID) for means in layers]
    tensor = torch.tensor(layers, requires_grad=True)
    for stack in (layers, tensor, tuple(tensor)):
        np.testing.assert_allclose(alignment(stack, GRID), expected)
    assert alignment(tensor[-1].bfloat16(), GRID) == pytest.approx(expected[-1], abs=0.02)
    for wrong in (layers.mT, [layers[0], layers[1, :3]], "text"):
        with pytest.raises(InputError, match="representations"):
            alignment(wrong, GRID)


def test_differences_are_paired_by_placement_and_imported_states_have_none():
    imported = replace(SUBJECT, clean=SUBJECT.clean[:1], shuffled=[])
    table = clean_scores(["a", "noise", "same", "imported"], [SUBJECT, NOISE, SUBJECT, imported])
    gains = table.query("minus == 'a' and score == 'alignment'").set_index("subject")
    assert gains.index.tolist() == ["noise", "same"]
    expected = stats.ttest_rel(NOISE.scores, SUBJECT.scores).confidence_interval()
    assert gains.loc["noise", ["low", "high"]].tolist() == pytest.approx(list(expected))
    assert expected.high < 0
    assert gains.loc["same", ["low", "high"]].tolist() == [0, 0]


def test_intervals_stay_within_what_a_score_or_a_difference_can_be():
    good = replace(SUBJECT, clean=with_accuracies(SUBJECT.clean, [1, 1, 1, 0.6]))
    bad = replace(SUBJECT, clean=with_accuracies(SUBJECT.clean, [0, 0, 0, 0.2]))
    table = clean_scores(["good", "bad"], [good, bad])
    accuracy = table.query("score == 'accuracy'").set_index(["subject", "minus"])
    assert accuracy.loc[("good", ""), "high"] == 1
    assert accuracy.loc[("good", ""), "low"] == pytest.approx(0.9 - 0.1 * stats.t.ppf(0.975, 3))
    assert accuracy.loc[("bad", ""), "low"] == 0
    assert accuracy.loc[("bad", "good"), "low"] == -1
    assert "$0.900^{+0.100}_{-0.318}$" in comparison_tex(table)


def test_the_controls_accuracy_goes_by_the_name_of_the_bigram_counter():
    table = clean_scores(["model"], [SUBJECT])
    scores = table.dropna(subset="mean").groupby("subject")["score"].agg(list)
    assert scores["bigram counter"] == ["accuracy"]
    assert "accuracy" not in scores["previous-token control"]
    lines = {line.partition(" & ")[0]: line for line in comparison_tex(table).splitlines()}
    assert lines["{previous-token control}"].endswith(r"& -- \\")
    assert "-- & -- & -- & $1.000" in lines["{bigram counter}"]

    steps = {"steps": [("run", 0), ("run", 1000)]}
    curves, _ = findings_of("graph")["checkpoints"].measure([source_of(SUBJECT)] * 2, steps)
    series = curves.groupby("panel")["series"].agg(set)
    assert series["accuracy"] == {"run", "bigram counter"}
    assert series["distance_correlation"] == {"run", "previous-token control"}


def test_noisy_walks_are_scored_at_the_clean_walks_layers():
    noisy = {
        "noisy": with_accuracies(NOISE.clean, [0.25] * 4),
        "control noisy": with_accuracies(SUBJECT.control, [0.5] * 4),
    }
    sources = [source_of(SUBJECT, **noisy), replace(source_of(SUBJECT), model="synthetic")]
    tables = findings_of("graph")["comparison"].further_tables(sources, {"columns": ["kl"]})
    assert set(tables["scores.tsv"]["condition"]) == {"clean"}
    table = pd.concat([tables["scores.tsv"], tables["noisy_scores.tsv"]])
    means = table.query("minus == ''").set_index(["condition", "subject", "score"])["mean"]
    assert means["clean", "model", "alignment"] == pytest.approx(SUBJECT.scores.mean())
    at_clean_layers = NOISE.alignments[range(4), SUBJECT.layers]
    assert means["noisy", "model", "alignment"] == pytest.approx(at_clean_layers.mean())
    assert means["noisy", "model", "accuracy"] == 0.25
    assert means["noisy", "bigram counter", "accuracy"] == 0.5
    assert "synthetic" not in table.query("condition == 'noisy'")["subject"].tolist()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX with booktabs")
def test_the_table_compiles_whatever_the_names(tmp_path):
    names = [r"a_b & 5% \input{x} $", "[1] é 東", "*#{"]
    table = comparison_tex(clean_scores(names, [SUBJECT, NOISE, SUBJECT]))
    assert f"${SUBJECT.scores.mean():.3f}" in table and "$+0.000{" in table
    (tmp_path / "comparison.tex").write_text(table, encoding="ascii")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        r"\begin{table}\input{comparison}\end{table}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert (tmp_path / "paper.pdf").is_file()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["comparison", "checkpoints", "energy"])
def test_a_figure_fits_a_column_with_its_text_at_full_size(tmp_path, name):
    old = replace(NOISE, clean=[replace(record, own_means=None) for record in NOISE.clean])
    sources = [Source(label, 0, "grid", GRID, [], [], 0) for label in ("$new$", "old")]
    for source, subject in zip(sources, (SUBJECT, old), strict=True):
        vars(source)["subject"] = subject
    finding, steps = findings_of("graph")[name], [("run", 0), ("run", 1000)]
    tabulate({name: finding}, sources[: 2 - (name == "energy")], {"steps": steps}, tmp_path)
    table = read_table(tmp_path / "figures" / f"{name}.tsv")
    figure = drawn(finding, table, 3.4)
    assert finish(figure, name, "a subject").width == pytest.approx(3.4, abs=0.05)
    assert min(text.get_size() for text in figure.findobj(Text) if text.get_text()) >= 6
    boxes = [axes.get_tightbbox() for axes in figure.axes]
    assert not any(a.padded(-2).overlaps(b) for a, b in combinations(boxes, 2))
    assert min(axes.bbox.width for axes in figure.axes) > figure.dpi
    if name == "checkpoints":
        means = [SUBJECT.scores.mean(), NOISE.scores.mean()]
        np.testing.assert_allclose(figure.axes[0].lines[0].get_data(), [[0, 1000], means])
