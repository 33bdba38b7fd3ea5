"""A fitted slope as text."""

import math

import pandas as pd


def slope_text(rows: pd.DataFrame) -> str:
    """From the columns `slope` and `slope_high`: the estimate and its 95% margin."""
    slope, high = rows["slope"].iloc[0], rows["slope_high"].iloc[0]
    margin = "" if math.isnan(high) else f" ± {max(high - slope, 0.01):.2f}"
    return f"slope {slope:.2f}{margin}".replace("-", "−")
