"""Parts for a paper: one panel, a figure's table, the table of scores, and a table's labels."""

import pandas as pd
import pytest
from tiny_models import tiny_model, tiny_tokenizer

from attention_spectra import InputError, study
from attention_spectra.findings.pca import data_components
from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.pca.named_components import named_components
from attention_spectra.pca.results import Results, save_results
from attention_spectra.plots.letters import panels_by_letter
from attention_spectra.readers.samples import read_samples

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("parts")]


@pytest.fixture(scope="module")
def results():
    model = tiny_model(), tiny_tokenizer(NOUNS[:20])
    return study(model, ["ring-6", "path-5"], length=96, placements=4, windows=3)


def texts_above(figure):
    headings = [text.get_text() for part in (figure, *figure.subfigs) for text in part.texts]
    return [text for text in headings if text]


def test_one_panel_has_the_same_data_its_own_labels_and_nothing_above_it(results):
    whole = results.plot("comparison")
    alone = results.plot("comparison", panel="b", heading=False, width=3.2)
    (axes,), original = alone.axes, panels_by_letter(whole)["b"]
    assert axes.lines[0].get_xydata().tobytes() == original.lines[0].get_xydata().tobytes()
    assert (original.get_ylabel(), axes.get_ylabel()) == ("", "Alignment")
    assert "previous-token control" in [text.get_text() for text in alone.legends[0].get_texts()]
    assert texts_above(whole) and not texts_above(alone) and not axes.get_title()
    assert alone.get_figwidth() == 3.2 and axes.get_position().width > 0.7
    with pytest.raises(InputError, match="no panel 'z': give one of a, b, c, d"):
        results.plot("comparison", panel="z")


def test_a_panel_of_a_figure_in_rows_fills_the_page(results):
    assert "The paper's Figure 2" in texts_above(results.plot("geometry"))
    assert not texts_above(results.plot("geometry", heading=False))
    figure = results.plot("geometry", panel="c", heading=False)
    (axes,) = figure.axes
    assert axes.get_xlabel().startswith("PCs") and not texts_above(figure)
    assert axes.get_window_extent().height > 0.7 * figure.bbox.height
    assert "model" in set(results.table("geometry", "path-5")["panel"])


def test_the_table_has_the_chosen_columns_for_one_model_on_several_graphs(results):
    graphs = ["ring-6", "path-5"]
    latex, scores = results.latex(graphs, columns=["kl", "alignment"]), results.scores(graphs)
    assert r"Subject & KL (nats) & Alignment \\" in latex and "bigram" not in latex
    assert latex.count("Paired difference from the control") == 2 and r"\textbf{path-5}" in latex
    kl = scores.query("graph == 'path-5' and condition == 'clean' and score == 'kl'")
    kl = kl.set_index("subject")
    lead = kl.loc["model", "over_control"]
    assert lead == pytest.approx(kl.loc["model", "mean"] - kl.loc["edge counter", "mean"])
    assert f"{lead:+.3f}" in latex
    with pytest.raises(InputError, match="columns: give a list of any of context"):
        results.latex(columns=["aligment"])


def test_a_label_column_colours_the_scores_and_stays_in_the_projections(tmp_path):
    species = ["_a", "$b", "_a", "$b", "_a"]
    frame = pd.DataFrame({"x": [1, 2, None, 4, 9], "species": species, "y": [3, 1, 4, 1, 5]})
    frame.to_csv(tmp_path / "t.csv", index=False)
    samples = read_samples(tmp_path / "t.csv", missing="drop")
    save_results(tmp_path, components=named_components(samples, 2))
    projections = data_components.further_tables([Results([tmp_path])], {})["projections.tsv"]
    assert list(projections) == ["row", "PC1", "PC2", "species"]
    assert list(projections["species"]) == ["_a", "$b", "$b", "_a"]
    figure = data_components.draw(data_components.measure([Results([tmp_path])], {})[0])
    assert [len(dots.get_offsets()) for dots in figure.axes[0].collections] == [2, 2]
    assert [text.get_text().strip() for text in figure.legends[1].get_texts()] == ["_a", r"\$b"]
