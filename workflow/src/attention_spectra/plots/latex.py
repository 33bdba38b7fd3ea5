"""Escapes any text, such as a model's name or a verdict's note, for the LaTeX files of a run.

The result is ASCII, so every LaTeX engine can print it, and no part of it runs as a command.
"""

import re
import unicodedata

_TEXT_ESCAPES = {
    **{character: rf"\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "—": "---",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "…": "...",
}
_MATH_SYMBOLS = {
    "−": "-",
    "½": "1/2",
    "α": r"\alpha",
    "β": r"\beta",
    "γ": r"\gamma",
    "δ": r"\delta",
    "ε": r"\varepsilon",
    "ζ": r"\zeta",
    "η": r"\eta",
    "θ": r"\theta",
    "κ": r"\kappa",
    "λ": r"\lambda",
    "μ": r"\mu",
    "ν": r"\nu",
    "ξ": r"\xi",
    "π": r"\pi",
    "ρ": r"\rho",
    "σ": r"\sigma",
    "τ": r"\tau",
    "φ": r"\phi",
    "χ": r"\chi",
    "ψ": r"\psi",
    "ω": r"\omega",
    "Δ": r"\Delta",
    "Σ": r"\Sigma",
    "√": r"\surd",
    "∞": r"\infty",
    "±": r"\pm",
    "×": r"\times",
    "·": r"\cdot",
    "≤": r"\le",
    "≥": r"\ge",
    "≈": r"\approx",
    "→": r"\to",
    "‖": r"\Vert",
}
_ACCENT_COMMANDS = {
    "\N{COMBINING GRAVE ACCENT}": r"\`",
    "\N{COMBINING ACUTE ACCENT}": r"\'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": r"\^",
    "\N{COMBINING TILDE}": r"\~",
    "\N{COMBINING DIAERESIS}": r"\"",
    "\N{COMBINING RING ABOVE}": r"\r",
    "\N{COMBINING CARON}": r"\v",
    "\N{COMBINING CEDILLA}": r"\c",
}


def latex_text(text: str) -> str:
    """Return the text as one line of LaTeX. A character with no command becomes its code point."""
    one_line = " ".join(unicodedata.normalize("NFC", text).split())
    return "".join(_latex_character(character) for character in one_line)


def _latex_character(character: str) -> str:
    if character in _MATH_SYMBOLS:
        return rf"\ensuremath{{{_MATH_SYMBOLS[character]}}}"
    if character in _TEXT_ESCAPES:
        return _TEXT_ESCAPES[character]
    if character.isascii() and character.isprintable():
        return character

    decomposed = unicodedata.normalize("NFKD", character)  # ² gives 2, and é gives e and an accent
    if script := re.match("<(super|sub)>", unicodedata.decomposition(character)):
        return rf"\text{script[1]}script{{{latex_text(decomposed)}}}"
    if len(decomposed) == 2:
        letter, accent = decomposed[0], decomposed[1]
        if letter.isascii() and letter.isalpha() and accent in _ACCENT_COMMANDS:
            return f"{_ACCENT_COMMANDS[accent]}{{{letter}}}"
    return f"{{[U+{ord(character):04X}]}}"
