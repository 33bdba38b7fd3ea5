"""The report's smaller pieces: numbers, errata, LaTeX, typesetting, strip plots and provenance."""

import json
import math
import re
from dataclasses import replace

import pytest

from attention_spectra.pipeline.plan.keys import LIBRARY
from attention_spectra.plots.latex import latex_text
from attention_spectra.report.macros import latex_macros
from attention_spectra.report.numbers import format_number
from attention_spectra.report.page import read_errata, read_glossary
from attention_spectra.report.provenance import code_revision, provenance
from attention_spectra.report.strip import Marks, StripPlot, strip_plot
from attention_spectra.report.typeset import typeset


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.8, "0.800"), (-3.2e-9, "−3.20 × 10⁻⁹"), (99.97, "100"), (0.0, "0"), (-math.inf, "−∞")],
)
def test_numbers(value, text):
    assert format_number(value) == text


def test_cases_belong_to_their_section(report):
    assert [(row.section, row.case) for row in report.rows[-2:]] == [
        ("gpt2", "ring"),
        ("gpt2", "tree"),
    ]
    assert report.rows[2].subject == "=1+1 on a triangle"


def test_every_erratum_is_read():
    numbered = re.findall(
        r"^\d+\. ", (LIBRARY / "report" / "errata.md").read_text("utf-8"), re.MULTILINE
    )
    assert len(read_errata()) == 2
    assert sum(map(len, read_errata().values())) == len(numbered) > 0


def test_a_macros_name_stays_when_another_model_joins(report):
    def names(title, models):
        row = report.rows[0]
        users = {"study": "own", "finding": "mine", "section": title}
        rows = [replace(row, subject=f"{model} on ring") for model in models]
        rows += [replace(row, **users, subject=f"{title}: {model}") for model in models]
        text = latex_macros(rows)
        return set(re.findall(r"^% \{graph-geometry\}\{(.*)\}$", text, re.MULTILINE)), text

    alone, text = names("gpt2 on ring (mine)", ["a-b", "東京"])
    joined, _ = names("4 models on ring (mine)", ["大阪", "a_b", "a-b", "東京"])
    assert len(alone) == 4 and len(joined) == 8 and alone < joined
    assert "/gpt2-on-ring-mine-a-b/measured" in text  # the name that release 0.2 gave


def test_macros_are_safe_and_distinct_for_any_subject(report):
    subjects = ["a_b", "a%b", "a\n\\input{b}", "東京", "大阪", "#$&~^"]
    text = latex_macros([replace(report.rows[0], subject=s, low=-2e-7) for s in subjects])
    keys = re.findall(r"^% \{graph-geometry\}\{(.*)\}$", text, re.MULTILINE)
    assert len(set(keys)) == len(subjects)
    assert all(re.fullmatch(r"[A-Za-z0-9._-]+", key) for key in keys)
    assert text.isascii()
    assert r"\input{b}" not in text
    defined = dict(re.findall(r"claim/graph-geometry/a-b/(\w+)\\endcsname\{(.*)\}", text))
    assert defined == {
        "measured": r"\ensuremath{0.812}",
        "low": r"\ensuremath{-2.00\times10^{-7}}",
        "high": r"\ensuremath{\infty}",
        "null": r"\mbox{--}",
        "control": r"\ensuremath{0.500}",
        "replicates": "3",
        "note": r"The \textless{}b\textgreater{} control ties",
        "verdict": "holds",
    }


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        (
            "\\input{x}\n\n5% ^^M",
            r"\textbackslash{}input\{x\} 5\% \textasciicircum{}\textasciicircum{}M",
        ),
        (
            "−1/√k, β₁²",
            r"\ensuremath{-}1/\ensuremath{\surd}k, \ensuremath{\beta}"
            r"\textsubscript{1}\textsuperscript{2}",
        ),
        ("é東\0", r"\'{e}{[U+6771]}{[U+0000]}"),
    ],
)
def test_notes_are_text_in_latex(text, latex):
    assert latex_text(text) == latex


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("k^-1/2, L^(−1/145), Σ^½μ", "k<sup>−1/2</sup>, L<sup>−1/145</sup>, Σ<sup>½</sup>μ"),
        ("ρ_A + σ_1², my_file, a_long", "ρ<sub>A</sub> + σ<sub>1</sub>², my_file, a_long"),
        ("`<a_b>` <i>", "<code>&lt;a_b&gt;</code> &lt;i&gt;"),
        ("arXiv 2507.13540.", '<a href="https://arxiv.org/abs/2507.13540">arXiv 2507.13540</a>.'),
    ],
)
def test_typesetting_spares_names_and_users_findings(text, html):
    assert typeset(text) == html
    assert "<" not in typeset(text, "own")


def test_the_glossary_defines_every_greek_letter_of_the_findings():
    def greek(text):
        return set(re.findall("[Α-ω]", text))

    files = [*LIBRARY.glob("findings/*/*.py"), LIBRARY / "report" / "errata.md"]
    used = greek("".join(file.read_text("utf-8") for file in files))
    defined = greek("".join(term for terms in read_glossary().values() for term in terms))
    assert used and not used - defined


def test_a_strip_puts_each_number_in_its_place(report):
    row = replace(report.rows[0], measured=0.5, low=0.25, null=0.0, control=math.nan, points="0 1")
    marks = Marks(null=8, low=54, measured=100, high=200, control=None, replicates=[8, 192])
    assert strip_plot(row) == StripPlot(marks, minimum=0, maximum=1)
    assert strip_plot(replace(row, low=math.nan, null=math.nan, points="")) is None


def test_provenance_says_what_was_used_and_what_is_absent(tmp_path):
    (tmp_path / "Snakefile").write_text("one")
    source = {"device": "a GPU", "dtype": "bfloat16"}
    forward_pass = {"rule": "probe", "seconds": 5, "packages": {"torch": "2"}, "source": source}
    for name, passes in (("model/m", []), ("probe/p", [forward_pass, forward_pass])):
        (tmp_path / name).mkdir(parents=True)
        metadata = {"packages": {"torch": "1"}, "seconds": 1, "passes": passes}
        (tmp_path / name / "job.json").write_text(json.dumps(metadata))
    (tmp_path / "model/m/model.json").write_text('{"name": "org/m", "commit": "abc"}')
    summary = provenance(tmp_path, ["model/m", "probe/p", "walks/w"], {}, "all", tmp_path)
    assert summary["models"][0]["commit"] == "abc"
    assert summary["devices"] == [{"job": "probe/p", **source}]
    assert summary["packages"]["torch"] == ["1", "2"]
    assert summary["absent_jobs"] == ["walks/w"]
    assert summary["code"]["commit"] is None
    (tmp_path / "Snakefile").write_text("two")
    assert code_revision(tmp_path)["digest"] != summary["code"]["digest"]
