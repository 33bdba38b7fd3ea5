"""Markdown that is made from the code: the Python interface, the glossary and source listings."""

import inspect
import re
import string
from pathlib import Path
from types import ModuleType

import attention_spectra
from attention_spectra import findings
from attention_spectra.report.page import read_glossary
from attention_spectra.report.typeset import typeset

# Classes that users are given and never make, so their constructors are not shown.
GIVEN_CLASSES = {"Source", "Verdict"}
PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")


def as_text(text: str) -> str:
    """Put any text on one line, and escape all that Markdown could interpret."""
    return PUNCTUATION.sub(r"\\\g<0>", " ".join(text.split()))


def python_interface() -> str:
    """Sphinx's directives that show the docstring of every public name."""
    for_findings = [name for name in findings.__all__ if name not in attention_spectra.__all__]
    for_everyone = _docstrings(attention_spectra, attention_spectra.__all__)
    return for_everyone + _docstrings(findings, for_findings)


def _docstrings(package: ModuleType, names: list[str]) -> str:
    lines = ["", f"## `{package.__name__}`", "", "```{eval-rst}"]
    for name in sorted(names, key=str.lower):
        value, full_name = getattr(package, name), f"{package.__name__}.{name}"
        if inspect.isfunction(value):
            lines += [f".. autofunction:: {full_name}", ""]
        elif name == "Study":
            lines += [f".. autoclass:: {full_name}()", "   :members:", ""]
        elif name in GIVEN_CLASSES:
            lines += [f".. autoclass:: {full_name}()", ""]
        elif inspect.isclass(value) and value.__module__.startswith("attention_spectra"):
            lines += [f".. autoclass:: {full_name}", ""]
        else:
            lines += [f".. py:data:: {full_name}", "", "   A type, for annotations.", ""]
    return "\n".join([*lines, "```", ""])


def glossary() -> str:
    """The report's glossary, as definition lists."""
    lines = []
    for heading, terms in read_glossary().items():
        lines += ["", f"## {heading}", "", '<dl class="glossary">']
        for term, meaning in terms.items():
            lines.append(f"<dt>{typeset(term)}</dt><dd>{typeset(meaning)}</dd>")
        lines += ["</dl>", ""]
    return "\n".join(lines)


def source_page(title: str, file: Path) -> str:
    """A page that lists a Python file. It is in neither the menu nor the search."""
    code = file.read_text(encoding="utf-8")
    longest_run = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * (longest_run + 3)
    header = "---\norphan: true\nnosearch: true\n---"
    return f"{header}\n\n# {as_text(title)}\n\n{fence}python\n{code}\n{fence}\n"
