"""Plans the jobs that build a graph or read it from a file, and that read a list of words."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from attention_spectra.core.errors import InputError
from attention_spectra.graphs.family_names import FAMILY_EXAMPLES, parse_family
from attention_spectra.pipeline.params.fields import FileParams
from attention_spectra.pipeline.params.graphs import FamilyGraphParams, FileGraphParams
from attention_spectra.pipeline.plan.jobs import AnyJob, Plan
from attention_spectra.pipeline.plan.names import Name, existing_file, name_all


@dataclass(frozen=True)
class PlannedGraph:
    name: Name
    job: AnyJob
    # A file's node names mean something to the user. A family's are only the first placement.
    has_node_names: bool


@dataclass(frozen=True)
class RequestedWords:
    """The words that the user wants on the nodes: listed in the config, or read by a job."""

    listed: list[str]
    jobs: list[AnyJob]


def plan_graphs(plan: Plan, typed: Iterable[str]) -> list[PlannedGraph]:
    """Plan the config's graphs. If a file is named like a built-in graph, the file is meant."""
    graphs = []
    for name in name_all(typed):
        is_family = parse_family(name.typed) and not Path(name.typed).is_file()
        graphs.append(plan_family(plan, name) if is_family else plan_graph_file(plan, name))
    return graphs


def plan_family(plan: Plan, name: Name) -> PlannedGraph:
    params = FamilyGraphParams(name.typed, plan.config["walk"]["kind"])
    return PlannedGraph(name, plan.add("family_graph", name.slug, params), has_node_names=False)


def plan_graph_file(plan: Plan, name: Name) -> PlannedGraph:
    try:
        file = existing_file("graphs", name.typed)
    except InputError as error:
        raise InputError(f"{error} (built-in graphs: {FAMILY_EXAMPLES})") from None
    walk = plan.config["walk"]
    params = FileGraphParams(
        file=file,
        suffix="".join(Path(file).suffixes[-2:]),
        weight=walk["weight"],
        directed=walk["directed"],
        kind=walk["kind"],
        component=walk["component"],
    )
    return PlannedGraph(name, plan.add("file_graph", name.slug, params), has_node_names=True)


def plan_requested_words(plan: Plan) -> RequestedWords:
    """Plan `walk.words`. No graph has only one node, so a single entry there is a file."""
    words = plan.config["walk"]["words"]
    if len(words) != 1:
        return RequestedWords(words, [])
    params = FileParams(existing_file("walk.words", words[0]))
    return RequestedWords([], [plan.add("word_list", "words", params)])
