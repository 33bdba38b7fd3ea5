"""Works out which figures each target on the command line asks for.

A target names a study, or a *finding*, which is one figure with its claims. A *section* is the
findings about one subject, such as a model on a graph.
"""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from attention_spectra.core.errors import InputError
from attention_spectra.pipeline.plan.names import did_you_mean
from attention_spectra.pipeline.plan.sections import Section, built_in_findings

STUDIES_OF_TARGET = {
    "all": ("graph", "pca"),
    "verify": ("graph", "pca"),
    "graph_study": ("graph",),
    "pca_study": ("pca",),
    "extended": ("extended",),
    "published": ("published",),
    "training": ("training",),
}
COMMANDS = ("quick", "export_walks", "record", "prune", "prune_records")


def finding_names(sections: Collection[Section]) -> list[str]:
    return list(dict.fromkeys(name for section in sections for name in section.findings))


def study_or_finding_named(target: str, sections: Collection[Section]) -> str | None:
    """The study or finding that a target names. A workflow that imports ours may add a prefix."""
    names = [*STUDIES_OF_TARGET, *finding_names(sections)]
    matches = [name for name in names if target == name or target.endswith(f"_{name}")]
    return max(matches, key=len, default=None)


def sections_for(target: str, sections: Collection[Section]) -> list[Section]:
    name = study_or_finding_named(target, sections)
    if name is None:
        return []
    studies = STUDIES_OF_TARGET.get(name, ())
    return [
        section
        for section in sections
        if (name in section.findings and not section.borrows_findings)
        or (section.study in studies and not section.on_request)
    ]


def reported_sections(sections: Sequence[Section], targets: Collection[str]) -> list[Section]:
    """The report covers what was asked for, and whatever else this config has in the cache."""
    asked = {section for target in targets for section in sections_for(target, sections)}
    asked = asked or set(sections_for("all", sections))
    return [section for section in sections if section in asked or section.tables.path.exists()]


def check_targets(
    targets: Collection[str], rules: Collection[str], sections: Collection[Section]
) -> None:
    """Refuse a target that is neither one of the `rules` nor a path, and say what was meant."""
    for target in targets:
        if target in rules:
            continue
        if target == "quick":
            raise InputError(
                "write `./run quick`, before any option; with plain Snakemake, write "
                "`graph_study --configfile config/quick.yaml`"
            )
        if target in built_in_findings():
            raise InputError(
                f"the target `{target}` has no subject: name some `data`, `graphs` or `models`, "
                "or leave `synthetic` on"
            )
        if re.fullmatch(r"[\w-]+", target) and not Path(target).exists():
            known = [*STUDIES_OF_TARGET, *COMMANDS, *finding_names(sections)]
            raise InputError(f"there is no target `{target}`: {did_you_mean(target, known)}")


def check_panels(panels: Collection[str], sections: Collection[Section]) -> None:
    """Refuse an entry of `figures.panels` that names no figure."""
    known = list(dict.fromkeys([*finding_names(sections), *built_in_findings()]))
    for panel in panels:
        if (figure := panel.rpartition(".")[0]) not in known:
            raise InputError(
                f"config key `figures.panels`: there is no figure `{figure}`; "
                f"{did_you_mean(figure, known)}"
            )


def check_finding_names(sections: Collection[Section], rules: Collection[str]) -> None:
    """Refuse a user's finding whose name, which becomes a target, is that of a rule."""
    for section in sections:
        file = section.tables.params.file
        if file and section.findings[0] in rules:
            raise InputError(f"the finding {file} is named like one of the rules: rename it")
