"""Formats measured values for the report, the docs and the LaTeX macros."""

import math

MISSING = "–"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def three_digits(value: float) -> str:
    """Return three significant digits in ASCII, or the whole number from 100 up to a million."""
    if value == 0 or 99.5 <= abs(value) < 1e6:
        return str(round(value))
    return f"{value:#.3g}"


def format_number(value: float) -> str:
    """Return the value with typographic signs, such as "−3.20 × 10⁻⁹", or a dash for NaN."""
    if math.isnan(value):
        return MISSING
    mantissa, _, exponent = three_digits(value).replace("inf", "∞").partition("e")
    text = mantissa.replace("-", "−")
    if exponent:
        text += " × 10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    return text
