"""Opens a finding's file, and turns it into tables, verdicts and a figure."""

import math
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from textwrap import fill
from types import ModuleType
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.errors import InputError, LacksMeasure, first_line, notice
from attention_spectra.core.tsv import read_table, write_table
from attention_spectra.findings.sources import Settings
from attention_spectra.metrics.intervals import Interval
from attention_spectra.metrics.verdicts import Claim, Verdict
from attention_spectra.plots.theme import panels
from attention_spectra.plots.width import fit_to_width

COLUMNS = (
    "finding",
    "claim",
    "case",
    "statement",
    "measured",
    "low",
    "high",
    "null",
    "criterion",
    "verdict",
    "control",
    "replicates",
    "note",
    "points",
)
NOT_DRAWN = "not drawn"  # the one column of a table that could not be made
SCOPE = "scope"  # a further column, if only some of the model's blocks were measured


def load_finding(file: Path) -> ModuleType:
    """The package's own findings and the user's are opened alike."""
    name = f"finding_{file.stem}"
    finding = sys.modules[name] = ModuleType(name)
    vars(finding).update(__file__=str(file), CLAIMS={}, NEEDS=(), further_tables=lambda _: {})
    try:
        # Compiled afresh: Python's own cache goes by the date, to the second.
        exec(compile(file.read_bytes(), str(file), "exec"), vars(finding))
    except Exception as error:  # the user's code may raise anything
        problem = f"{type(error).__name__}: {first_line(error)}"
        raise InputError(
            f"the finding {file} cannot be imported ({problem}): correct it"
        ) from error
    claims = finding.CLAIMS
    lacks = {
        "a function `measure(sources, settings)`": callable(getattr(finding, "measure", None)),
        "a function `draw(table)`": callable(getattr(finding, "draw", None)),
        "a docstring of three paragraphs: title, question, what is drawn": len(caption(finding))
        > 2,
        "`CLAIMS` to map ids such as `my-claim` to functions": isinstance(claims, dict)
        and all(re.fullmatch(r"[a-z0-9-]+", str(k)) and callable(f) for k, f in claims.items()),
    }
    for part, present in lacks.items():
        if not present:
            raise InputError(f"the finding {file} needs {part}: see docs/findings.md")
    return finding


def caption(finding: ModuleType) -> list[str]:
    blocks = re.split(r"\n\s*\n", (finding.__doc__ or "").strip())
    return [" ".join(block.split()) for block in blocks]


def tabulate(
    findings: Mapping[str, ModuleType], sources: Sequence[Any], settings: Settings, folder: Path
) -> None:
    """Write each finding's table, evidence and further tables, and all their verdicts."""
    rows = []
    for name, finding in findings.items():
        for claim, cases, scope in _judged(name, finding, list(sources), settings, folder):
            by_case = {"": cases} if isinstance(cases, Claim) else cases
            rows += [(name, claim, case, *_cells(own, scope)) for case, own in by_case.items()]
    write_table(folder / "claims.tsv", pd.DataFrame(rows, columns=list(COLUMNS)))


def _cells(claim: Claim, scope: str) -> tuple[Any, ...]:
    found, is_open = claim.measured, claim.verdict == Verdict.INCONCLUSIVE
    note = claim.note or ("More replicates would narrow the interval." if is_open else "")
    return (
        *(claim.statement, found.estimate, found.low, found.high, claim.null, claim.criterion),
        *(str(claim.verdict), claim.control, len(found.points)),
        f"{note} {scope}".strip(),
        " ".join(f"{point:.4g}" for point in found.points),
    )


def _judged(
    name: str, finding: ModuleType, sources: list[Any], settings: Settings, folder: Path
) -> Iterator[tuple[str, Any, str]]:
    """Each claim's id, its cases, and a remark for their notes."""
    try:
        scope = sources[0].subject.clean[0].require(*finding.NEEDS) if finding.NEEDS else ""
        measured = finding.measure(sources, settings)
        further = finding.further_tables(sources)
    except LacksMeasure as lack:
        notice(said := f"`{name}` is not drawn, because {lack}")
        write_table(folder / "figures" / f"{name}.tsv", pd.DataFrame({NOT_DRAWN: [said]}))
        open_claim = Claim(said, Interval(math.nan), math.nan, "none", Verdict.NOT_APPLICABLE)
        reason = f"{str(lack)[0].upper()}{str(lack)[1:]}."
        yield from ((claim, open_claim, reason) for claim in finding.CLAIMS)
        return
    if not (isinstance(measured, tuple) and isinstance(measured[0], pd.DataFrame)):
        raise InputError(
            f"the finding {finding.__file__}: `measure` must return two values, the figure's "
            "table and the evidence (or None)"
        )
    table, evidence = measured
    table = table.assign(**{SCOPE: scope}) if scope else table
    for file, own in {f"figures/{name}.tsv": table, **further}.items():
        if isinstance(own, str):
            (folder / file).write_text(own, encoding="utf-8")
        else:
            write_table(folder / file, own)
    if isinstance(evidence, pd.DataFrame):
        evidence = dict.fromkeys(finding.CLAIMS, evidence)
    for claim, own in (evidence or {}).items():
        if claim not in finding.CLAIMS:
            raise InputError(
                f"the finding {finding.__file__} has evidence for `{claim}`: add it to `CLAIMS`"
            )
        # A claim is a test on the table as it is stored.
        write_table(file_of_evidence := folder / "evidence" / f"{claim}.tsv", own)
        yield claim, finding.CLAIMS[claim](read_table(file_of_evidence)), scope


def drawn(finding: ModuleType, table: pd.DataFrame, width: float | str = "auto") -> Figure:
    figure = _not_drawn(table) if list(table) == [NOT_DRAWN] else finding.draw(table)
    if not isinstance(width, str):
        fit_to_width(figure, width)
    if finding.NEEDS and SCOPE in table:
        figure.suptitle(fill(table[SCOPE].iloc[0], round(figure.get_figwidth() * 17)), size=7)
    return figure


def _not_drawn(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=1.2)
    axes.set_axis_off()
    axes.text(0.5, 0.5, fill(table[NOT_DRAWN][0], 55), ha="center", va="center", parse_math=False)
    return figure
