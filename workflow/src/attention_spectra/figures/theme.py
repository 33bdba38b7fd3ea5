"""The name under which the first manual's recipe imports `plots.theme`."""

from attention_spectra.plots.theme import *  # noqa: F403
