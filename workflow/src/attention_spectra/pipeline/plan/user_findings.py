"""Plans a section for each finding that the user names in the config's `findings`."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.core.local_modules import parse
from attention_spectra.pipeline.plan.designs import designed_source
from attention_spectra.pipeline.plan.graph_study import STANDARD_CONDITIONS, GraphStudy
from attention_spectra.pipeline.plan.jobs import Plan
from attention_spectra.pipeline.plan.names import existing_file, name_all
from attention_spectra.pipeline.plan.sections import (
    FindingFile,
    PlannedSource,
    Section,
    add_section,
    built_in_findings,
    title_of,
)

# The kinds of subject that a finding may name as READS, and the study that it then belongs to.
STUDY_OF_KIND = {
    "models": "graph",
    "synthetic": "graph",
    "activations": "graph",
    "pca": "pca",
    "data": "pca",
}


@dataclass(frozen=True)
class Declarations:
    """What a finding's file says that it needs. It is not run for that: its imports are slow."""

    reads: str
    conditions: list[str] | None  # of the standard walks; None if it does not say
    has_design: bool


def user_sections(plan: Plan, study: GraphStudy, built_in: Sequence[Section]) -> Iterator[Section]:
    """Give each finding all subjects of the `built_in` sections that are of the kind it reads."""
    subjects = dict.fromkeys(source for section in built_in for source in section.sources)
    files = [existing_file("findings", typed) for typed in plan.config["findings"]]
    for name in name_all(files, reserved=built_in_findings()):
        declared, finding = (
            _declarations(Path(name.typed)),
            FindingFile(name.slug, users=name.typed),
        )
        if declared.has_design or declared.conditions is not None:
            sources = list(_chosen_sources(plan, study, finding, declared))
        else:
            sources = [source for source in subjects if source.kind == declared.reads]
        if not sources:
            raise InputError(
                f"the finding {name.typed} reads `{declared.reads}`, and this config has none: "
                f"name some, or set READS in the file to one of {', '.join(STUDY_OF_KIND)}"
            )
        yield add_section(
            plan,
            "own_finding",
            study=STUDY_OF_KIND[declared.reads],
            title=f"{title_of(sources)} ({name.slug})",
            folder=f"findings/{name.slug}",
            sources=sources,
            findings=[name.slug],
            user_file=name.typed,
        )


def _chosen_sources(
    plan: Plan, study: GraphStudy, finding: FindingFile, declared: Declarations
) -> Iterator[PlannedSource]:
    """Each model on each graph, with only the conditions that the finding names or designs."""
    placements = plan.config["walk"]["placements"]
    for (model, graph), walks in study.model_walks.items():
        source = None
        if declared.conditions:
            source = study.source_with(model, graph, declared.conditions)
        if declared.has_design:
            vocabulary = walks.input_from("vocabulary")
            source = designed_source(
                plan, finding, model, graph, vocabulary, placements, {}, intact=source
            )
        assert source
        yield replace(
            source, kind="chosen", label_nodes=graph.has_node_names, layer=study.fixed_layer
        )


def _declarations(file: Path) -> Declarations:
    values: dict[str, Any] = {}
    for statement in parse(file).body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                values[name] = _literal(value)
            case ast.FunctionDef(name):
                values[name] = None
            case ast.ImportFrom(names=aliases):
                values |= dict.fromkeys(alias.asname or alias.name for alias in aliases)

    reads, has_design = values.get("READS", "models"), "design" in values
    if not (isinstance(reads, str) and reads in STUDY_OF_KIND):
        kinds = ", ".join(map(repr, STUDY_OF_KIND))
        raise InputError(f"the finding {file}: set READS to one of {kinds}")
    if (has_design or "CONDITIONS" in values) and reads != "models":
        raise InputError(
            f"the finding {file}: `design` and CONDITIONS are for language models, so remove them "
            "or READS"
        )
    if "CONDITIONS" not in values:
        return Declarations(reads, None, has_design)
    listed = values["CONDITIONS"]
    is_list = isinstance(listed, list | tuple) and all(c in STANDARD_CONDITIONS for c in listed)
    if not (is_list and "clean" in listed):
        raise InputError(
            f'the finding {file}: set CONDITIONS to a list of "clean" and, if it needs them, '
            '"noisy" and "shuffled"'
        )
    return Declarations(reads, list(listed), has_design)


def _literal(value: ast.expr | None) -> Any:
    """The value of an expression that is written out, and otherwise None."""
    try:
        return ast.literal_eval(value) if value else None
    except (ValueError, TypeError):
        return None
