"""One look for every figure: journal widths, colour-blind safe colours, embedded TrueType."""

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
from attention_spectra.plots.glyphs import replace_boxes
from attention_spectra.plots.letters import lay_out_with_letters

COLUMN, PAGE = 3.4, 7.0  # inches

# Okabe and Ito's colours
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
GREY, INK = "#8c8c8c", "#222222"
UNMEASURED = "0.8"  # behind a map whose white means zero
SEQUENTIAL = "viridis"
NULL: dict[str, Any] = {"color": GREY, "linestyle": ":"}
THEORY: dict[str, Any] = {"color": INK, "linestyle": "--", "linewidth": 0.9}

_STYLE: dict[Any, Any] = {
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
    "pdf.fonttype": 42,
}


class Sheet(Figure):
    """A figure that shows itself in a notebook, and is saved with the lines above and below it."""

    page: Bbox | None = None

    def savefig(self, fname: Any, **options: Any) -> None:
        super().savefig(fname, **{"bbox_inches": self.page, **options})

    def _repr_png_(self) -> bytes:
        self.savefig(picture := io.BytesIO(), format="png", dpi=130)
        return picture.getvalue()


def panels(
    rows: int = 1, columns: int = 1, *, height: float = 2.4, **options: Any
) -> tuple[Figure, list[Axes]]:
    """A figure `height` inches tall and its axes, row by row. One column of axes is one journal
    column wide, and more take the page."""
    import seaborn as sns  # it takes a second, which a job that only makes tables need not pay

    sns.set_theme(context="paper", style="ticks", palette=list(PALETTE), rc=_STYLE)
    figure = Sheet(figsize=(COLUMN if columns == 1 else PAGE, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def band(axes: Axes, rows: pd.DataFrame, x: str, y: str, **style: Any) -> None:
    """A line, shaded between the columns `low` and `high`."""
    (line,) = axes.plot(rows[x], rows[y], **style)
    axes.fill_between(
        rows[x], rows["low"], rows["high"], color=line.get_color(), alpha=0.18, linewidth=0
    )


def shades(count: int) -> list[Any]:
    """Colours for an ordered family of lines."""
    return [mpl.colormaps[SEQUENTIAL](0.85 * step / max(count - 1, 1)) for step in range(count)]


def literal(text: str) -> str:
    """Users' text, safe from being read as mathematics."""
    return text.replace("$", r"\$")


def finish(figure: Figure, name: str, subject: str) -> Bbox:
    """Add panel letters, and the subject's name in a line above; the page that holds it all."""
    remark: dict[str, Any] = {"x": 0.01, "size": 7, "color": "#555555", "in_layout": False}
    letters = round(figure.get_figwidth() * 16)
    heading = figure.text(y=1, s=fill(subject, letters), va="bottom", parse_math=False, **remark)
    footing = figure.text(y=0, s="", va="top", **remark)
    if key := replace_boxes(figure):
        said = "Numbers in brackets stand for text that no font here can draw: see the notices."
        footing.set_text(fill(said, letters))
        notice(
            f"No installed font can draw some text of `{name}`, so it shows "
            + ", ".join(f"{number} for {text}" for text, number in key.items())
        )
    lay_out_with_letters(figure)
    # The page grows to hold these lines, and anything else that its edge would cut.
    remarks = [text.get_window_extent().padded(3) for text in (heading, footing) if text.get_text()]
    inches = [box.transformed(figure.dpi_scale_trans.inverted()) for box in remarks]
    page = Bbox.union([figure.bbox_inches, figure.get_tightbbox(), *inches])
    if isinstance(figure, Sheet):
        figure.page = page
    return page


def save_figure(figure: Figure, folder: Path, name: str, subject: str = "") -> None:
    """Finished, as PNG and PDF."""
    page = finish(figure, name, subject)
    figure.savefig(folder / f"{name}.png", dpi=220, bbox_inches=page)
    figure.savefig(
        folder / f"{name}.pdf", dpi=400, bbox_inches=page, metadata={"CreationDate": None}
    )
