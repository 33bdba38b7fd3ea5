"""The names that a user's own finding may import. docs/reference/findings.md shows how to use them.

A finding is one file that asks one question, and holds the table, the plot and the claims that
answer it. The built-in findings are in the sub-packages.
"""

from attention_spectra.core.interventions import ablate_heads, edit_states
from attention_spectra.findings.designs import Walks
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.criteria import compared, judged, over, under
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.intervals import mean_interval
from attention_spectra.metrics.predictions import window_accuracy
from attention_spectra.metrics.verdicts import Claim, Verdict, above, all_of, below
from attention_spectra.plots.lines import context_axis, draw_lines, layer_axis
from attention_spectra.plots.theme import panels

__all__ = [
    "Claim",
    "Findings",
    "Settings",
    "Source",
    "Verdict",
    "Walks",
    "ablate_heads",
    "above",
    "all_of",
    "below",
    "compared",
    "context_axis",
    "curve",
    "draw_lines",
    "edit_states",
    "judged",
    "layer_axis",
    "level",
    "mean_interval",
    "over",
    "panels",
    "under",
    "window_accuracy",
]
