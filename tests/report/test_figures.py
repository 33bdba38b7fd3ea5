"""What all figures share: panel letters, the subject's name, glyphs and node labels."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.text import Text
from PIL import Image

from attention_spectra.plots.labels import LabelPlacer
from attention_spectra.plots.networks import draw_labelled_graph
from attention_spectra.plots.theme import panels, save_figure

pytestmark = pytest.mark.filterwarnings("error:Glyph")  # matplotlib's warning of a missing glyph


def letters(figure):
    return [axes.get_title("left").strip() for axes in figure.axes]


@pytest.mark.parametrize(
    "title", ["Short", "A title that is wider than its own panel\nin two lines"]
)
def test_only_panels_get_letters_and_no_title_is_touched(tmp_path, title):
    figure, (first, key, image, last) = panels(1, 4)
    for axes in (first, first.twinx(), last):
        axes.plot([0, 1], label="line")
    key.set_axis_off()
    key.legend(handles=first.lines)
    figure.colorbar(image.imshow(np.eye(2)), ax=image)
    last.set_title(title)
    save_figure(figure, tmp_path, "f")
    assert letters(figure) == ["a", "", "b", "c", "", ""]
    figure.draw_without_rendering()
    (letter,) = (text for text in last.findobj(Text) if text.get_text().strip() == "c")
    box, above = letter.get_window_extent(), last.title.get_window_extent()
    assert not box.overlaps(above) or letter.get_text().count("\n") == title.count("\n") + 1
    assert ("\n" in letter.get_text()) == ("\n" in title)


def test_the_subject_is_written_above_a_figure_and_one_panel_has_no_letter(tmp_path):
    heights = []
    for subject in ("", r"$\nonsense$ on a ring"):
        figure, (axes,) = panels()
        axes.plot([0, 1])
        save_figure(figure, tmp_path, "f", subject)
        pixels = np.asarray(Image.open(tmp_path / "f.png").convert("L"))
        heights.append(len(pixels))
    assert letters(figure) == [""]
    assert pixels[: heights[1] - heights[0]].min() < 128


def test_characters_come_from_another_font_or_are_replaced_and_named(tmp_path, caplog, monkeypatch):
    bundled = ["DejaVu Sans", "Last Resort High-Efficiency", "STIXGeneral"]
    monkeypatch.setattr(font_manager, "get_font_names", lambda: bundled)
    figure, (axes,) = panels()
    axes.bar(["東京", "Paris"], [1, 2], label="大阪 line")
    axes.legend()
    axes.set_title("⌖")  # which STIX has
    save_figure(figure, tmp_path, "f", "東京 on a ring")
    assert [label.get_text() for label in axes.get_xticklabels()] == ["[2]", "Paris"]
    assert axes.get_title() == "⌖"
    assert figure.texts[0].get_text() == "[2] on a ring"
    assert "no font here can draw" in " ".join(figure.texts[1].get_text().split())
    assert "[1] for 大阪, [2] for 東京" in caplog.text


@pytest.mark.parametrize(
    ("count", "spread", "all_fit"), [(6, 1, True), (30, 0.02, False), (50, 1, False)]
)
def test_labels_are_whole_and_apart_or_counted(count, spread, all_fit):
    angles = np.arange(count) * 2 * np.pi / count
    x, y = np.array([np.cos(angles), np.sin(angles)]) * np.r_[1, np.full(count - 1, spread)]
    names = [f"Wolverhampton{node}" for node in range(count)]
    rows = pd.DataFrame({"mark": "node", "label": names, "x": x, "y": y, "shade": 0.5})
    figure, (axes,) = panels()
    draw_labelled_graph(axes, rows.assign(x_end=np.nan, y_end=np.nan))
    figure.draw_without_rendering()
    shown = [text for text in axes.texts if text.get_visible()]
    assert {text.get_text() for text in shown} <= set(names)
    assert not any(
        a.overlaps(b) for a, b in combinations([t.get_window_extent() for t in shown], 2)
    )
    (placer,) = axes.findobj(LabelPlacer)
    assert (len(shown) == count) == all_fit
    expected_note = "" if all_fit else f"{count - len(shown)} of {count} labels left out"
    assert placer.note.get_text() == expected_note
