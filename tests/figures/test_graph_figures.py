from dataclasses import replace
from importlib import import_module

import pytest
from matplotlib.text import Text
from subjects import synthetic_subject

from attention_spectra import load_graph
from attention_spectra.core.tsv import read_table
from attention_spectra.figures.theme import save_figure
from attention_spectra.graphs.graph import Graph
from attention_spectra.metrics.states import write_state_tables


def drawn(folder, subject, name):
    write_state_tables(folder, subject)
    table = read_table(folder / "figures" / f"{name}.tsv")
    return table, import_module(f"attention_spectra.figures.graph.{name}").draw(table)


def test_the_points_drawn_are_those_of_the_table(tmp_path):
    table, figure = drawn(tmp_path, synthetic_subject(length=300), "geometry")
    nodes = table[(table["panel"] == "model") & (table["mark"] == "node")]
    assert (
        figure.axes[3].collections[-1].get_offsets().tolist() == nodes[["x", "y"]].values.tolist()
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
    write_state_tables(tmp_path, replace(subject, shuffled=[], control=[]))
    for name in ("double_convergence", "geometry", "energy"):
        table = read_table(tmp_path / "figures" / f"{name}.tsv")
        figure = import_module(f"attention_spectra.figures.graph.{name}").draw(table)
        figure.draw_without_rendering()
        labels = [
            text
            for axes in figure.axes
            for text in (axes.title, axes.xaxis.label, axes.yaxis.label)
        ]
        page = figure.bbox.padded(2)
        for text in filter(Text.get_text, labels):
            assert all(page.contains(*corner) for corner in text.get_window_extent().get_points())
