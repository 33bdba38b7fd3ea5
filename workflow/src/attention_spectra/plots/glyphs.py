"""Handles characters that a figure's font lacks, which matplotlib would draw as empty boxes.

Users' node and column names can be in any script. Another installed font draws them if one can.
Otherwise they are replaced by numbers in brackets.
"""

import re

from matplotlib import font_manager
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure
from matplotlib.text import Text


def replace_missing_glyphs(figure: Figure) -> dict[str, str]:
    """Give the figure's texts fallback fonts, and replace what no font can draw.

    Returns each piece of text that was replaced, with its replacement, such as `{"東京": "[1]"}`.
    """
    # Tick labels get their text only when they are first asked for, so this must come first.
    tick_labels = {
        axis: axis.get_ticklabels() for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)
    }
    texts = figure.findobj(Text)
    undrawable = _add_fallback_fonts(texts)
    if not undrawable:
        return {}

    pattern = re.compile(f"[{re.escape(''.join(undrawable))}]+")
    pieces = sorted({piece for text in texts for piece in pattern.findall(text.get_text())})
    replacements = {piece: f"[{number}]" for number, piece in enumerate(pieces, 1)}
    affected = {text for text in texts if pattern.search(text.get_text())}
    for text in affected:
        text.set_text(pattern.sub(lambda match: replacements[match[0]], text.get_text()))
    for axis, labels in tick_labels.items():
        if affected.intersection(labels):
            # Fix the new labels, or the axis would restore the old ones when it is drawn.
            axis.set_ticks(axis.get_ticklocs(), [label.get_text() for label in labels])
    return replacements


def _add_fallback_fonts(texts: list[Text]) -> set[str]:
    """Add fonts to the texts that need them, and return the characters still without a glyph."""
    missing_by_text = {}
    for text in texts:
        if not text.get_text().isascii():
            characters = set(text.get_text()) - {"\n"}
            if missing := _missing_from(text.get_fontproperties(), characters):
                missing_by_text[text] = missing
    if not missing_by_text:
        return set()

    families, undrawable = _find_fallback_fonts(set().union(*missing_by_text.values()))
    for text, missing in missing_by_text.items():
        text.set_fontfamily([*text.get_fontfamily(), *families])
        if is_math_text(text.get_text()):  # matplotlib uses no fallback font in mathematics
            undrawable |= missing
    return undrawable


def _find_fallback_fonts(characters: set[str]) -> tuple[list[str], set[str]]:
    """Return installed font families that draw these characters, and those that none draws."""
    families = []
    for family in sorted(font_manager.get_font_names()):
        if not characters:
            break
        if family.startswith("Last Resort"):  # this font has a box for every character
            continue
        still_missing = _missing_from(font_manager.FontProperties(family=[family]), characters)
        if still_missing != characters:
            families.append(family)
        characters = still_missing
    return families, characters


def _missing_from(font: font_manager.FontProperties, characters: set[str]) -> set[str]:
    """Return those of the characters for which the font has no glyph."""
    charmap = font_manager.get_font(font_manager.findfont(font)).get_charmap()
    return {character for character in characters if ord(character) not in charmap}
