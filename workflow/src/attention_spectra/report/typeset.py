"""Turns the plain text of captions and claims into HTML for the report.

Powers become superscripts, indices subscripts, text in backticks code, and arXiv ids links.
"""

import re

from markupsafe import Markup, escape

from attention_spectra.report.rows import USER_STUDY

_CODE = r"`(?P<code>[^`]+)`"
_ARXIV_ID = r"arXiv:? ?(?P<arxiv>\d{4}\.\d{4,5})"
_BRACKETED_POWER = r"(?<=\S)\^[({](?P<bracketed>[^(){}]+)[)}]"  # L^(−1/145)
_BARE_POWER = r"(?<=\S)\^(?P<power>[−-]?(?:\d+(?:[./]\d+)?|\w))"  # k^-1/2, Σ^½
# One letter with an index of one or two characters: ρ_A, but not my_file.
_INDEX = r"(?<![\w.])(?P<base>[^\W\d_])_(?P<index>[A-Za-z\d]{1,2})(?![A-Za-z\d_])"
_NOTATION = re.compile("|".join([_CODE, _ARXIV_ID, _BRACKETED_POWER, _BARE_POWER, _INDEX]))


def typeset(text: str, study: str = "") -> Markup:
    """Return the text as safe HTML. The text of a user's finding is only escaped."""
    escaped = escape(text)
    if study == USER_STUDY:
        return escaped
    return Markup(_NOTATION.sub(_as_html, str(escaped)))


def _as_html(match: re.Match[str]) -> str:
    if match["code"]:
        return f"<code>{match['code']}</code>"
    if match["arxiv"]:
        return f'<a href="https://arxiv.org/abs/{match["arxiv"]}">{match[0]}</a>'
    if match["base"]:
        return f"{match['base']}<sub>{match['index']}</sub>"
    exponent = match["bracketed"] or match["power"]
    return f"<sup>{exponent.replace('-', '−')}</sup>"
