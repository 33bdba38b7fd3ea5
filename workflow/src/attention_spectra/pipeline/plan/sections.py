"""A section: some findings about some sources, as the jobs that tabulate and draw them."""

import ast
import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.pipeline.plan.jobs import Job, Plan
from attention_spectra.pipeline.plan.keys import LIBRARY
from attention_spectra.pipeline.plan.names import existing_file, name_all

FIGURE_FORMATS = ("pdf", "png", "tsv")
# What a user's finding may name as READS, and the study that it then belongs to.
READS = {
    "models": "graph",
    "synthetic": "graph",
    "activations": "graph",
    "pca": "pca",
    "data": "pca",
}


@dataclass(frozen=True, eq=False)
class PlannedSource:
    """The jobs that hold what is known of one subject. A finding gets it as a source."""

    kind: str  # one of READS
    model: str
    jobs: list[Job]
    graph: str = ""
    label_nodes: bool = False

    @property
    def about(self) -> dict[str, Any]:
        names = [job.name for job in self.jobs]
        return {
            "model": self.model,
            "graph": self.graph,
            "label_nodes": self.label_nodes,
            "jobs": names,
        }


@dataclass(frozen=True, eq=False)
class Section:
    study: str  # graph, pca or extended: the target that it belongs to
    title: str
    folder: str  # under `figures/`
    sources: Sequence[PlannedSource]
    tables: Job
    drawing: Job

    @property
    def findings(self) -> list[str]:
        return list(self.tables.params["findings"])

    @property
    def heading(self) -> str:
        """The part of the report that shows it."""
        return "own" if self.tables.stage == "own_finding" else self.study

    @property
    def files(self) -> list[str]:
        drawn = [f"{name}.{suffix}" for name in self.findings for suffix in FIGURE_FORMATS]
        return drawn + self.drawing.params["attachments"]


def built_in_findings(study: str = "*") -> list[str]:
    return sorted(file.stem for file in LIBRARY.glob(f"findings/{study}/[!_]*.py"))


def did_you_mean(name: str, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f"did you mean `{close[0]}`?" if close else f"there are {', '.join(known)}"


def section(
    plan: Plan,
    stage: str,
    study: str,
    title: str,
    folder: str,
    sources: Sequence[PlannedSource],
    findings: Sequence[str],
    *,
    attachments: Sequence[str] = (),
    file: str | None = None,
    **settings: Any,
) -> Section:
    """Each name in `findings` is a file in `findings/<study>/`, unless the user's `file` is given.

    `attachments` are those of the findings' further tables that are published beside the figures.
    """
    known = built_in_findings(study)
    for name in set() if file else set(findings) - set(known):
        raise InputError(f"the plan names the finding `{name}`: {did_you_mean(name, known)}")
    files = {name: None if file else f"findings/{study}/{name}.py" for name in findings}
    # The user's file is not searched for its imports, so it is taken to import everything.
    code = _whole_library() if file else [own for own in files.values() if own]
    keyed: dict[str, Any] = {"code": code, "files": {"file": file} if file else {}}
    params = {
        "findings": files,
        "sources": [source.about for source in sources],
        "settings": {"seed": plan.config["seed"], **settings},
    }
    slug, inputs = folder.replace("/", "."), [job for source in sources for job in source.jobs]
    tables = plan.job(stage, slug, params, inputs, script="tables", **keyed)
    drawn = {"findings": files, "attachments": list(attachments), "subject": title}
    drawn |= plan.config["figures"]
    drawing = plan.job("figures", slug, drawn, [tables], **keyed)
    return Section(study, title, folder, sources, tables, drawing)


def title_of(sources: Sequence[PlannedSource]) -> str:
    models, graphs = ({getattr(s, name) for s in sources} for name in ("model", "graph"))
    title = sources[0].model if len(models) == 1 else f"{len(models)} models"
    return title + (f" on {sources[0].graph}" if len(graphs) == 1 and sources[0].graph else "")


def own_sections(plan: Plan, sources: Sequence[PlannedSource]) -> Iterator[Section]:
    """The user's findings. Each is given all the run's subjects of the kind that it reads."""
    files = [existing_file("findings", typed) for typed in plan.config["findings"]]
    for named in name_all(files, reserved=built_in_findings()):
        kind, name = _what_it_reads(Path(named.typed)), named.slug
        if not (read := [source for source in dict.fromkeys(sources) if source.kind == kind]):
            raise InputError(
                f"the finding {named.typed} reads `{kind}`, and this config has none: name some, "
                f"or set READS in the file to one of {', '.join(READS)}"
            )
        place = READS[kind], f"{title_of(read)} ({name})", f"findings/{name}"
        yield section(plan, "own_finding", *place, read, [name], file=named.typed)


def _what_it_reads(file: Path) -> str:
    """Without running the file, whose imports would slow every start."""
    try:
        statements = ast.parse(file.read_bytes(), str(file)).body
    except (SyntaxError, ValueError) as error:
        raise InputError(f"the finding {file} is not valid Python ({error}): correct it") from None
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name("READS")], value) | ast.AnnAssign(
                ast.Name("READS"), _, value
            ):
                if isinstance(value, ast.Constant) and value.value in READS:
                    return str(value.value)
                raise InputError(
                    f"the finding {file}: set READS to one of {', '.join(map(repr, READS))}"
                )
    return "models"


def _whole_library() -> list[str]:
    return sorted(str(file.relative_to(LIBRARY)) for file in LIBRARY.rglob("*.py"))
