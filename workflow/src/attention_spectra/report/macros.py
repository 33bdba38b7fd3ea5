"""The verdicts as LaTeX macros, so that a paper's numbers follow the run."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

from attention_spectra.plots.latex import latex_text
from attention_spectra.report.rows import NUMBERS, Row, digits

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


def subject_keys(subjects: Iterable[str]) -> dict[str, str]:
    """Only letters, digits, dots and hyphens. Of two that read alike, the later gets a suffix."""
    keys: dict[str, str] = {}
    for subject in dict.fromkeys(subjects):
        plain = unicodedata.normalize("NFKD", subject).encode("ascii", "ignore").decode()
        key = re.sub(r"[^A-Za-z0-9.]+", "-", plain).strip("-")
        if not key or key in keys.values():
            key = f"{key or 'subject'}-{hashlib.sha256(subject.encode()).hexdigest()[:6]}"
        keys[subject] = key
    return keys


def _number(value: float) -> str:
    if math.isnan(value):
        return r"\mbox{--}"
    text = re.sub(r"e(.+)", lambda power: rf"\times10^{{{int(power[1])}}}", digits(value))
    return r"\ensuremath{" + text.replace("inf", r"\infty") + "}"


def latex_macros(rows: Sequence[Row]) -> str:
    keys, lines = subject_keys(row.subject for row in rows), [PREAMBLE]
    for row in rows:
        fields = {name: _number(getattr(row, name)) for name in NUMBERS}
        fields |= {"replicates": str(row.replicates), "note": latex_text(row.note)}
        fields["verdict"] = row.verdict
        lines.append(f"% {{{row.claim}}}{{{keys[row.subject]}}}")
        lines += [
            rf"\expandafter\def\csname claim/{row.claim}/{keys[row.subject]}/{name}\endcsname"
            f"{{{text}}}"
            for name, text in fields.items()
        ]
    return "\n".join(lines) + "\n"
