"""The name under which the first manual's recipe imports `plots.lines`."""

from attention_spectra.plots.lines import *  # noqa: F403
