"""Graphs with a word on each node: built-in families, spectra, and random walks."""
