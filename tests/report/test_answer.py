"""The summary at the top of the report."""

from dataclasses import replace

import pytest

from attention_spectra.report.answer import answer
from attention_spectra.report.questions import QUESTIONS


@pytest.fixture
def row(report):
    def make_row(claim, verdict, section="m", case="", **fields):
        subject = f"{section}: {case}" if case else section
        identity = {"claim": claim, "verdict": verdict, "section": section, "subject": subject}
        return replace(report.rows[0], **{**identity, "note": "", **fields})

    return make_row


@pytest.mark.parametrize(
    ("verdicts", "short_answer"),
    [
        (["holds", "not applicable"], "Yes"),
        (["holds", "fails"], "In part"),
        (["holds", "inconclusive"], "In part"),
        (["fails"], "No"),
        (["fails", "inconclusive"], "No, where this run can tell"),
        (["inconclusive", "not applicable"], "This run cannot tell"),
    ],
)
def test_the_answer_follows_the_verdicts(row, verdicts, short_answer):
    summary = answer([row("softmax-recovers-pc", v, f"m{i}") for i, v in enumerate(verdicts)])
    assert [reply.short_answer for reply in summary.replies] == [short_answer]
    assert (
        summary.lead.startswith(short_answer) and f"1 of the {len(QUESTIONS)} parts" in summary.lead
    )
    assert len(summary.untested) == len(QUESTIONS) - 1
    assert len(summary.failures) == verdicts.count("fails")


def test_subjects_caveats_and_failures_are_named(row):
    rows = [row("graph-geometry", "holds", f"m{index}") for index in range(9)]
    rows[1] = replace(rows[1], note="The control ties.")
    rows += [row("graph-geometry", "fails", "small")]
    rows += [row("noise", "fails", case=case, statement="It lasts") for case in ("a", "b")]
    summary = answer(rows)
    (sentence,) = summary.replies[0].sentences
    assert sentence.outcome == "holds for m0, m1, m2 and 6 more, and fails for small"
    assert sentence.caveats == ["m1: The control ties."]
    (failures,) = summary.failures.values()
    assert [(failure.row.statement, failure.outcome) for failure in failures] == [
        ("It is so", "fails for small"),
        ("It lasts", "fails for m (a and b)"),
    ]
    assert summary.lead.endswith("9 hold and 1 fails. Of the others, 2 fail.")


def test_failures_are_grouped_by_paper_and_keep_their_caveats(row):
    of_walks = replace(row("low-pass", "fails"), note="The model is small.")
    summary = answer([row("graph-geometry", "holds"), of_walks, row("x", "fails", study="pca")])
    (walks, (failure,)), (pca, _) = summary.failures.items()
    assert "random-walk" in walks and "PCA" in pca
    assert failure.caveats == ["m: The model is small."]


def test_an_answer_counts_every_verdict_on_its_question(row):
    rows = [row("attention-writes-graph", "holds"), row("attention-reflects", "fails")]
    assert [reply.short_answer for reply in answer(rows).replies] == ["In part"]


def test_users_claims_and_no_claims_answer_nothing(row):
    for rows in ([], [row("graph-geometry", "holds", study="own")]):
        summary = answer(rows)
        assert summary.lead.startswith("This run cannot tell") and not summary.replies
        assert ("1 holds" in summary.lead) == bool(rows)
