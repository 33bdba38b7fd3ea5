"""Any text as LaTeX in ASCII, which prints it under every engine and runs none of it."""

import re
import unicodedata

_TEXT = {
    **{character: rf"\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "…": "..."},
}
_SYMBOLS = (  # each before its name
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta κkappa λlambda μmu νnu ξxi πpi ρrho "
    "σsigma τtau φphi χchi ψpsi ωomega ΔDelta ΣSigma √surd ∞infty ±pm ×times ·cdot ≤le ≥ge ≈approx "
    "→to ‖Vert"
)
_MATHS = {"−": "-", "½": "1/2", **{pair[0]: rf"\{pair[1:]}" for pair in _SYMBOLS.split()}}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def _character(character: str) -> str:
    if character in _MATHS:
        return rf"\ensuremath{{{_MATHS[character]}}}"
    if character in _TEXT or " " <= character <= "~":
        return _TEXT.get(character, character)
    plain = unicodedata.normalize("NFKD", character)
    if script := re.match("<(super|sub)>", unicodedata.decomposition(character)):
        return rf"\text{script[1]}script{{{latex_text(plain)}}}"
    if len(plain) == 2 and plain[0].isascii() and plain[0].isalpha() and plain[1] in _ACCENTS:
        return rf"\{_ACCENTS[plain[1]]}{{{plain[0]}}}"
    return f"{{[U+{ord(character):04X}]}}"


def latex_text(text: str) -> str:
    """A character that LaTeX has no name for is written as its code point."""
    return "".join(map(_character, " ".join(unicodedata.normalize("NFC", text).split())))
