"""Writes the summary at the top of the report, which answers "Is attention a spectral method?".

That question is split into parts. Each part is answered from every verdict that bears on it.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from attention_spectra.report.questions import QUESTIONS
from attention_spectra.report.rows import USER_STUDY, Row

# How each verdict is worded before a list of subjects.
VERDICT_PHRASES = {
    "holds": "holds for",
    "fails": "fails for",
    "inconclusive": "is inconclusive for",
    "not applicable": "cannot be tested on",
}
# How each verdict is worded after a count: singular and plural.
VERDICT_VERBS = {
    "holds": ("holds", "hold"),
    "fails": ("fails", "fail"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
    "not applicable": ("does not apply", "do not apply"),
}
FAILURE_TITLES = {
    "graph": "Claims of the random-walk paper, on this run's subjects",
    "published": "Claims of the random-walk paper, on its own model's published states",
    "pca": "Claims of the attention-PCA paper",
    "extended": "Questions beyond the two papers",
    "training": "Questions about models that we trained",
    USER_STUDY: "Your own findings",
}
MAX_LISTED = 4  # a longer list of subjects or notes is cut short, and the rest are counted


@dataclass(frozen=True)
class Sentence:
    """One claim's statement, and the subjects for which it holds or fails."""

    row: Row  # gives the statement, and is linked to: the first verdict that fails, or the first
    outcome: str  # such as "holds for a and b, and fails for c"
    caveats: list[str]  # the notes of its verdicts


@dataclass(frozen=True)
class Reply:
    """The reply to one of `QUESTIONS`."""

    question: str
    short_answer: str  # such as "Yes" or "In part"
    sentences: list[Sentence]


@dataclass(frozen=True)
class Answer:
    """All that the top of the report says about a run's verdicts."""

    lead: str  # the opening paragraph
    replies: list[Reply]
    untested: list[str]  # the questions on which the run has no verdict
    failures: dict[str, list[Sentence]]  # every claim that failed, under its paper's title


def answer(rows: Sequence[Row]) -> Answer:
    """Summarise a run's verdicts as replies to `QUESTIONS`, and list the claims that failed."""
    replies, untested, direct_rows = [], [], []
    for question, claims in QUESTIONS.items():
        if relevant := _built_in_verdicts(rows, claims):
            replies.append(Reply(question, _short_answer(relevant), _sentences(relevant)))
            direct_rows += relevant
        else:
            untested.append(question)
    direct = set(direct_rows)
    other_rows = [row for row in rows if row not in direct]
    failures = {}
    for study, title in FAILURE_TITLES.items():
        if failed := [row for row in rows if row.study == study and row.verdict == "fails"]:
            failures[title] = _sentences(failed, noted="fails")
    return Answer(_lead(direct_rows, other_rows, len(replies)), replies, untested, failures)


def _built_in_verdicts(rows: Sequence[Row], claims: Sequence[str]) -> list[Row]:
    """Return the verdicts on these claims, leaving out users' claims that have the same ids."""
    built_in = [row for row in rows if row.study != USER_STUDY]
    return [row for claim in claims for row in built_in if row.claim == claim]


def _lead(direct_rows: Sequence[Row], other_rows: Sequence[Row], questions_tested: int) -> str:
    """Write the opening paragraph. `direct_rows` are the verdicts that bear on `QUESTIONS`."""
    short_answer = _short_answer(direct_rows)
    if short_answer in ("Yes", "No"):
        sentences = [f"{short_answer}, as far as it was tested."]
    else:
        sentences = [f"{short_answer}."]

    if direct_rows:
        how_many = "all" if questions_tested == len(QUESTIONS) else f"{questions_tested} of the"
        parts = "them" if questions_tested > 1 else "that part"
        sentences.append(f"The run tests {how_many} {len(QUESTIONS)} parts of the question.")
        sentences.append(f"Of the verdicts on {parts}, {_count_verdicts(direct_rows)}.")
    else:
        sentences.append("It has no verdict that bears on the question directly.")

    if other_rows:
        others = "the others" if direct_rows else "those that it has"
        sentences.append(f"Of {others}, {_count_verdicts(other_rows)}.")
    return " ".join(sentences)


def _short_answer(rows: Sequence[Row]) -> str:
    """Sum verdicts up in a few words. An inconclusive verdict counts as neither yes nor no."""
    verdicts = {row.verdict for row in rows}
    if "holds" in verdicts:
        return "In part" if verdicts & {"fails", "inconclusive"} else "Yes"
    if "fails" in verdicts:
        return "No, where this run can tell" if "inconclusive" in verdicts else "No"
    return "This run cannot tell"


def _count_verdicts(rows: Sequence[Row]) -> str:
    """Count the verdicts in words, such as "9 hold and 1 fails"."""
    counts = Counter(row.verdict for row in rows)
    phrases = []
    for verdict, (singular, plural) in VERDICT_VERBS.items():
        if count := counts[verdict]:
            phrases.append(f"{count} {singular if count == 1 else plural}")
    return _join(phrases)


def _sentences(rows: Sequence[Row], noted: str = "holds") -> list[Sentence]:
    """Return a sentence for each distinct statement, with the notes of the verdicts `noted`."""
    by_statement = defaultdict(list)
    for row in rows:
        by_statement[row.claim, row.statement, row.study == USER_STUDY].append(row)
    return [_sentence(statement_rows, noted) for statement_rows in by_statement.values()]


def _sentence(rows: Sequence[Row], noted: str) -> Sentence:
    """Say how one statement fared on each of its subjects."""
    clauses = []
    for verdict, phrase in VERDICT_PHRASES.items():
        if matching := [row for row in rows if row.verdict == verdict]:
            clauses.append(f"{phrase} {_list_subjects(matching)}")
    caveats = [f"{row.subject}: {row.note}" for row in rows if row.verdict == noted and row.note]
    linked = next((row for row in rows if row.verdict == "fails"), rows[0])
    return Sentence(linked, _join(clauses, ", and "), _shorten(caveats, "more have a note below."))


def _list_subjects(rows: Sequence[Row]) -> str:
    """Name each subject once, with its cases in brackets, such as "gpt2 (ring and tree)"."""
    cases_by_section: dict[str, list[str]] = {row.section: [] for row in rows}
    for row in rows:
        if row.case:
            cases_by_section[row.section].append(row.case)
    names = [
        f"{section} ({_join(cases)})" if cases else section
        for section, cases in cases_by_section.items()
    ]
    return _join(names)


def _join(items: Sequence[str], last_separator: str = " and ") -> str:
    """Join items as "a, b and c", or as "a, b, c and 6 more" if there are many."""
    *first_items, last_item = _shorten(items, "more")
    if not first_items:
        return last_item
    return ", ".join(first_items) + last_separator + last_item


def _shorten(items: Sequence[str], after_count: str) -> list[str]:
    """Cut a list to `MAX_LISTED` items, of which the last then counts those left out."""
    if len(items) <= MAX_LISTED:
        return list(items)
    listed = items[: MAX_LISTED - 1]
    return [*listed, f"{len(items) - len(listed)} {after_count}"]
