"""Renders `report.html` from the Jinja templates in `templates/`.

The page is one file that needs no network. Its pictures and downloads are embedded, as far as its
size limit allows.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import networkx as nx
import yaml

from attention_spectra.core.tsv import read_table
from attention_spectra.report.answer import answer
from attention_spectra.report.budget import MAX_BYTES, Budget
from attention_spectra.report.chapters import Section, build_chapters, first_verdicts, verdict_id
from attention_spectra.report.embedding import Download, data_url
from attention_spectra.report.explorer import explorer_frames
from attention_spectra.report.numbers import MISSING, format_number
from attention_spectra.report.rows import Row
from attention_spectra.report.strip import Marks, strip_plot
from attention_spectra.report.typeset import typeset

REPORT_FOLDER = Path(__file__).parent
OMISSIONS_PLACEHOLDER = "<!--omissions-->"  # in `page.html`


def render_page(
    cache: Path,
    sections: Sequence[Section],
    rows: Sequence[Row],
    provenance: Mapping[str, Any],
    edges: Sequence[Sequence[str]],
    downloads: Sequence[Path],
    max_bytes: int = MAX_BYTES,
) -> str:
    """Return the HTML of the report.

    Args:
        cache: The run's cache folder.
        sections: The findings and cache entries of each subject, as `report.chapters` describes.
        rows: All the run's verdicts.
        provenance: The content of `provenance.json`.
        edges: Pairs of rule names, of which the first feeds the second.
        downloads: The files to offer below the verdicts, such as `claims.tsv`.
        max_bytes: The page's size limit.
    """
    budget = Budget(max_bytes)
    environment = _jinja_environment(budget)
    config = yaml.safe_dump(
        provenance["config"], sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    page = environment.get_template("page.html").render(
        chapters=build_chapters(cache, sections, rows),
        answer=answer(rows),
        first_verdicts=first_verdicts(rows),
        glossary=read_glossary(),
        explorer=_explorer_subjects(cache, sections),
        notices=_read_notices(cache, sections),
        errata=read_errata(),
        provenance=provenance,
        config=config,
        diagram=data_url(_rule_diagram(edges), "image/svg+xml"),
        downloads=[Download(file) for file in downloads],
    )
    page, omissions = budget.fill(page)
    macros: Any = environment.get_template("parts.html").module
    return page.replace(OMISSIONS_PLACEHOLDER, macros.omission_list(omissions, max_bytes))


def read_errata() -> dict[str, list[str]]:
    """Read `errata.md`, and return the numbered items under each paper's heading."""
    text = (REPORT_FOLDER / "errata.md").read_text(encoding="utf-8")
    _introduction, *papers = text.split("\n## ")
    errata = {}
    for paper in papers:
        heading, *items = re.split(r"\n\d+\. ", paper)
        errata[heading.strip()] = [" ".join(item.split()) for item in items]
    return errata


def read_glossary() -> dict[str, dict[str, str]]:
    """Read `glossary.yaml`, and return the terms and their meanings under each heading."""
    return dict(yaml.safe_load((REPORT_FOLDER / "glossary.yaml").read_bytes()))


def _jinja_environment(budget: Budget) -> jinja2.Environment:
    """Set Jinja up with the filters and functions that the templates call."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(REPORT_FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=format_number, typeset=typeset)
    environment.globals.update(
        part=budget.offer,
        strip_plot=strip_plot,
        Marks=Marks,
        verdict_id=verdict_id,
        MISSING=MISSING,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


def _explorer_subjects(cache: Path, sections: Sequence[Section]) -> list[dict[str, Any]]:
    """Return the explorer's data for each section that has an `explorer.tsv`."""
    subjects = []
    for section in sections:
        file = cache / section["tables"] / "explorer.tsv"
        if file.is_file():
            subjects.append(explorer_frames(section["subject"], read_table(file)))
    return subjects


def _read_notices(cache: Path, sections: Sequence[Section]) -> dict[str, list[str]]:
    """Return each notice that the run's jobs gave, with the subjects that it concerns."""
    subjects_by_notice = defaultdict(list)
    for section in sections:
        lines = []
        for entry in section["lineage"]:
            file = cache / entry / "notices.txt"
            if file.is_file():
                lines += file.read_text(encoding="utf-8").splitlines()
        for notice in dict.fromkeys(line for line in lines if line):
            subjects_by_notice[notice].append(section["subject"])
    return dict(subjects_by_notice)


def _rule_diagram(edges: Sequence[Sequence[str]]) -> bytes:
    """Draw the graph of rules as SVG, without the arrows that a longer route implies."""
    rules = nx.DiGraph(sorted((start, end) for start, end in edges if start != end))
    diagram = nx.nx_agraph.to_agraph(nx.transitive_reduction(rules))
    diagram.graph_attr.update(rankdir="LR", ranksep=0.3, nodesep=0.15)
    diagram.node_attr.update(shape="box", style="rounded", fontname="Courier", height=0.3)
    diagram.edge_attr.update(color="#7d868f", arrowsize=0.6)
    return bytes(diagram.draw(format="svg", prog="dot"))
