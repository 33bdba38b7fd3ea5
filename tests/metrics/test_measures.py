"""`measures.tsv`, the comparison's table and its figure, on records with a known answer."""

import shutil
import subprocess
from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from matplotlib.text import Text
from scipy import stats
from study_claims import findings_of
from subjects import noise_like, synthetic_subject, with_means

from attention_spectra import InputError, alignment, load_graph
from attention_spectra.core.tsv import read_table
from attention_spectra.findings.form import drawn, tabulate
from attention_spectra.findings.sources import Source
from attention_spectra.metrics.comparison import score_table
from attention_spectra.metrics.measures import distance_correlation, graph_distances, measures_table
from attention_spectra.plots.booktabs import comparison_tex
from attention_spectra.plots.theme import finish

SUBJECT = synthetic_subject(length=400)
NOISE = with_means(SUBJECT, noise_like)
GRID = SUBJECT.graph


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
    table = score_table(["a", "noise", "same", "imported"], [SUBJECT, NOISE, SUBJECT, imported])
    gains = table.query("minus == 'a' and score == 'alignment'").set_index("subject")
    assert gains.index.tolist() == ["noise", "same"]
    expected = stats.ttest_rel(NOISE.scores, SUBJECT.scores).confidence_interval()
    assert gains.loc["noise", ["low", "high"]].tolist() == pytest.approx(list(expected))
    assert expected.high < 0
    assert gains.loc["same", ["low", "high"]].tolist() == [0, 0]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX with booktabs")
def test_the_table_compiles_whatever_the_names(tmp_path):
    names = [r"a_b & 5% \input{x} $", "[1] é 東", "*#{"]
    table = comparison_tex(score_table(names, [SUBJECT, NOISE, SUBJECT]))
    assert f"${SUBJECT.scores.mean():.3f}{{" in table and "$+0.000{" in table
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
