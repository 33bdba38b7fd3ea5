"""The jobs that lead from a model and a graph to records. Both graph studies share them."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.graphs.family_names import FAMILY_EXAMPLES, parse_family
from attention_spectra.plan.jobs import Job, Plan
from attention_spectra.plan.names import Named


@dataclass(frozen=True)
class Probed:
    """One model on one graph."""

    model: Named
    graph: Named
    walks: list[Job]
    records: list[Job]


def existing_file(key: str, typed: str) -> str:
    path = Path(typed).expanduser()
    if path.is_file():
        return str(path)
    siblings = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    close = [] if path.is_dir() else difflib.get_close_matches(path.name, siblings, n=1)
    fix = f"did you mean {path.parent / close[0]}?" if close else "check the path"
    raise InputError(f"config key `{key}`: {typed} is not a file; {fix}")


def is_family(graph: Named) -> bool:
    return not Path(graph.typed).expanduser().is_file() and parse_family(graph.typed) is not None


def graph_job(plan: Plan, graph: Named) -> Job:
    if is_family(graph):
        return plan.job("family_graph", graph.slug, {"family": graph.typed})
    try:
        file = existing_file("graphs", graph.typed)
    except InputError as error:
        raise InputError(f"{error} (built-in graphs: {FAMILY_EXAMPLES})") from None
    return plan.job("file_graph", graph.slug, {"suffix": Path(file).suffix}, files={"file": file})


def model_job(plan: Plan, model: Named) -> Job:
    """A hub model is keyed as typed, and a folder by its files."""
    # The hub models of the further experiments keep their own tokenizers.
    users_own = model.typed in plan.config["models"] or Path(model.typed).expanduser().is_dir()
    tokenizer = plan.config["probe"]["tokenizer"] if users_own else "auto"
    names = {"model": model.typed, "tokenizer": None if tokenizer == "auto" else tokenizer}
    paths = {role: Path(name).expanduser() for role, name in names.items() if name}
    folders = {role: str(path) for role, path in paths.items() if path.is_dir()}
    hub_ids = {role: name for role, name in names.items() if role not in folders}
    return plan.job("model", model.slug, hub_ids, files=folders)


def word_settings(plan: Plan) -> tuple[dict[str, Any], dict[str, Job]]:
    """`walk.words` as a job's params and inputs. No graph has one node, so one entry is a file."""
    words = plan.config["walk"]["words"]
    if len(words) == 1:
        files = {"file": existing_file("walk.words", words[0])}
        return {"words": []}, {"word_list": plan.job("word_list", "words", files=files)}
    return {"words": words}, {}


def vocabulary_job(
    plan: Plan, model: Named, graph: Named, group: str = "walk", words: list[str] | None = None
) -> Job:
    """For walks of the length in the config's `group`. `words` replaces `walk.words`."""
    params, word_list = word_settings(plan) if words is None else ({"words": words}, {})
    source = model_job(plan, model)
    return plan.job(
        "vocabulary",
        f"{graph.slug}.{model.slug}",
        {**params, "length": plan.config[group]["length"]},
        {"model": source, "graph": graph_job(plan, graph), **word_list},
        unkeyed={**source.params, "length_key": f"{group}.length"},
    )


def shards(plan: Plan, placements: int) -> list[list[int]]:
    size = plan.config["probe"]["placements_per_job"]
    return [list(range(placements))[start : start + size] for start in range(0, placements, size)]


def walk_jobs(
    plan: Plan, graph: Named, slug: str, vocabulary: Job, group: str = "walk"
) -> list[Job]:
    walk = plan.config["walk"]
    params = {name: walk[name] for name in ("noise", "windows", "window_width")}
    inputs = {"graph": graph_job(plan, graph), "vocabulary": vocabulary}
    return [
        plan.job("walks", slug, {**params, "seed": plan.config["seed"], "placements": part}, inputs)
        for part in shards(plan, plan.config[group]["placements"])
    ]


def probe_job(
    plan: Plan,
    model: Named,
    graph: Named,
    walks: Job,
    stage: str = "probe",
    params: dict[str, Any] | None = None,
    records: Sequence[Job] = (),
) -> Job:
    settings, source = plan.config["probe"], model_job(plan, model)
    batch_size = None if settings["batch_size"] == "auto" else settings["batch_size"]
    inputs = {"model": source, "graph": graph_job(plan, graph), "walks": walks}
    return plan.job(
        stage,
        f"{graph.slug}.{model.slug}",
        {"device": plan.config["device"], "dtype": settings["dtype"], **(params or {})},
        {**inputs, "records": records} if records else inputs,
        unkeyed={**source.params, "batch_size": batch_size},
    )


def probe_model(plan: Plan, model: Named, graph: Named, group: str = "walk") -> Probed:
    """The random-walk study's clean, noisy and shuffled walks, and their records."""
    vocabulary = vocabulary_job(plan, model, graph, group, None if group == "walk" else [])
    walks = walk_jobs(plan, graph, f"{graph.slug}.{model.slug}", vocabulary, group)
    return Probed(model, graph, walks, [probe_job(plan, model, graph, shard) for shard in walks])
