"""Attention heads that perform PCA: operators, risks, optimisers and baselines."""
