"""The manual as a site, built with the results of a tiny run."""

import os
import shutil
import subprocess
import sys

import pytest
from docstring_examples import run_example
from study import CHECKOUT, manuals_finding

import attention_spectra
from attention_spectra import load_run
from attention_spectra.report.page import read_glossary

pytestmark = pytest.mark.workflow
TITLE = "My <b>*own*</b> $x$ [question](here)"


def build(folder, *arguments, project=CHECKOUT):
    command = [sys.executable, "-m", "manual", *arguments]
    paths = os.pathsep.join([str(project), str(CHECKOUT / "workflow" / "src")])
    variables = os.environ | {"PYTHONPATH": paths}
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


@pytest.fixture(scope="module")
def built(finished, tmp_path_factory):
    study = finished.copy(tmp_path_factory.mktemp("site") / "copy")
    finding = manuals_finding().replace("Accuracy against context", TITLE)
    (study.folder / "mine.py").write_text(finding)
    study.configure(findings=["mine.py"])
    study.run()
    study.site = study.folder / "site"
    done = build(study.folder)
    assert done.returncode == 0, done.stderr
    return study


def test_the_gallery_has_every_figure_with_its_verdicts_and_source(built):
    pages = {page.stem: page.read_text() for page in built.site.glob("docs/gallery/*/*.html")}
    sources = {page.stem for page in built.site.glob("docs/gallery/sources/*.html")}
    gallery = "".join(
        page.read_text()
        for page in built.site.glob("docs/gallery/*/*.html")
        if page.parent.name != "sources"
    )
    pictures = [file.relative_to(built.results) for file in built.results.glob("figures/**/*.png")]
    assert {file.stem for file in pictures} == set(pages) == sources
    assert all(f'/{file.as_posix()}"' in gallery for file in pictures)
    assert gallery.count('<p class="verdict">') == len(load_run(built.results).claims)
    assert (built.site / "report.html").read_bytes() == (built.results / "report.html").read_bytes()


def test_the_reference_has_every_public_name_and_term(built):
    page = (built.site / "docs/reference/python.html").read_text()
    assert all(f'id="attention_spectra.{name}"' in page for name in attention_spectra.__all__)
    assert 'id="attention_spectra.findings.judged"' in page
    terms = sum(map(len, read_glossary().values()))
    assert (built.site / "docs/concepts/glossary.html").read_text().count("<dt>") == terms


@pytest.mark.browser
def test_pages_fit_a_phone_and_work_offline(built, browser):
    context = browser.new_context(viewport={"width": 360, "height": 740}, offline=True)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: faults.append(request.url))
    names = ["index", "docs/gallery", "docs/reference/python", "docs/gallery/graph/geometry"]
    for name in [*names, "docs/concepts/pca-study"]:
        page.goto((built.site / f"{name}.html").as_uri(), wait_until="networkidle")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
    assert page.locator("math mfrac").first.bounding_box()["height"] > 10
    page.goto((built.site / "docs/gallery/own/mine.html").as_uri())
    assert page.locator("article h1").inner_text().startswith(TITLE)
    assert faults == []
    page.goto((built.site / "search.html").as_uri() + "?q=Slurm")
    page.get_by_role("main").get_by_role("link", name="Run on a cluster").first.wait_for()
    context.close()


def test_a_broken_link_fails_the_build_and_keeps_the_last_site(built, tmp_path):
    project = tmp_path / "project"
    for name in ("docs", "manual", "config", "examples", "workflow", "tests/fixtures"):
        shutil.copytree(CHECKOUT / name, project / name)
    shutil.copy(CHECKOUT / "CITATION.cff", project)
    (project / "README.md").write_text("# Title\n\n[A link](docs/tutorial.md#absent-heading)\n")
    (project / "docs" / "unlisted.md").write_text("# Unlisted\n")
    done = build(tmp_path, f"--site={built.site}", project=project)
    assert done.returncode == 1
    assert "absent-heading" in done.stderr and "unlisted.md" in done.stderr
    assert (built.site / "report.html").is_file()


def test_the_example_of_load_run_runs(study, monkeypatch):
    monkeypatch.chdir(study.folder)
    run_example("load_run")
