"""Graphs, their spectra and walks on them."""
