"""Figures of the attention-PCA study."""
