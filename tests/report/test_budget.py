"""The report's size limit."""

import re

import pytest

from attention_spectra.report.budget import OMISSION_LIST_BYTES, Budget


def test_parts_are_chosen_by_rank_order_and_size_and_need_their_enclosing_part():
    budget = Budget(OMISSION_LIST_BYTES + 100)

    def offer(kind, html, **options):
        return str(budget.offer(kind, lambda: html, **options))

    page = "".join(
        [
            offer("downloads", "D" * 30, fallback="link"),
            offer("downloads", "d" * 10),
            offer("pictures", "P" * 35, order=2),
            offer("pictures", "é" * 25, order=1),  # two bytes each
            offer("figures", "F" * 99 + offer("downloads", "x")),
            offer("verdicts", "v" * 20),
            budget.offer("downloads", pytest.fail, min_bytes=10**9),
        ]
    )
    filled, omissions = budget.fill(page)
    assert filled == "link" + "d" * 10 + "é" * 25 + "v" * 20
    assert [(omission.kind, omission.count, omission.total) for omission in omissions] == [
        ("figures", 1, 1),
        ("pictures", 1, 2),
        ("downloads", 3, 4),
    ]


@pytest.mark.slow
def test_a_run_of_many_large_subjects_stays_under_20_mb(large_run):
    path = large_run(24, 1)
    page = path.read_text("utf-8")
    assert 18_000_000 < path.stat().st_size < 20_000_000
    ((count, total, kind),) = re.findall(r"<li>(\d+) of (\d+) (.*?): see", page)
    assert (int(count), int(total), kind) == (page.count('class="file-link"'), 49, "downloads")
    assert page.count('class="enlarge"') == 24 and page.count('class="frames"') == 2


def test_even_verdicts_are_left_out_of_a_page_that_is_too_large(large_run):
    path = large_run(3, 150, max_bytes=200_000)
    page = path.read_text("utf-8")
    assert path.stat().st_size < 200_000
    shown = page.partition('id="explorer"')[0].count('class="claim"')
    assert shown and f"{450 - shown} of 450 verdicts: see claims.tsv" in page
