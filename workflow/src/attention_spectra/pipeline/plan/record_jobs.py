"""The jobs that lead from a model and a graph to records. Both graph studies share them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attention_spectra.compat.cache_0_1 import model_identity
from attention_spectra.core.entries import read_about
from attention_spectra.core.errors import InputError
from attention_spectra.core.prompt import Prompt
from attention_spectra.graphs.family_names import FAMILY_EXAMPLES, parse_family
from attention_spectra.llm.models.adapters import CONFIG as ADAPTER
from attention_spectra.llm.models.adapters import base_folder
from attention_spectra.pipeline.plan.jobs import Job, Plan
from attention_spectra.pipeline.plan.measurement_version import measurement_versions
from attention_spectra.pipeline.plan.names import (
    Named,
    existing_file,
    expand_models,
    in_training_order,
    name_all,
    training_runs,
)
from attention_spectra.pipeline.plan.sections import PlannedSource
from attention_spectra.pipeline.plan.walk_file import file_settings


def named_models(plan: Plan) -> list[Named]:
    typed = in_training_order(list(expand_models(plan.config["models"])))
    return name_all(typed, reserved=["synthetic"])


def is_family(graph: Named) -> bool:
    return not Path(graph.typed).expanduser().is_file() and parse_family(graph.typed) is not None


def graph_job(plan: Plan, graph: Named) -> Job:
    if is_family(graph):
        reading = {"kind": plan.config["walk"]["kind"]}
        return plan.job("family_graph", graph.slug, {"family": graph.typed, "reading": reading})
    try:
        file = existing_file("graphs", graph.typed)
    except InputError as error:
        raise InputError(f"{error} (built-in graphs: {FAMILY_EXAMPLES})") from None
    reading = {name: plan.config["walk"][name] for name in ("weight", "directed", "kind")}
    params = {"suffix": "".join(Path(file).suffixes[-2:]), "reading": reading}
    return plan.job("file_graph", graph.slug, params, files={"file": file})


def model_job(plan: Plan, model: Named) -> Job:
    """A hub model is known as typed, and a folder by its files and those of any base model."""
    # The hub models of the further experiments keep their own tokenizers.
    users_own = model.typed in plan.config["models"] or Path(model.typed).expanduser().is_dir()
    tokenizer = plan.config["probe"]["tokenizer"] if users_own else "auto"
    names = {"model": model.typed, "tokenizer": None if tokenizer == "auto" else tokenizer}
    paths = {role: Path(name).expanduser() for role, name in names.items() if name}
    folders = {role: path for role, path in paths.items() if path.is_dir()}
    if "model" in folders and (base := base_folder(folders["model"])):
        folders["base"] = base  # a base on the hub is named in the adapter's files
    contents = {role: plan.digest_of(path) for role, path in folders.items()}
    identity = model_identity({k: v for k, v in names.items() if k not in folders}, contents)
    watched = {str(folders[role]): content for role, content in contents.items()}
    given = {**names, **{role: str(path) for role, path in folders.items() if role in names}}
    whole = "model" in folders and ("base" in folders or not (paths["model"] / ADAPTER).is_file())
    if not whole and (known := _known_folder(plan, paths["model"], given, watched)):
        identity, given["model"] = known, str(paths["model"])
    return plan.job(
        "model", model.slug, {"identity": identity, **given}, unkeyed={"folders": watched}
    )


def _known_folder(
    plan: Plan, folder: Path, names: dict[str, Any], contents: dict[str, str]
) -> str | None:
    """The identity of a model whose folder, or whose base's, is absent, from a cache that had it.

    That takes the same tokenizer, and only one content ever seen under that path.
    """
    known = set()
    for entry in plan.cache.glob("model/[!.]*"):
        params, described = read_about(entry).get("params", {}), entry / "model.json"
        same = (params.get("model"), params.get("tokenizer")) == (str(folder), names["tokenizer"])
        if (
            same
            and contents.items() <= params.get("folders", contents).items()
            and described.is_file()
            and b'"commit": null' in described.read_bytes()
        ):
            known.add(params.get("identity", entry.name[-16:]))  # commit 5dbe2f3 has it in the name
    return known.pop() if len(known) == 1 else None


def word_settings(plan: Plan) -> tuple[dict[str, Any], list[Job]]:
    """`walk.words` as a job's params and inputs. No graph has one node, so one entry is a file."""
    words = plan.config["walk"]["words"]
    if len(words) == 1:
        files = {"file": existing_file("walk.words", words[0])}
        return {"words": []}, [plan.job("word_list", "words", files=files)]
    return {"words": words}, []


def stored_as(plan: Plan, model: Job) -> dict[str, Any]:
    versions = measurement_versions(plan.config["probe"]["adopt"])
    return {"identity": model.params["identity"], "versions": versions}


def vocabulary_job(
    plan: Plan, model: Named, graph: Named, group: str = "walk", words: list[str] | None = None
) -> Job:
    """For walks of the length in the config's `group`. `words` replaces `walk.words`.

    The random-walk study's models agree on their words, and a run's checkpoints share this job.
    """
    params, word_list = word_settings(plan) if words is None else ({"words": words}, [])
    compared = readers = [model]
    studied = group == "walk" and graph.typed in plan.config["graphs"]
    if studied and plan.config["walk"]["same_words"]:
        compared = named_models(plan)
        for steps in training_runs([own.typed for own in compared]).values():
            if model.typed in steps:
                readers = [own for own in compared if own.typed in steps]
    jobs = {own: model_job(plan, own) for own in compared}
    params |= {
        "versions": measurement_versions(plan.config["probe"]["adopt"]),
        "readers": [jobs[own].params["identity"] for own in readers],
        "length": plan.config[group]["length"],
        "prompt": Prompt(**plan.config["prompt"]).changes,
    }
    described = [
        {**job.params, **stored_as(plan, job), "job": job.name, "label": own.label}
        for own, job in jobs.items()
    ]
    return plan.job(
        "vocabulary",
        f"{graph.slug}.{readers[0].slug}",
        params,
        [*jobs.values(), graph_job(plan, graph), *word_list],
        unkeyed={
            "compared": described,
            "folders": {k: v for own in described for k, v in own["folders"].items()},
            "length_key": f"{group}.length",
        },
    )


def walks_job(
    plan: Plan, graph: Named, slug: str, vocabulary: Job, group: str = "walk", **more: Any
) -> Job:
    params = {name: plan.config["walk"][name] for name in ("noise", "windows", "window_width")}
    params |= {"seed": plan.config["seed"], "placements": plan.config[group]["placements"], **more}
    params |= file_settings(plan.config["walk"]) if group == "walk" else {}
    files = {"file": params.pop("file")} if "file" in params else {}
    return plan.job("walks", slug, params, [graph_job(plan, graph), vocabulary], files=files)


def records_job(
    plan: Plan,
    model: Named,
    graph: Named,
    walks: Job,
    ablation: dict[str, Any] | None = None,
    intact: Sequence[Job] = (),
) -> Job:
    """Takes the model's records of these walks from the store, which `Passes` has filled."""
    source, dtype = model_job(plan, model), plan.config["probe"]["dtype"]
    return plan.job(
        "records",
        f"{graph.slug}.{model.slug}",
        {**stored_as(plan, source), "dtype": dtype, "ablation": ablation},
        [source, graph_job(plan, graph), walks, *intact],
        unkeyed=source.params,
    )


def standard_walks(plan: Plan, model: Named, graph: Named, group: str = "walk") -> Job:
    """The random-walk study's clean, noisy and shuffled walks, in this model's words."""
    vocabulary = vocabulary_job(plan, model, graph, group, None if group == "walk" else [])
    more = {"sampled": 1, "full_width": group == "walk" and plan.config["probe"]["full_width"]}
    return walks_job(plan, graph, vocabulary.slug, vocabulary, group, **more)


def model_source(plan: Plan, model: Named, graph: Named, walks: Job) -> PlannedSource:
    """Equal jobs are one job, so findings that ask for the same walks share their records."""
    records = records_job(plan, model, graph, walks)
    return PlannedSource("models", model.label, [*records.inputs, records], graph.label)
