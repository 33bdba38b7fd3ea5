"""Copies the manual's Markdown into a folder for Sphinx, and adds the parts that are generated.

Pages keep their places in the repository, so one relative link works there and in the site.
docs/README.md lists them: each of its headings is a part of the site's menu.
"""

import posixpath
import re
import shutil
from pathlib import Path

from attention_spectra.core.errors import InputError
from manual import PROJECT
from manual.gallery import Gallery
from manual.reference import glossary, python_interface, source_page

CONTENTS = "docs/README.md"
LINK_TARGET = re.compile(r"(?<=\]\()[^):#\s]+")  # the path in [text](path#anchor), if it is local
COMMENT = re.compile(r"<!--.*?-->")


def stage_pages(folder: Path, gallery: Gallery) -> None:
    parts = read_contents()
    listed = [page for pages in parts.values() for page in pages]
    # A page that the contents lack is staged too, so that Sphinx reports it.
    in_docs = [page.relative_to(PROJECT).as_posix() for page in PROJECT.glob("docs/**/*.md")]
    pages = {page: _staged_text(page, folder) for page in sorted({"README.md", *listed, *in_docs})}
    pages["index.md"] = pages.pop("README.md") + _menu(parts)
    pages["docs/concepts/glossary.md"] += glossary()
    pages["docs/reference/python.md"] += python_interface()
    pages["docs/results/summary.md"] += gallery.report_link()
    pages["docs/gallery.md"] += gallery.overview()
    for page, text in (pages | gallery.pages()).items():
        _write(folder / page, text)


def read_contents() -> dict[str, list[str]]:
    """Map each part of the manual to its pages, as paths from the repository's root."""
    parts = {}
    for section in (PROJECT / CONTENTS).read_text(encoding="utf-8").split("\n## ")[1:]:
        title, _, text = section.partition("\n")
        parts[title] = [_from_root(target, CONTENTS) for target in LINK_TARGET.findall(text)]
    return parts


def _staged_text(page: str, folder: Path) -> str:
    """Return the page's text for the site, after staging the other files that it links to."""

    def staged_target(link: re.Match[str]) -> str:
        path = _from_root(link[0], page)
        file = PROJECT / path
        if file.suffix == ".md" or not file.is_file():
            return link[0]
        if file.suffix == ".py":
            _write(folder / f"{path}.md", source_page(path, file))
            return f"{link[0]}.md"
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / path)
        return link[0]

    if not (PROJECT / page).is_file():
        raise InputError(f"{CONTENTS} lists {page}, which does not exist")
    text = COMMENT.sub("", (PROJECT / page).read_text(encoding="utf-8"))
    return LINK_TARGET.sub(staged_target, text)


def _menu(parts: dict[str, list[str]]) -> str:
    lines = ["", "```{toctree}", ":hidden:", "", CONTENTS, "```"]
    for title, pages in parts.items():
        lines += ["", "```{toctree}", ":hidden:", f":caption: {title}", "", *pages, "```"]
    return "\n".join(lines) + "\n"


def _from_root(target: str, page: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), target))


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
