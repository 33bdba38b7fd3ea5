"""PCA figures in cases that an ordinary run lacks: divergence, missing fits and unusual tables."""

import numpy as np
import pandas as pd
import pytest

from attention_spectra.core.tsv import read_table, write_table
from attention_spectra.findings.pca import (
    data_alignment,
    data_components,
    linear_alignment,
    wasserstein,
)
from attention_spectra.findings.pca.data_alignment import data_table
from attention_spectra.findings.pca.wasserstein import wasserstein_table
from attention_spectra.metrics.cosine import alignment_table
from attention_spectra.pca.named_components import named_components
from attention_spectra.pca.results import Results, save_results

STEPS, TARGET = np.array([0, 1, 10]), np.array([[1.0, 0]])
STATES = np.array([[[1, 1], [1, 1]], [[9, 1], [9, 1]], [[1, 0], [np.nan, np.nan]]])


def test_diverged_runs_are_named_and_no_nan_is_drawn():
    paths = {(method, "L = 6"): (STEPS, STATES, TARGET) for method in ("GD", "SGD")}
    curve = linear_alignment.draw(alignment_table("linear", paths)).axes[0].lines[0]
    assert curve.get_label() == "L = 6 (1 of 2 diverged)"
    assert np.isfinite(curve.get_ydata()).all()


@pytest.mark.parametrize("count", [1, 2, 4])
def test_one_panel_for_each_component(count):
    paths = {(k + 1, head): (STEPS, STATES, TARGET) for k in range(count) for head in "abc"}
    figure = data_alignment.draw(data_table(paths))
    titles = [axes.get_title() for axes in figure.axes if axes.get_title()]
    assert titles == [f"Component {k + 1}" for k in range(count)]


def test_no_fit_is_drawn_at_the_floor():
    distances = pd.DataFrame({"length": [10, 100, 1000], "run": 0, "distance": 0.1, "floor": 0.1})
    labels = [
        line.get_label() for line in wasserstein.draw(wasserstein_table(distances)).axes[0].lines
    ]
    assert labels == ["measured", "the bound's slope, −1/145", "sampling floor"]


def test_cosines_are_drawn_as_they_are_and_magnified():
    paths = {(method, "L = 6"): (STEPS, STATES[:, :1], TARGET) for method in ("GD", "SGD")}
    linear, _, magnified, _ = linear_alignment.draw(alignment_table("linear", paths)).axes
    cosine = 9 / np.hypot(9, 1)
    assert linear.lines[0].get_ydata()[0] == pytest.approx(cosine)
    assert linear.get_ylim() == pytest.approx((0, 1), abs=0.03)
    assert magnified.lines[0].get_ydata()[0] == pytest.approx(-np.log10(1 - cosine))


@pytest.mark.parametrize("columns", [["$x$", "=1+1", "mean"], ["007"]])
def test_components_keep_the_tables_names(tmp_path, columns):
    rows = ["007", "NA", "$^$", "d", "e"]
    samples = np.random.default_rng(0).standard_normal((5, len(columns)))
    save_results(tmp_path, components=named_components(pd.DataFrame(samples, rows, columns), 3))
    sources = [Results([tmp_path])]
    weights, variances, scores = data_components.further_tables(sources, {}).values()
    assert (list(weights["column"]), list(scores["row"])) == (columns, rows)
    names = list(variances["component"])
    rebuilt = scores[names].to_numpy() @ weights[names].to_numpy().T + weights["mean"].to_numpy()
    np.testing.assert_allclose(rebuilt, samples)
    assert variances["explained"].sum() == pytest.approx(1)

    write_table(tmp_path / "t.tsv", data_components.measure(sources, {})[0])
    figure = data_components.draw(read_table(tmp_path / "t.tsv"))
    figure.draw_without_rendering()
    assert [text.get_text() for text in figure.axes[0].texts] == ["007", "NA", r"\$^\$", "d", "e"]
