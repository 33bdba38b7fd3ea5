"""Updates the measured numbers in the README and under docs/, when the target `record` is run.

Two kinds of HTML comment mark where they go. `TABLES_START` and `TABLES_END` enclose the tables in
docs/verdicts.md. A number in running text is marked like this, where the part in square brackets is
optional and selects the first subject that contains it:

    <!--claim-id[part of a subject] measured .2f-->0.42<!---->
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.report.numbers import MISSING, format_number
from attention_spectra.report.rows import STUDY_TITLES, Row

TABLES_START = "<!-- verdicts: start -->"
TABLES_END = "<!-- verdicts: end -->"
QUOTED_NUMBER = re.compile(
    r"(?P<opening><!--(?P<claim>[a-z-]+)(?:\[(?P<subject>.*?)\])? "
    r"(?P<column>measured|low|high|null|control) (?P<format>\S+?)-->)"
    r".*?<!---->"
)
COLUMNS = ("Claim", "Subject", "Measured", "95% interval", "Null", "Control", "Verdict")


def updated_docs(
    project: Path,
    rows: Sequence[Row],
    recorded_claims: Sequence[Mapping[str, str]],
    provenance: Mapping[str, Any],
) -> dict[Path, str]:
    """Return the new text of each page that quotes this run's results. Nothing is written."""
    texts = {}
    for page in (*project.glob("README.md"), *project.glob("docs/*.md")):
        old_text = page.read_text(encoding="utf-8")
        new_text = update_quoted_numbers(old_text, recorded_claims)
        if new_text != old_text:
            texts[page] = new_text

    page = project / "docs" / "verdicts.md"
    if page.is_file():
        text = texts.get(page) or page.read_text(encoding="utf-8")
        before, _, rest = text.partition(TABLES_START)
        _old_tables, end_marker, after = rest.partition(TABLES_END)
        if not end_marker:
            raise InputError(
                f"{page} has no place for the table; add the lines {TABLES_START} and {TABLES_END}"
            )
        tables = _verdict_tables(rows, provenance)
        texts[page] = f"{before}{TABLES_START}\n\n{tables}\n{TABLES_END}{after}"
    return texts


def update_quoted_numbers(text: str, recorded_claims: Sequence[Mapping[str, str]]) -> str:
    """Replace each marked number by its value in the claims of `config/recorded.json`.

    A number whose marker matches no claim is left as it is.
    """

    def replacement(match: re.Match[str]) -> str:
        subject = match["subject"] or ""
        for claim in recorded_claims:
            if claim["claim"] == match["claim"] and subject in claim["subject"]:
                value = format(float(claim[match["column"]]), match["format"]).replace("-", "−")
                return f"{match['opening']}{value}<!---->"
        return match[0]

    return QUOTED_NUMBER.sub(replacement, text)


def _verdict_tables(rows: Sequence[Row], provenance: Mapping[str, Any]) -> str:
    """Return a Markdown table of verdicts for each study, below a line on models and hardware."""
    lines = []
    if equipment := _models_and_devices(provenance):
        lines += [f"Measured with: {'; '.join(equipment)}.", ""]
    for study, title in STUDY_TITLES.items():
        study_rows = [row for row in rows if row.study == study]
        if study_rows:
            lines += [f"### {title}", "", _table_line(COLUMNS), "|---" * len(COLUMNS) + "|"]
            lines += [_table_line(_cells(row)) for row in study_rows]
            lines.append("")
    return "\n".join(lines)


def _models_and_devices(provenance: Mapping[str, Any]) -> list[str]:
    models = []
    for model in provenance["models"]:
        name = _escape(model["name"])
        models.append(f"{name} at commit `{model['commit'][:12]}`" if model["commit"] else name)
    devices = {_escape(f"{job['dtype']} on {job['device']}") for job in provenance["devices"]}
    return [*models, *sorted(devices)]


def _cells(row: Row) -> list[str]:
    return [
        f"`{row.claim}`",
        _escape(row.subject),
        format_number(row.measured),
        row.interval or MISSING,
        format_number(row.null),
        format_number(row.control),
        row.verdict,
    ]


def _table_line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _escape(text: str) -> str:
    """Put text on one line, and escape the characters that Markdown would interpret."""
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", " ".join(text.split()))
