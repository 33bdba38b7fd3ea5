"""Loads a finding's file, writes its tables and verdicts, and draws its figure.

docs/reference/findings.md describes the parts that such a file has.
"""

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
from attention_spectra.core.local_modules import allow_local_imports
from attention_spectra.core.tsv import read_table, write_table
from attention_spectra.findings.sources import Settings
from attention_spectra.metrics.criteria import capitalised
from attention_spectra.metrics.intervals import Interval
from attention_spectra.metrics.verdicts import Cases, Claim, Verdict
from attention_spectra.plots.parts import keep_panel, remove_headings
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
    """Import a built-in or a user's finding from its file, and check that it has every part."""
    name = f"finding_{file.stem}"
    finding = sys.modules[name] = ModuleType(name)
    vars(finding).update(__file__=str(file), CLAIMS={}, NEEDS=(), CONDITIONS=())
    vars(finding).update(further_tables=lambda *_: {})
    if not file.is_relative_to(Path(__file__).parent):
        allow_local_imports(file)
    try:
        # Python's bytecode cache would miss an edit that is made within the same second.
        exec(compile(file.read_bytes(), str(file), "exec"), vars(finding))
    except Exception as error:  # the user's code may raise anything
        problem = f"{type(error).__name__}: {first_line(error)}"
        raise InputError(
            f"the finding {file} cannot be imported ({problem}): correct it"
        ) from error
    if part := _missing_part(finding):
        raise InputError(f"the finding {file} needs {part}: see docs/reference/findings.md")
    return finding


def _missing_part(finding: ModuleType) -> str:
    """A description of the first part that the finding lacks, or "" if it is complete."""
    if not callable(getattr(finding, "measure", None)):
        return "a function `measure(sources, settings)`"
    if not callable(getattr(finding, "draw", None)):
        return "a function `draw(table)`"
    if hasattr(finding, "design") and not callable(finding.design):
        return "`design` to be a function `design(graph, placement, rng, settings)`"
    if len(caption(finding)) < 3:
        return "a docstring of three paragraphs: title, question, what is drawn"
    has_valid_claims = isinstance(finding.CLAIMS, dict) and all(
        re.fullmatch(r"[a-z0-9-]+", str(claim_id)) and callable(judge)
        for claim_id, judge in finding.CLAIMS.items()
    )
    if not has_valid_claims:
        return "`CLAIMS` to map ids such as `my-claim` to functions"
    return ""


def caption(finding: ModuleType) -> list[str]:
    """The paragraphs of the finding's docstring: its title, its question, and what is drawn."""
    blocks = re.split(r"\n\s*\n", (finding.__doc__ or "").strip())
    return [" ".join(block.split()) for block in blocks]


def tabulate(
    findings: Mapping[str, ModuleType], sources: Sequence[Any], settings: Settings, folder: Path
) -> None:
    """Write each finding's table, evidence and further tables, and all their verdicts."""
    rows = []
    for name, finding in findings.items():
        results = _run_finding(name, finding, list(sources), settings, folder)
        for claim_id, cases, remark in results:
            by_case = {"": cases} if isinstance(cases, Claim) else cases
            for case, claim in by_case.items():
                labels = {"finding": name, "claim": claim_id, "case": case}
                rows.append(labels | _claim_columns(claim, remark))
    write_table(folder / "claims.tsv", pd.DataFrame(rows, columns=list(COLUMNS)))


def _claim_columns(claim: Claim, remark: str) -> dict[str, Any]:
    note = claim.note
    if not note and claim.verdict == Verdict.INCONCLUSIVE:
        note = "More replicates would narrow the interval."
    return {
        "statement": claim.statement,
        "measured": claim.measured.estimate,
        "low": claim.measured.low,
        "high": claim.measured.high,
        "null": claim.null,
        "criterion": claim.criterion,
        "verdict": str(claim.verdict),
        "control": claim.control,
        "replicates": len(claim.measured.points),
        "note": f"{note} {remark}".strip(),
        "points": " ".join(f"{point:.4g}" for point in claim.measured.points),
    }


def _run_finding(
    name: str, finding: ModuleType, sources: list[Any], settings: Settings, folder: Path
) -> Iterator[tuple[str, Claim | Cases, str]]:
    """Write one finding's tables. Yield each claim's id, its cases, and a remark for its note."""
    try:
        for source in sources if finding.CONDITIONS else ():
            source.require(*finding.CONDITIONS)
        scope = sources[0].subject.clean[0].require(*finding.NEEDS) if finding.NEEDS else ""
        measured = finding.measure(sources, settings)
        further = finding.further_tables(sources, settings)
    except LacksMeasure as error:
        message = f"`{name}` is not drawn, because {error}"
        notice(message)
        write_table(folder / "figures" / f"{name}.tsv", pd.DataFrame({NOT_DRAWN: [message]}))
        untested = Claim(message, Interval(math.nan), math.nan, "none", Verdict.NOT_APPLICABLE)
        for claim_id in finding.CLAIMS:
            yield claim_id, untested, capitalised(f"{error}.")
        return
    if not (isinstance(measured, tuple) and isinstance(measured[0], pd.DataFrame)):
        raise InputError(
            f"the finding {finding.__file__}: `measure` must return two values, the figure's "
            "table and the evidence (or None)"
        )
    table, evidence = measured
    if scope:
        table = table.assign(**{SCOPE: scope})
    for file_name, content in {f"figures/{name}.tsv": table, **further}.items():
        if isinstance(content, str):
            (folder / file_name).write_text(content, encoding="utf-8")
        else:
            write_table(folder / file_name, content)
    if isinstance(evidence, pd.DataFrame):
        evidence = dict.fromkeys(finding.CLAIMS, evidence)
    for claim_id, rows in (evidence or {}).items():
        if claim_id not in finding.CLAIMS:
            raise InputError(
                f"the finding {finding.__file__} has evidence for `{claim_id}`: add it to `CLAIMS`"
            )
        # The evidence is read back, so that a verdict can be reproduced from the stored file.
        evidence_file = folder / "evidence" / f"{claim_id}.tsv"
        write_table(evidence_file, rows)
        yield claim_id, finding.CLAIMS[claim_id](read_table(evidence_file)), scope


def drawn(
    finding: ModuleType,
    table: pd.DataFrame,
    width: float | str = "auto",
    panel: str | None = None,
    heading: bool = True,
) -> Figure:
    """The finding's figure of `table`, `width` inches wide, or a panel on why there is none.

    With `panel`, only the panel of that letter is kept. Without `heading`, no heading is.
    """
    inches = None if isinstance(width, str) else width
    if list(table) == [NOT_DRAWN]:
        figure, panel = _not_drawn(table), None
    else:
        figure = finding.draw(table)
    if panel:
        keep_panel(figure, panel, inches)
    elif inches:
        fit_to_width(figure, inches)
    if finding.NEEDS and SCOPE in table:
        figure.suptitle(fill(table[SCOPE].iloc[0], round(figure.get_figwidth() * 17)), size=7)
    if not heading:
        remove_headings(figure)
    return figure


def _not_drawn(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=1.2)
    axes.set_axis_off()
    axes.text(0.5, 0.5, fill(table[NOT_DRAWN][0], 55), ha="center", va="center", parse_math=False)
    return figure
