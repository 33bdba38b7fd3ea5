"""Updates the measured results in the README and under docs/, when the target `record` is run.

HTML comments mark where they go. A number in running text is marked like the first line below. The
name of a reference run and the part of a subject are optional, and the first subject that contains
that part is meant. The other lines enclose a run's tables, and the table of all models' verdicts.

    <!--reference:claim-id[part of a subject] measured .2f-->0.42<!---->
    <!-- verdicts reference: start --> … <!-- verdicts reference: end -->
    <!-- by model: start --> … <!-- by model: end -->
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.report.numbers import MISSING, format_number
from attention_spectra.report.rows import NUMERIC_COLUMNS, STUDY_TITLES

Recorded = Mapping[str, Any]  # the content of a `config/recorded*.json`
DEFAULT_REFERENCE = "default"
TABLES_START = "<!-- verdicts: start -->"
TABLES_END = "<!-- verdicts: end -->"
QUOTED_NUMBER = re.compile(
    r"(?P<opening><!--(?:(?P<reference>\w+):)?(?P<claim>[a-z_-]+)(?:\[(?P<subject>.*?)\])? "
    r"(?P<column>measured|low|high|null|control|verdict)(?: (?P<format>\S+?))?-->)"
    r".*?<!---->"
)
GENERATED_PART = re.compile(
    r"(?P<opening><!-- (?P<name>by model|verdicts(?: (?P<reference>\w+))?): start -->)"
    r".*?(?P<closing><!-- (?P=name): end -->)",
    re.DOTALL,
)
COLUMNS = ("Claim", "Subject", "Measured", "95% interval", "Null", "Control", "Verdict")
# The claims of the table of all models' verdicts, with the words that it has for them.
HEADLINES = {
    "graph-geometry": "The words draw the graph",
    "stored-graph": "A smooth map is stored, beyond an echo",
    "attention-writes-graph": "Attention writes it",
    "theory-predicts-blocks": "The paper's attention predicts part of that",
    "low-pass": "The filter is low-pass",
    "energy-as-printed": "The smooth modes' energy rises, as plotted",
    "context-rate": "A word's tokens converge at the theorem's rate",
    "denoising": "Noise is corrected",
}
SIGNS = {"holds": "holds", "fails": "**fails**", "inconclusive": "open", "not applicable": MISSING}


def updated_docs(project: Path, references: Mapping[str, Recorded]) -> dict[Path, str]:
    """Return the new text of each page whose results have changed. Nothing is written."""
    texts = {}
    for page in (*project.glob("README.md"), *project.glob("docs/**/*.md")):
        old_text = page.read_text(encoding="utf-8")
        if page.name == "verdicts.md" and not GENERATED_PART.search(old_text):
            raise InputError(
                f"{page} has no place for the table; add the lines {TABLES_START} and {TABLES_END}"
            )
        new_text = with_results(old_text, references)
        if new_text != old_text:
            texts[page] = new_text
    return texts


def with_results(text: str, references: Mapping[str, Recorded]) -> str:
    """Fill in all that the text marks. What matches no recorded result is left as it is."""

    def number(match: re.Match[str]) -> str:
        recorded = references.get(match["reference"] or DEFAULT_REFERENCE, {})
        for claim in (*recorded.get("claims", ()), *recorded.get("scores", ())):
            if claim["claim"] == match["claim"] and (match["subject"] or "") in claim["subject"]:
                value = claim[match["column"]]
                if match["format"]:
                    value = format(float(value), match["format"]).replace("-", "−")
                return f"{match['opening']}{value}<!---->"
        return match[0]

    def part(match: re.Match[str]) -> str:
        if match["name"] == "by model":
            content = _verdicts_by_model(references)
        elif recorded := references.get(match["reference"] or DEFAULT_REFERENCE):
            content = _verdict_tables(recorded)
        else:
            return match[0]
        return f"{match['opening']}\n\n{content}\n{match['closing']}"

    return GENERATED_PART.sub(part, QUOTED_NUMBER.sub(number, text))


def _verdict_tables(recorded: Recorded) -> str:
    """Return a Markdown table of verdicts for each study, below a line on models and hardware."""
    parts = []
    if equipment := _models_and_devices(recorded):
        parts.append(f"Measured with: {'; '.join(equipment)}.\n")
    for study, title in STUDY_TITLES.items():
        if rows := [_cells(claim) for claim in recorded["claims"] if claim["study"] == study]:
            parts.append(f"### {title}\n\n{_table(COLUMNS, rows)}")
    return "\n".join(parts)


def _verdicts_by_model(references: Mapping[str, Recorded]) -> str:
    """A table of the `HEADLINES` on the grid. A model in several runs counts with its longest."""
    verdicts: dict[str, dict[str, str]] = {}
    for name in ("models", "large", DEFAULT_REFERENCE):
        for claim in references.get(name, {}).get("claims", ()):
            model, _, graph = claim["subject"].partition(" on ")
            is_left_out = model == "synthetic model" or "Kowalyshyn" in model
            if claim["study"] in ("graph", "published") and graph == "grid-4x4" and not is_left_out:
                verdicts.setdefault(model, {})[claim["claim"]] = SIGNS[claim["verdict"]]
    rows = [
        [words, *(of_model.get(claim, MISSING) for of_model in verdicts.values())]
        for claim, words in HEADLINES.items()
    ]
    return _table(["Claim", *map(_escape, verdicts)], rows)


def _models_and_devices(provenance: Mapping[str, Any]) -> list[str]:
    models = []
    for model in provenance["models"]:
        name = _escape(model["name"])
        models.append(f"{name} at commit `{model['commit'][:12]}`" if model["commit"] else name)
    devices = {_escape(f"{job['dtype']} on {job['device']}") for job in provenance["devices"]}
    return [*models, *sorted(devices)]


def _cells(claim: Mapping[str, str]) -> list[str]:
    measured, low, high, null, control = (format_number(float(claim[c])) for c in NUMERIC_COLUMNS)
    interval = MISSING if low == high == MISSING else f"[{low}, {high}]"
    name, subject = f"`{claim['claim']}`", _escape(claim["subject"])
    return [name, subject, measured, interval, null, control, claim["verdict"]]


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:], ""])


def _escape(text: str) -> str:
    """Put text on one line, and escape the characters that Markdown would interpret."""
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", " ".join(text.split()))
