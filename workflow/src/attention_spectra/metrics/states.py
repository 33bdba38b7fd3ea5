"""The tables that word representations alone allow, whoever produced them."""

from pathlib import Path

from attention_spectra.core.tsv import write_table, write_tables
from attention_spectra.metrics.clouds import cloud_table
from attention_spectra.metrics.energy import energy_evidence, energy_table
from attention_spectra.metrics.explorer import explorer_table
from attention_spectra.metrics.geometry import geometry_evidence, geometry_table, word_table
from attention_spectra.metrics.subject import Subject


def write_state_tables(folder: Path, subject: Subject, replicates: Subject | None = None) -> None:
    """`replicates` stands in for the placements as evidence, where there is only one."""
    geometry = geometry_evidence(subject)
    evidence = geometry_evidence(replicates) if replicates else geometry
    write_tables(
        folder,
        figures={
            "double_convergence": cloud_table(subject),
            "geometry": geometry_table(subject, geometry),
            "energy": energy_table(subject),
        },
        evidence={
            "graph-geometry": evidence,
            "periphery-compressed": evidence,
            "energy-split": energy_evidence(replicates or subject),
        },
    )
    write_table(folder / "explorer.tsv", explorer_table(subject))
    write_table(folder / "words.tsv", word_table(subject))
