"""Keeps a figure free of the boxes that a font draws for characters that it lacks."""

import re

from matplotlib import font_manager
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure
from matplotlib.text import Text


def _lacking(characters: set[str], font: font_manager.FontProperties) -> set[str]:
    has = font_manager.get_font(font_manager.findfont(font)).get_charmap()
    return {character for character in characters if ord(character) not in has}


def _other_fonts(characters: set[str]) -> tuple[list[str], set[str]]:
    """Installed families that draw some of the characters, and the characters that none draws."""
    families = []
    for family in sorted(font_manager.get_font_names()):
        if characters and not family.startswith("Last Resort"):  # which has a box for everything
            left = _lacking(characters, font_manager.FontProperties(family=[family]))
            families += [family] if left != characters else []
            characters = left
    return families, characters


def replace_boxes(figure: Figure) -> dict[str, str]:
    """Use another installed font, or else a number in brackets; those numbers, by text."""
    axes = [axis for own in figure.axes for axis in (own.xaxis, own.yaxis)]
    ticks = {axis: axis.get_ticklabels() for axis in axes}  # this gives them their text
    texts = figure.findobj(Text)
    lacks = {
        text: _lacking(set(text.get_text()) - {"\n"}, text.get_fontproperties())
        for text in texts
        if not text.get_text().isascii()
    }
    if not (missing := set().union(*lacks.values())):
        return {}
    families, missing = _other_fonts(missing)
    for text in filter(lacks.get, texts):
        text.set_fontfamily([*text.get_fontfamily(), *families])
        if is_math_text(text.get_text()):  # which is set in one font alone
            missing |= lacks[text]
    if not missing:
        return {}
    run = re.compile(f"[{re.escape(''.join(missing))}]+")
    found = sorted({part for text in texts for part in run.findall(text.get_text())})
    key = {part: f"[{index}]" for index, part in enumerate(found, 1)}
    changed = [text for text in texts if run.search(text.get_text())]
    for text in changed:
        text.set_text(run.sub(lambda part: key[part[0]], text.get_text()))
    for axis, labels in ticks.items():
        if set(labels) & set(changed):  # or the axis would write them again
            axis.set_ticks(axis.get_ticklocs(), [label.get_text() for label in labels])
    return key
