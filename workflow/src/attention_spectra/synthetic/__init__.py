"""The synthetic model of arXiv 2507.13540, its long-walk limit, and the controls."""
