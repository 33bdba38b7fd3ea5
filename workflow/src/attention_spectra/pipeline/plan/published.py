"""Plans the target `published`, which judges what two groups have published of Llama-3.1-8B.

Their files are downloaded from GitHub, each at a fixed commit and with a known checksum.
"""

from collections.abc import Iterator
from dataclasses import replace

from attention_spectra.pipeline.params.fields import Params
from attention_spectra.pipeline.params.graphs import (
    DownloadParams,
    FamilyGraphParams,
    SpectrumParams,
)
from attention_spectra.pipeline.plan.jobs import AnyJob, Plan
from attention_spectra.pipeline.plan.sections import PlannedSource, Section, add_section

ARDITI = "andyrdt/iclr_induction/908ddb0b02a3184b59a5dba6bc068e90a1d30400/results/reproduce/data"
ARDITI_FILES = {
    "pca.npz": "3bc310fddc53ccdeacb9703bd049c5bb2ffeb6889e38e7a5b2e45d43db2214b7",
    "sequence.json": "62d02f246ce5a1b6469229b6322d96c197cbd5ad91c57b98ec48adae442af1ee",
    "accuracies.npz": "cffa3c809e9628d29bb95e4856087f727097d60798638750073e5c80362faa53",
}
KOWALYSHYN = (
    "katharinekowalyshyn/incontext-bayesians/1e6805fa74c733e1e5eec499b4aa4c76b8f0fa14"
    "/src/secondary_experiments/results/all_graphs"
)
# By our name for the graph: hers, and the file's checksum. She also has a star and a complete
# graph, on which chance scores too high for any verdict.
KOWALYSHYN_FILES = {
    "grid-4x4": ("grid", "cb7aa769760e7439695b52327b2823ba68b997dc4a138a2e3f73473f1d3be8fe"),
    "ring-16": ("ring", "42b46c6f146fc7505bbb27be625bb487e5941570103579582b066a254fa9b7f4"),
    "path-16": ("chain", "71b1311b5a58aafa47a4f3f24c80b21b098119f440816f0778893b5e0c4ba6ac"),
}
FINDINGS = ["geometry", "geometry_checks", "mode_power"]  # the others need more than one layer


def published_study(plan: Plan) -> Iterator[Section]:
    arditi = plan.add("download", "arditi", DownloadParams(ARDITI, ARDITI_FILES))
    label = "Llama-3.1-8B (Arditi)"
    yield _states_section(plan, label, "grid-4x4", arditi, FINDINGS)
    yield add_section(
        plan,
        "published_metrics",
        study="published",
        title=f"{label} on grid-4x4",
        folder="published/accuracy",
        sources=[PlannedSource("published", label, [arditi])],
        findings=["published_accuracy"],
    )
    for graph, (name, checksum) in KOWALYSHYN_FILES.items():
        params = DownloadParams(f"{KOWALYSHYN}/{name}", {f"pca_{name}.npz": checksum})
        download = plan.add("download", "kowalyshyn", params)
        label = "Llama-3.1-8B (Kowalyshyn)"
        yield _states_section(plan, label, graph, download, ["geometry", "mode_power"])


def _states_section(
    plan: Plan, label: str, graph_name: str, download: AnyJob, findings: list[str]
) -> Section:
    """The random-walk study's findings about one download's states."""
    graph = plan.add("family_graph", graph_name, FamilyGraphParams(graph_name, "simple"))
    modes = plan.add("spectrum", graph_name, SpectrumParams("stationary"), [graph])
    slug, inputs = f"{graph_name}.{download.slug}", [graph, download]
    records = plan.add("imported_states", slug, Params(), inputs, script="published_states")
    section = add_section(
        plan,
        "imported_metrics",
        study="graph",
        title=f"{label} on {graph_name}",
        folder=f"published/{graph_name}/{download.slug}",
        sources=[PlannedSource("activations", label, [graph, modes, records], graph_name)],
        findings=findings,
    )
    return replace(section, study="published", borrows_findings=True)
