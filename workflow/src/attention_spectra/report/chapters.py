"""Arranges a run's figures and verdicts into the report's chapters, one for each study.

The input is the run's sections. A section is some findings about one subject, such as a model on a
graph. The plan describes each as a mapping with these keys:

- `study` and `subject`
- `findings`: each finding's name, with its file in the library, or None for a user's finding
- `attachments`: the names of further tables that are published beside its figures
- `folder`: where those files are published, under `figures/`
- `drawing` and `tables`: the cache entries of its figures and of its tables
- `lineage`: the cache entries of all the jobs that its figures rest on
"""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from attention_spectra.core.tsv import read_table
from attention_spectra.report.embedding import Download, Picture, embed_picture
from attention_spectra.report.rows import STUDY_TITLES, Row

Section = Mapping[str, Any]


@dataclass(frozen=True)
class SubjectFigure:
    """A finding's figure for one subject, with its files and its verdicts."""

    id: str
    subject: str
    picture: Picture
    png: Download
    pdf: Download
    tsv: Download
    rows: list[Row]


@dataclass(frozen=True)
class Article:
    """One finding's caption, and its figure for each subject."""

    name: str
    file: str | None  # the finding's file in the library, or None for a user's finding
    caption: list[str]  # paragraphs: the title, the question, and what is drawn
    figures: list[SubjectFigure]


@dataclass(frozen=True)
class Attachments:
    """One subject's further tables."""

    subject: str
    files: list[Download]
    words: list[list[str]]  # [node, word] for each node in placement 0, if `words.tsv` is attached


@dataclass(frozen=True)
class Chapter:
    """All that the report shows of one study."""

    id: str
    title: str
    claims: dict[tuple[str, str], list[Row]]  # the verdicts, by claim id and statement
    articles: list[Article]
    attachments: list[Attachments]


def build_chapters(cache: Path, sections: Sequence[Section], rows: Sequence[Row]) -> list[Chapter]:
    """Return a chapter for each study that has a section, reading its files from `cache`."""
    chapters = []
    for study in STUDY_TITLES:
        study_sections = [section for section in sections if section["study"] == study]
        study_rows = [row for row in rows if row.study == study]
        if study_sections:
            chapters.append(_chapter(cache, study, study_sections, study_rows))
    return chapters


def figure_id(study: str, finding: str, subject: str) -> str:
    """Return the HTML id of one subject's figure. The subject is hashed, as it may be any text."""
    return f"{study}-{finding}-{hashlib.sha256(subject.encode()).hexdigest()[:8]}"


def verdict_id(row: Row) -> str:
    """Return the HTML id of one verdict, where it stands under its figure."""
    origin = f"{row.study} {row.finding} {row.subject}"
    return f"{row.claim}-{hashlib.sha256(origin.encode()).hexdigest()[:8]}"


def first_verdicts(rows: Sequence[Row]) -> dict[str, str]:
    """Map each claim's id to that of its first verdict, on which `report.html#<claim>` opens."""
    return {row.claim: verdict_id(row) for row in reversed(rows)}


def _chapter(cache: Path, study: str, sections: Sequence[Section], rows: Sequence[Row]) -> Chapter:
    claims = defaultdict(list)
    for row in rows:
        claims[row.claim, row.statement].append(row)

    sections_by_finding = defaultdict(list)
    for section in sections:
        for finding in section["findings"]:
            sections_by_finding[finding].append(section)
    articles = [
        _article(cache, finding, finding_sections, rows)
        for finding, finding_sections in sections_by_finding.items()
    ]
    attachments = [_attachments(cache, section) for section in sections if section["attachments"]]
    return Chapter(study, STUDY_TITLES[study], dict(claims), articles, attachments)


def _article(
    cache: Path, finding: str, sections: Sequence[Section], rows: Sequence[Row]
) -> Article:
    section = sections[-1]  # all of a finding's sections have the same caption and file
    caption = (cache / section["drawing"] / f"{finding}.rst").read_text("utf-8")
    return Article(
        name=finding,
        file=section["findings"][finding],
        caption=caption.split("\n\n"),
        figures=[_subject_figure(cache, finding, section, rows) for section in sections],
    )


def _subject_figure(
    cache: Path, finding: str, section: Section, rows: Sequence[Row]
) -> SubjectFigure:
    entry, subject = cache / section["drawing"], section["subject"]
    return SubjectFigure(
        id=figure_id(section["study"], finding, subject),
        subject=subject,
        picture=embed_picture(entry / f"{finding}.png"),
        png=Download(entry / f"{finding}.png", section["folder"]),
        pdf=Download(entry / f"{finding}.pdf", section["folder"]),
        tsv=Download(entry / f"{finding}.tsv", section["folder"]),
        rows=[row for row in rows if row.section == subject and row.finding == finding],
    )


def _attachments(cache: Path, section: Section) -> Attachments:
    entry = cache / section["drawing"]
    files = [Download(entry / name, section["folder"]) for name in section["attachments"]]
    words = []
    if "words.tsv" in section["attachments"]:
        table = read_table(entry / "words.tsv")
        words = table.loc[table["placement"] == 0, ["node", "word"]].to_numpy().tolist()
    return Attachments(section["subject"], files, words)
