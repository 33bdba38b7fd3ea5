"""Creates, finishes and saves figures in the project's one style.

The style has a journal's widths, colours that colour-blind readers can tell apart, and TrueType
fonts embedded in the PDF.
"""

import io
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from attention_spectra.core.errors import notice
from attention_spectra.plots.glyphs import replace_missing_glyphs
from attention_spectra.plots.letters import lay_out_with_letters

COLUMN, PAGE = 3.4, 7.0  # the widths of a journal's column and page, in inches

# These three colours of Okabe and Ito's each mean one thing, in every figure.
SHUFFLED_COLOUR = "#E69F00"  # the shuffled walk
CONTROL_COLOUR = "#009E73"  # a control that learns nothing
OWN_WORD_COLOUR = "#D55E00"  # own-word states
# These tell apart what a figure's legend names. The subject that is measured has the first.
BLUE, SKY, PURPLE = "#0072B2", "#56B4E9", "#CC79A7"
WINE, OLIVE, INDIGO = "#882255", "#999933", "#332288"  # Paul Tol's
PALETTE = (BLUE, WINE, OLIVE, SKY, PURPLE, INDIGO)

GREY, INK = "#8c8c8c", "#222222"
UNMEASURED = "0.8"  # the grey of a heat map's missing cells, since white there means zero
SEQUENTIAL = "viridis"

# The line styles of a value expected by chance, and of a prediction or a criterion.
NULL: dict[str, Any] = {"color": GREY, "linestyle": ":"}
THEORY: dict[str, Any] = {"color": INK, "linestyle": "--", "linewidth": 0.9}

_REPLACED_TEXT_FOOTER = (
    "Numbers in brackets stand for text that no font here can draw: see the notices."
)
_RC_PARAMS: dict[Any, Any] = {
    "font.family": "DejaVu Sans",  # ships with matplotlib, so every machine draws the same
    "font.size": 7.5,
    "axes.labelsize": 7.5,
    "axes.titlesize": 8,
    "figure.labelsize": 7.5,
    "figure.titlesize": 8.5,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 6.5,
    "legend.title_fontsize": 7,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 3,
    "ytick.major.size": 3,
    "xtick.minor.size": 1.6,
    "ytick.minor.size": 1.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # TrueType
}


class CaptionedFigure(Figure):
    """A figure that is saved with the text that `finish` adds, and that notebooks can display."""

    saved_area: Bbox | None = None  # in inches; set by `finish`

    def savefig(self, fname: Any, **options: Any) -> None:
        options.setdefault("bbox_inches", self.saved_area)
        super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        png = io.BytesIO()
        self.savefig(png, format="png", dpi=130)
        return png.getvalue()


def panels(
    rows: int = 1, columns: int = 1, *, height: float = 2.4, **options: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure in the project's style, and a flat list of its axes, row by row.

    The figure is `height` inches tall. With one column of axes it is as wide as a journal's column,
    and with more as wide as its page. `options` are passed to matplotlib's `Figure.subplots`.
    """
    import seaborn as sns  # imported here because it takes a second, and many jobs draw nothing

    sns.set_theme(context="paper", style="ticks", palette=list(PALETTE), rc=_RC_PARAMS)
    width = COLUMN if columns == 1 else PAGE
    figure = CaptionedFigure(figsize=(width, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def band(axes: Axes, rows: pd.DataFrame, x: str, y: str, **style: Any) -> None:
    """Draw the column `y` against the column `x`, and shade between `low` and `high`."""
    (line,) = axes.plot(rows[x], rows[y], **style)
    axes.fill_between(
        rows[x], rows["low"], rows["high"], color=line.get_color(), alpha=0.18, linewidth=0
    )


def shades(count: int) -> list[Any]:
    """Return `count` colours from dark to light, for lines that have a natural order."""
    return [mpl.colormaps[SEQUENTIAL](0.85 * step / max(count - 1, 1)) for step in range(count)]


def literal(text: str) -> str:
    """Escape dollar signs, so that matplotlib does not take a user's text for mathematics."""
    return text.replace("$", r"\$")


def finish(figure: Figure, name: str, subject: str) -> Bbox:
    """Write the subject above a drawn figure, add panel letters, and replace missing glyphs.

    `name` is the finding's, for notices. Returns the area to save, in inches, which reaches beyond
    the figure to hold the added lines and anything else that its edge would cut off.
    """
    style: dict[str, Any] = {"x": 0.01, "size": 7, "color": "#555555", "in_layout": False}
    line_length = round(figure.get_figwidth() * 16)  # in characters
    header = figure.text(y=1, s=fill(subject, line_length), va="bottom", parse_math=False, **style)
    footer = figure.text(y=0, s="", va="top", **style)
    if replacements := replace_missing_glyphs(figure):
        footer.set_text(fill(_REPLACED_TEXT_FOOTER, line_length))
        listing = ", ".join(f"{number} for {text}" for text, number in replacements.items())
        notice(f"No installed font can draw some text of `{name}`, so it shows {listing}")
    lay_out_with_letters(figure)

    pixels_to_inches = figure.dpi_scale_trans.inverted()
    added_lines = [
        text.get_window_extent().padded(3).transformed(pixels_to_inches)
        for text in (header, footer)
        if text.get_text()
    ]
    saved_area = Bbox.union([figure.bbox_inches, figure.get_tightbbox(), *added_lines])
    if isinstance(figure, CaptionedFigure):
        figure.saved_area = saved_area
    return saved_area


def save_figure(figure: Figure, folder: Path, name: str, subject: str = "") -> None:
    """Apply `finish` to a drawn figure, and save it in `folder` as `name`.png and `name`.pdf."""
    saved_area = finish(figure, name, subject)
    figure.savefig(folder / f"{name}.png", dpi=220, bbox_inches=saved_area)
    # Without a date, the same figure always gives the same bytes.
    figure.savefig(
        folder / f"{name}.pdf", dpi=400, bbox_inches=saved_area, metadata={"CreationDate": None}
    )
