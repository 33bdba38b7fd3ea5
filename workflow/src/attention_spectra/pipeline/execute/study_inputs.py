"""Turns the arguments of `study` into what the pipeline starts from: a config, models and graphs.

A model or a graph that exists only in memory gets a job like any other. That job finds the object
in `Workspace.in_memory`, under a key that is drawn at random and so is never seen again.
"""

import os
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError, notice
from attention_spectra.core.fingerprint import NoFingerprint, fingerprint
from attention_spectra.core.interventions import UNSTORED, as_intervention, with_fingerprints
from attention_spectra.core.model_source import ModelSource
from attention_spectra.findings.designs import check_condition_name
from attention_spectra.graphs.family_names import parse_family
from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.pipeline.params.graphs import LoadedGraphParams
from attention_spectra.pipeline.params.models import ModelParams
from attention_spectra.pipeline.plan.checkpoints import expand_patterns, in_training_order
from attention_spectra.pipeline.plan.config import load_defaults, resolve_config
from attention_spectra.pipeline.plan.graph_jobs import PlannedGraph, plan_family, plan_graph_file
from attention_spectra.pipeline.plan.graph_study import STANDARD_CONDITIONS, Arms
from attention_spectra.pipeline.plan.jobs import Plan
from attention_spectra.pipeline.plan.model_jobs import ModelPlanner, PlannedModel
from attention_spectra.pipeline.plan.names import Name, did_you_mean, name_all
from attention_spectra.readers.graphs import load_graph

TOP_LEVEL_SETTINGS = ("seed", "device", "outdir", "prompt", "findings")
GRAPH_SETTINGS = ("weight", "directed", "kind", "component")


@dataclass(frozen=True)
class LoadedModel:
    model: Any
    tokenizer: Any


def study_config(settings: Mapping[str, Any], tokenizer: Any, project: Path) -> dict[str, Any]:
    """Return the whole config, given the keywords of `study`. None stands for the default."""
    settings = dict(settings)
    if "weight" in settings and settings["weight"] in (None, False):
        settings["weight"] = "none"  # as in `load_graph`
    if _is_path_or_name(tokenizer):
        settings["tokenizer"] = tokenizer
    defaults = load_defaults(project)
    group_of = {key: group for group in ("walk", "probe") for key in defaults[group]}
    nested: dict[str, Any] = {"walk": {}, "probe": {}, "synthetic": False}
    for key, value in settings.items():
        if key not in TOP_LEVEL_SETTINGS and key not in group_of:
            known = [*TOP_LEVEL_SETTINGS, *group_of]
            raise InputError(f"`study` has no setting `{key}`: {did_you_mean(key, known)}")
        if value is not None:
            group = nested[group_of[key]] if key in group_of else nested
            group[key] = _as_in_yaml(value)
    return resolve_config(nested, project)


def plan_models(
    plan: Plan, models: Any, tokenizer: Any, in_memory: dict[str, Any]
) -> list[PlannedModel]:
    """Plan a job for each of the `models`, and add the loaded ones to `in_memory`."""
    by_name = _models_by_name(models)
    if not by_name:
        raise InputError("models: give at least one")
    planner, planned = ModelPlanner(plan), []
    for name in name_all(in_training_order(list(by_name))):
        if isinstance(models, Mapping):
            name = replace(name, label=name.typed)
        model = by_name[name.typed]
        if _is_path_or_name(model):
            planned.append(planner.plan(name, plan.config["probe"]["tokenizer"], os.fspath(model)))
        else:
            key = secrets.token_hex(8)
            in_memory[key] = _checked(model, tokenizer, plan.config)
            params = ModelParams(name.label, None, key, key, True, files={}, is_absent=False)
            planned.append(PlannedModel(name, plan.add("model", name.slug, params)))
    return planned


def plan_graphs(
    plan: Plan, graphs: Any, settings: Mapping[str, Any], in_memory: dict[str, Any]
) -> list[PlannedGraph]:
    """Plan a job for a graph or for each of a list, and add those in memory to `in_memory`."""
    graphs = list(graphs) if isinstance(graphs, list | tuple) else [graphs]
    if not graphs:
        raise InputError("graph: give at least one")
    by_name = {}
    for number, graph in enumerate(graphs, start=1):
        unnamed = f"graph {number}" if len(graphs) > 1 else "the graph"
        by_name[os.fspath(graph) if _is_path_or_name(graph) else unnamed] = graph
    options = {key: settings[key] for key in GRAPH_SETTINGS if key in settings}
    return [
        _plan_graph(plan, name, by_name[name.typed], options, in_memory)
        for name in name_all(by_name)
    ]


def plan_arms(arms: Any, in_memory: dict[str, Any], has_outdir: bool) -> Arms | None:
    """Check the interventions, give their functions fingerprints, and add them to `in_memory`."""
    if not isinstance(arms, Mapping):
        raise InputError('arms: give a dict, such as {"without 5.1": ablate_heads([(5, 1)])}')
    if not arms:
        return None

    def fingerprint_or_random(name: str, function: Any) -> str:
        try:
            return fingerprint(function)
        except NoFingerprint as error:
            if has_outdir:
                notice(f"the records of the arm `{name}` are not kept in `outdir`, as {error}")
            return f"{UNSTORED}-{secrets.token_hex(8)}"

    key = secrets.token_hex(8)
    in_memory[key] = {}
    for name, arm in arms.items():
        check_condition_name(name)
        if name in (*STANDARD_CONDITIONS, "alone", "control"):
            raise InputError(f"arms: `{name}` is one of the study's own conditions; rename it")
        fingerprint_of = partial(fingerprint_or_random, name)
        in_memory[key][name] = with_fingerprints(as_intervention(arm), fingerprint_of)
    return Arms(key, list(arms))


def checked_layer(layer: Any, model_entries: Sequence[Path]) -> int:
    """Refuse a layer that one of the models lacks."""
    last = min(ModelSource.load(entry).blocks for entry in model_entries)
    if not (isinstance(layer, Integral) and 0 <= int(layer) <= last):
        raise InputError(f"layer: give a whole number from 0 to {last}, not {layer!r}")
    return int(layer)


def _plan_graph(
    plan: Plan, name: Name, graph: Any, options: dict[str, Any], in_memory: dict[str, Any]
) -> PlannedGraph:
    if isinstance(graph, str) and parse_family(graph):
        return plan_family(plan, name)
    if _is_path_or_name(graph) and Path(graph).expanduser().is_file():
        return plan_graph_file(plan, name)
    loaded = load_graph(graph, **options)  # which also explains a name that is neither of those
    key = secrets.token_hex(8)
    in_memory[key] = loaded
    job = plan.add("file_graph", name.slug, LoadedGraphParams(key), script="loaded_graph")
    has_node_names = loaded.words != tuple(NOUNS[: len(loaded.words)])
    return PlannedGraph(name, job, has_node_names)


def _models_by_name(models: Any) -> dict[str, Any]:
    """Name the models. A loaded one is called by what it was loaded from."""
    if isinstance(models, Mapping):
        return {str(name): model for name, model in models.items()}
    is_list = isinstance(models, list | tuple) and not _is_model_with_tokenizer(models)
    models = list(models) if is_list else [models]
    typed = set(expand_patterns(os.fspath(model) for model in models if _is_path_or_name(model)))
    by_name: dict[str, Any] = {}
    for model in models:
        if _is_path_or_name(model):
            by_name |= {name: name for name in expand_patterns([os.fspath(model)])}
            continue
        weights = model[0] if _is_model_with_tokenizer(model) else model
        name = getattr(weights, "name_or_path", "") or "model"
        if name in by_name or name in typed:
            name = f"{name} ({len(by_name) + 1})"
        by_name[name] = model
    return by_name


def _checked(model: Any, tokenizer: Any, config: Mapping[str, Any]) -> LoadedModel:
    from attention_spectra.llm.models.loaded import checked_model  # transformers is slow to import

    if _is_model_with_tokenizer(model):
        model, tokenizer = model
    model = checked_model(model, tokenizer, config["device"], config["probe"]["dtype"])
    return LoadedModel(model, tokenizer)


def _is_path_or_name(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_model_with_tokenizer(value: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and hasattr(value[1], "get_vocab")


def _as_in_yaml(value: Any) -> Any:
    """Turn paths, tuples and NumPy's values into the types that a config file has."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple):
        return [_as_in_yaml(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value
