"""Writes `claims.tex`: a run's verdicts as LaTeX macros, so that a paper can quote its numbers."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

from attention_spectra.plots.latex import latex_text
from attention_spectra.report.numbers import three_digits
from attention_spectra.report.rows import NUMERIC_COLUMNS, Row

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
    keys = subject_keys(row.subject for row in rows)
    lines = [PREAMBLE]
    for row in rows:
        key = keys[row.subject]
        fields = {name: _latex_number(getattr(row, name)) for name in NUMERIC_COLUMNS}
        fields["replicates"] = str(row.replicates)
        fields["note"] = latex_text(row.note)
        fields["verdict"] = row.verdict
        lines.append(f"% {{{row.claim}}}{{{key}}}")  # the two arguments, for the user to copy
        for name, text in fields.items():
            macro = f"claim/{row.claim}/{key}/{name}"
            lines.append(rf"\expandafter\def\csname {macro}\endcsname{{{text}}}")
    return "\n".join(lines) + "\n"


def subject_keys(subjects: Iterable[str]) -> dict[str, str]:
    """Map each subject to a key of letters, digits, dots and hyphens, for use in a macro's name.

    If a key would be empty, or is taken by an earlier subject, a hash of the subject is appended.
    """
    keys: dict[str, str] = {}
    for subject in dict.fromkeys(subjects):
        in_ascii = unicodedata.normalize("NFKD", subject).encode("ascii", "ignore").decode()
        key = re.sub(r"[^A-Za-z0-9.]+", "-", in_ascii).strip("-")
        if not key or key in keys.values():
            suffix = hashlib.sha256(subject.encode()).hexdigest()[:6]
            key = f"{key or 'subject'}-{suffix}"
        keys[subject] = key
    return keys


def _latex_number(value: float) -> str:
    """Return the value as LaTeX that works in both text and mathematics, or a dash for NaN."""
    if math.isnan(value):
        return r"\mbox{--}"
    mantissa, _, exponent = three_digits(value).partition("e")
    text = mantissa.replace("inf", r"\infty")
    if exponent:
        text += rf"\times10^{{{int(exponent)}}}"
    return rf"\ensuremath{{{text}}}"
