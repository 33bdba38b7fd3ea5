"""The experiments of the PCA study. Each takes its settings and yields raw measurements."""
