"""The gallery: a page for each finding in a results folder, and an overview of them all."""

import functools
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from attention_spectra.core.entries import read_metadata
from attention_spectra.core.errors import InputError
from attention_spectra.core.tsv import read_table
from attention_spectra.pipeline.execute.results import StoredSection, published_page
from attention_spectra.report.chapters import Article, Chapter, build_chapters, verdict_id
from attention_spectra.report.embedding import Download
from attention_spectra.report.numbers import format_number
from attention_spectra.report.rows import read_rows
from attention_spectra.report.typeset import typeset
from manual import PROJECT
from manual.reference import as_text, source_page

PREVIEW_ROWS = 8


@dataclass(frozen=True)
class Gallery:
    """What the site shows of one run. With no run, it has no chapters."""

    results: Path
    chapters: list[Chapter]
    source_files: Mapping[str, Path]  # by the finding's name

    def overview(self) -> str:
        """The rest of docs/gallery.md: a card for each finding."""
        if not self.chapters:
            return "\nThis site was built without a results folder, so it has no figures.\n"
        parts = []
        for chapter in self.chapters:
            pages = [page_name(chapter, article) for article in chapter.articles]
            parts += [f"## {chapter.title}", _render("cards.html", chapter=chapter)]
            parts.append("\n".join(["```{toctree}", ":hidden:", "", *pages, "```"]))
        return "\n" + "\n\n".join(parts) + "\n"

    def report_link(self) -> str:
        """The end of docs/results/summary.md."""
        if not self.chapters:
            return ""
        return '\n<p><a href="../../report.html">Open the report of this site\'s run.</a></p>\n'

    def pages(self) -> dict[str, str]:
        """The Markdown of each finding's page and of its source's, by path."""
        pages = {}
        for chapter in self.chapters:
            for article in chapter.articles:
                body = _render("finding.html", study=chapter.id, article=article)
                path, file = f"docs/{page_name(chapter, article)}", self.source_files[article.name]
                pages[f"{path}.md"] = f"# {as_text(article.caption[0])}\n\n{body}\n"
                pages[f"docs/gallery/sources/{article.name}.md"] = source_page(file.name, file)
        return pages

    def copy_files(self, site: Path) -> None:
        """Put the report and the figures' files where they are in a results folder."""
        if not self.chapters:
            return
        for name in ("report.html", "claims.tsv", "claims.tex", "provenance.json"):
            shutil.copy(self.results / name, site)
        for chapter in self.chapters:
            files = [file for subject in chapter.attachments for file in subject.files]
            for article in chapter.articles:
                for figure in article.figures:
                    files += [figure.png, figure.pdf, figure.tsv]
            for download in files:
                (site / download.published_path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(download.file, site / download.published_path)


NO_GALLERY = Gallery(Path(), [], {})


def read_gallery(results: Path) -> Gallery:
    """Read the run whose report is in `results`."""
    if not (results / "provenance.json").is_file():
        raise InputError(
            f"{results} has no finished run: run the pipeline, or give other --results"
        )
    cache, page = results / "cache", published_page(results)
    if not page:
        raise InputError(f"{cache} lacks the entries behind the report: run the pipeline again")
    (claims,) = [job for job in page["jobs"] if job.startswith("claims/")]
    source_files: dict[str, Path] = {}
    for section in page["sections"]:
        entry = cache / section["tables"]
        stored = StoredSection(section["subject"], read_metadata(entry)["params"], entry.resolve)
        source_files |= {finding: stored.file_of(finding) for finding in stored.findings}
    for file in source_files.values():
        if not file.is_file():
            raise InputError(
                f"the finding {file} is not here: build in the folder where you ran it"
            )
    chapters = build_chapters(cache, page["sections"], read_rows(cache / claims))
    return Gallery(results, chapters, source_files)


def page_name(chapter: Chapter, article: Article) -> str:
    """The path of a finding's page from docs/, without a suffix."""
    return f"gallery/{chapter.id}/{article.name}"


def _address(download: Download) -> str:
    return quote(download.published_path)


def _first_rows(download: Download) -> list[list[str]]:
    """The headings and the first rows of a figure's table."""
    table = read_table(download.file)
    rows = [
        [format_number(cell) if isinstance(cell, float) else str(cell) for cell in row]
        for row in table.head(PREVIEW_ROWS).itertuples(index=False)
    ]
    return [list(table.columns), *rows]


@functools.cache  # the environment keeps the compiled templates
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(PROJECT / "manual" / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
    )
    environment.filters |= {
        "address": _address,
        "first_rows": _first_rows,
        "number": format_number,
        "typeset": typeset,
        "verdict_id": verdict_id,
    }
    return environment


def _render(template: str, **values: object) -> str:
    """Fill in an HTML template. The result is one line, so that Markdown leaves it all alone."""
    html = _templates().get_template(template).render(page_name=page_name, **values)
    return " ".join(html.split())
