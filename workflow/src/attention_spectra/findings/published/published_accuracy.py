"""Does Llama-3.1-8B learn slowly, then fast?

Park et al. (arXiv 2501.00070) describe a slow phase of learning, then a fast one. Our small models
show no such break. Does the same test find it in the model that they used?

The accuracy on the 4 × 4 grid is from the 16 walks that Andy Arditi has published, which share one
placement of the words. The fit has two straight pieces in log context, and ends where accuracy has
made nine tenths of its rise. The band is the 95% interval over the walks.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.curves import curve
from attention_spectra.metrics.intervals import SHARE
from attention_spectra.metrics.transitions import (
    binned,
    fit_to_mean,
    has_transition,
    replicate_fits,
)
from attention_spectra.pca.results import Results
from attention_spectra.plots.lines import Style, context_axis, draw_lines
from attention_spectra.plots.theme import BLUE, THEORY, panels

STYLES: dict[str, Style] = {
    "model": {"color": BLUE, "marker": "o", "markersize": 2.5, "linestyle": ""},
    "two pieces": THEORY,
}


def measure(sources: list[Results], _settings: Settings) -> Findings:
    (folder,) = sources[0].folders
    with np.load(folder / "accuracies.npz") as file:
        contexts, accuracy = binned(file["all_accs"])
    rows = [
        curve("accuracy", "model", contexts, accuracy, SHARE),
        curve("accuracy", "two pieces", *fit_to_mean(contexts, accuracy)),
    ]
    return pd.concat(rows), replicate_fits(contexts, accuracy).assign(control=np.nan)


def draw(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels()
    draw_lines(axes, table, "accuracy", STYLES)
    context_axis(axes)
    axes.set(ylabel="Probability on neighbours", ylim=(0, 1.02))
    axes.legend(loc="upper left")
    return figure


CLAIMS = {"transition": has_transition}
