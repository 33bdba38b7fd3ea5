"""The tables that word representations alone allow, whoever produced them."""

from pathlib import Path

from attention_spectra.core.tsv import write_table, write_tables
from attention_spectra.metrics.clouds import cloud_table
from attention_spectra.metrics.energy import energy_evidence, energy_table
from attention_spectra.metrics.explorer import explorer_table
from attention_spectra.metrics.geometry import geometry_evidence, geometry_table, word_table
from attention_spectra.metrics.jackknife import pseudo_values
from attention_spectra.metrics.subject import Subject


def write_state_tables(folder: Path, subject: Subject, left_out: Subject | None = None) -> None:
    """With only one walk, `left_out` holds its last window less each block, for the intervals."""
    drawn = geometry_evidence(subject)
    geometry, energy = drawn, energy_evidence(subject)
    if left_out:
        geometry = pseudo_values(drawn, geometry_evidence(left_out), ["alignment", "compression"])
        changes = ["frequency_change", "low_share_change"]
        energy = pseudo_values(energy, energy_evidence(left_out), changes)
    write_tables(
        folder,
        figures={
            "double_convergence": cloud_table(subject),
            "geometry": geometry_table(subject, drawn),
            "energy": energy_table(subject),
        },
        evidence={
            "graph-geometry": geometry,
            "periphery-compressed": geometry,
            "energy-split": energy,
        },
    )
    write_table(folder / "explorer.tsv", explorer_table(subject))
    write_table(folder / "words.tsv", word_table(subject))
