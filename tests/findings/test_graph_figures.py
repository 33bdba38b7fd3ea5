from dataclasses import replace

import pytest
from matplotlib.text import Text
from study_claims import findings_of
from subjects import source_of, synthetic_subject

from attention_spectra import load_graph
from attention_spectra.core.tsv import read_table
from attention_spectra.findings.form import tabulate
from attention_spectra.graphs.graph import Graph
from attention_spectra.plots.theme import save_figure

FINDINGS = findings_of("graph")


def drawn(folder, subject, name):
    source = source_of(subject)
    tabulate({name: FINDINGS[name]}, [source], {}, folder)
    table = read_table(folder / "figures" / f"{name}.tsv")
    return table, FINDINGS[name].draw(table)


def test_the_points_drawn_are_those_of_the_table(tmp_path):
    table, figure = drawn(tmp_path, synthetic_subject(length=300), "geometry")
    nodes = table[(table["panel"] == "model") & (table["mark"] == "node")]
    assert (
        figure.axes[2].collections[-1].get_offsets().tolist() == nodes[["x", "y"]].values.tolist()
    )
    assert {text.get_text() for text in figure.axes[2].texts} == set(nodes["label"])


def test_users_words_stay_text_and_fonts_are_truetype(tmp_path):
    words = ["$x$", "<b>", "=1+1", r"$\nonsense$", "007", "NA"]
    subject = synthetic_subject(Graph(words, load_graph("ring-6").adjacency), length=200)
    _, figure = drawn(tmp_path, subject, "geometry")
    save_figure(figure, tmp_path, "geometry")
    assert {text.get_text().replace(r"\$", "$") for text in figure.axes[2].texts} == set(words)
    pdf = (tmp_path / "geometry.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


@pytest.mark.parametrize("graph", ["path-3", "complete-5", "torus-4x4", "grid-8x8"])
def test_awkward_graphs_are_drawn_with_their_labels_inside_the_page(tmp_path, graph):
    subject = synthetic_subject(graph, placements=1, length=200, layers=2)
    for name in ("double_convergence", "geometry", "energy"):
        _, figure = drawn(tmp_path, replace(subject, shuffled=[]), name)
        figure.draw_without_rendering()
        labels = [
            text
            for axes in figure.axes
            for text in (axes.title, axes.xaxis.label, axes.yaxis.label)
        ]
        page = figure.bbox.padded(2)
        for text in filter(Text.get_text, labels):
            assert all(page.contains(*corner) for corner in text.get_window_extent().get_points())


def test_a_columns_clouds_share_one_scale(tmp_path):
    table, figure = drawn(tmp_path, synthetic_subject(length=2000), "double_convergence")
    assert figure.axes[4].get_xlim() == figure.axes[8].get_xlim()
    for axes in figure.axes:
        x, y = axes.collections[0].get_offsets().T
        assert axes.viewLim.contains(x.min(), y.min()) and axes.viewLim.contains(x.max(), y.max())
    spread = table[table["layer"] == 1].groupby("context")["spread"].first()
    assert spread.iloc[-1] < spread.iloc[0] / 5
