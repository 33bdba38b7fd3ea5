import re

import pytest
from manual.__main__ import build_site
from manual.config_keys import CONFIG_PAGE, with_tables
from manual.gallery import NO_GALLERY, read_gallery
from manual.links import broken_links
from manual.reference import as_text
from markdown_it import MarkdownIt
from study import CHECKOUT

from attention_spectra.core.errors import InputError
from attention_spectra.report.docs import QUOTED_NUMBER

PAGES = [CHECKOUT / "README.md", *CHECKOUT.glob("docs/**/*.md")]


def test_the_tables_of_config_keys_are_those_of_the_schema():
    text = CONFIG_PAGE.read_text("utf-8")
    assert with_tables(text) == text, "config/README.md is out of date: run ./run docs"
    assert "| `placements` | `8` |" in text and "At least 1, at most 1,000. |" in text


def test_no_line_opens_with_a_quoted_number():
    """Markdown would take such a line for HTML, and end the paragraph there."""
    lines = [line for page in PAGES for line in page.read_text("utf-8").splitlines()]
    assert [line for line in lines if QUOTED_NUMBER.match(line)] == []


def test_the_pages_that_the_code_names_exist():
    folders = ("workflow", "benchmarks", "config", "profiles", "examples")
    files = [file for folder in folders for file in (CHECKOUT / folder).rglob("*.*")]
    sources = [file for file in files if file.suffix in (".py", ".yaml", ".txt", ".ipynb", ".smk")]
    text = "".join(file.read_text("utf-8") for file in [*sources, CHECKOUT / "run"])
    named = set(re.findall(r"docs/[\w/-]+\.md", text))
    assert named and [page for page in named if not (CHECKOUT / page).is_file()] == []


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        ('<a href="b%20c.html?view=1#there">', None),
        ('<a href="https://arxiv.org/abs/2507.13540"><img src="data:image/png;base64,">', None),
        ('<a href="absent.html">', "absent.html does not exist"),
        ('<a href="../outside.txt">', "outside.txt does not exist"),
        ('<img src="absent.png">', "absent.png does not exist"),
        ('<a href="b%20c.html#elsewhere">', "names no part"),
        ('<a href="#there">', "names no part"),
        ('<script src="https://example.org/x.js"></script>', "outside host"),
        ('<link href="//example.org/x.css">', "outside host"),
    ],
)
def test_a_broken_link_is_found(tmp_path, html, fault):
    site = tmp_path / "site"
    site.mkdir()
    (tmp_path / "outside.txt").touch()
    (site / "a.html").write_text(html)
    (site / "b c.html").write_text('<p id="there">')
    assert [fault in line for line in broken_links(site)] == ([True] if fault else [])


def test_a_users_title_stays_text():
    title = "*a* [b](c) <i>d</i> `e` &amp; \\ $f$ # _g_"
    (paragraph,) = MarkdownIt().parseInline(as_text(title))
    assert [(token.type, token.content) for token in paragraph.children] == [("text", title)]


def test_a_folder_of_the_users_is_not_replaced(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match="not made by this command"):
        build_site(NO_GALLERY, tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_mistyped_results_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="reslts has no finished run"):
        read_gallery(tmp_path / "reslts")
