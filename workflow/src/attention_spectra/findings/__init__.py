"""A finding is one file: a question, a table, its plot and its claims. See docs/findings.md.

These are the names that a finding of your own may import.
"""

from attention_spectra.findings.sources import Findings, Settings, Source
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
    "above",
    "all_of",
    "below",
    "context_axis",
    "curve",
    "draw_lines",
    "layer_axis",
    "level",
    "mean_interval",
    "panels",
    "window_accuracy",
]
