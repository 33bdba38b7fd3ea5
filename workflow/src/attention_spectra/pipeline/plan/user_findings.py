"""Plans a section for each finding that the user names in the config's `findings`."""

import ast
from collections.abc import Iterator, Sequence
from pathlib import Path

from attention_spectra.core.errors import InputError
from attention_spectra.pipeline.plan.jobs import Plan
from attention_spectra.pipeline.plan.names import existing_file, name_all
from attention_spectra.pipeline.plan.sections import (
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


def user_sections(plan: Plan, built_in: Sequence[Section]) -> Iterator[Section]:
    """Give each finding all subjects of the `built_in` sections that are of the kind it reads."""
    subjects = dict.fromkeys(source for section in built_in for source in section.sources)
    files = [existing_file("findings", typed) for typed in plan.config["findings"]]
    for name in name_all(files, reserved=built_in_findings()):
        kind = _kind_read_by(Path(name.typed))
        sources = [source for source in subjects if source.kind == kind]
        if not sources:
            raise InputError(
                f"the finding {name.typed} reads `{kind}`, and this config has none: name some, "
                f"or set READS in the file to one of {', '.join(STUDY_OF_KIND)}"
            )
        yield add_section(
            plan,
            "own_finding",
            study=STUDY_OF_KIND[kind],
            title=f"{title_of(sources)} ({name.slug})",
            folder=f"findings/{name.slug}",
            sources=sources,
            findings=[name.slug],
            user_file=name.typed,
        )


def _kind_read_by(file: Path) -> str:
    """Find the file's READS without running it, since its imports would slow every start."""
    try:
        statements = ast.parse(file.read_bytes(), str(file)).body
    except (SyntaxError, ValueError) as error:
        raise InputError(f"the finding {file} is not valid Python ({error}): correct it") from None
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name("READS")], value) | ast.AnnAssign(
                ast.Name("READS"), _, value
            ):
                if isinstance(value, ast.Constant) and value.value in STUDY_OF_KIND:
                    return str(value.value)
                kinds = ", ".join(map(repr, STUDY_OF_KIND))
                raise InputError(f"the finding {file}: set READS to one of {kinds}")
    return "models"
