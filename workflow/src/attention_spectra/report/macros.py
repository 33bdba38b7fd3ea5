"""Writes `claims.tex`: a run's verdicts as LaTeX macros, so that a paper can quote its numbers."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from attention_spectra.plots.latex import latex_text
from attention_spectra.report.numbers import three_digits
from attention_spectra.report.rows import NUMERIC_COLUMNS, USER_STUDY, Row

PREAMBLE = r"""% Written by Attention Spectra. \input this file, then write for example
%   \claimmeasured{CLAIM}{SUBJECT} \claiminterval{CLAIM}{SUBJECT} \claimverdict{CLAIM}{SUBJECT}
% with the names of a line below. \claimlow, \claimhigh, \claimnull, \claimcontrol,
% \claimreplicates and \claimnote work alike.
\providecommand{\claimfield}[3]{\ifcsname claim/#2/#3/#1\endcsname
  \csname claim/#2/#3/#1\endcsname\else\errmessage{No claim #2 about #3}\fi}
\providecommand{\claimmeasured}{\claimfield{measured}}
\providecommand{\claimlow}{\claimfield{low}}
\providecommand{\claimhigh}{\claimfield{high}}
\providecommand{\claimnull}{\claimfield{null}}
\providecommand{\claimcontrol}{\claimfield{control}}
\providecommand{\claimreplicates}{\claimfield{replicates}}
\providecommand{\claimnote}{\claimfield{note}}
\providecommand{\claimverdict}{\claimfield{verdict}}
\providecommand{\claiminterval}[2]{[\claimlow{#1}{#2},~\claimhigh{#1}{#2}]}
"""


def latex_macros(rows: Sequence[Row]) -> str:
    """Return the text of `claims.tex`, which defines a macro for each field of each verdict."""
    keys = _distinct((_stable_subject(row) for row in rows), _key)
    released_keys = _distinct((row.subject for row in rows), _released_key)
    lines = [PREAMBLE]
    for row in rows:
        fields = {name: _latex_number(getattr(row, name)) for name in NUMERIC_COLUMNS}
        fields["replicates"] = str(row.replicates)
        fields["note"] = latex_text(row.note)
        fields["verdict"] = row.verdict
        key, released = keys[_stable_subject(row)], released_keys[row.subject]
        lines.append(f"% {{{row.claim}}}{{{key}}}")  # the two arguments, for the user to copy
        for each in [key] if released in keys.values() else [key, released]:
            for name, text in fields.items():
                macro = f"claim/{row.claim}/{each}/{name}"
                lines.append(rf"\expandafter\def\csname {macro}\endcsname{{{text}}}")
    return "\n".join(lines) + "\n"


def _stable_subject(row: Row) -> str:
    """The row's subject. Where its title counts the run's models, the finding stands for that."""
    if row.study == USER_STUDY or row.finding == "model_scaling":
        return f"{row.finding}: {row.case}"
    return row.subject


def _key(subject: str) -> str:
    """The subject as it can stand in a macro's name. If that loses a name, a hash is appended."""
    key = re.sub(r"[^A-Za-z0-9.@_/]+", "-", _in_ascii(subject)).strip("-")
    return key if subject.replace("ε", "").isascii() and key else _with_hash(key, subject)


def _released_key(subject: str) -> str:
    """The key that releases 0.1 and 0.2 gave, under which the macros are defined too."""
    key = re.sub(r"[^A-Za-z0-9.]+", "-", _in_ascii(subject)).strip("-")
    return key or _with_hash(key, subject)


def _distinct(subjects: Iterable[str], key_of: Callable[[str], str]) -> dict[str, str]:
    """Each subject's key, with a hash appended if an earlier subject has taken it."""
    keys: dict[str, str] = {}
    for subject in dict.fromkeys(subjects):
        key = key_of(subject)
        keys[subject] = _with_hash(key, subject) if key in keys.values() else key
    return keys


def _in_ascii(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def _with_hash(key: str, subject: str) -> str:
    return f"{key or 'subject'}-{hashlib.sha256(subject.encode()).hexdigest()[:6]}"


def _latex_number(value: float) -> str:
    """Return the value as LaTeX that works in both text and mathematics, or a dash for NaN."""
    if math.isnan(value):
        return r"\mbox{--}"
    mantissa, _, exponent = three_digits(value).partition("e")
    text = mantissa.replace("inf", r"\infty")
    if exponent:
        text += rf"\times10^{{{int(exponent)}}}"
    return rf"\ensuremath{{{text}}}"
