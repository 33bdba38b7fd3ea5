"""The random-walk study without Snakemake: the jobs' own steps, one after another."""

import os
import shutil
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import pandas as pd
from tqdm import tqdm

from attention_spectra.cli import project_folder
from attention_spectra.core.arrays import save
from attention_spectra.core.errors import InputError, notice
from attention_spectra.core.prompt import Prompt
from attention_spectra.core.trial import Trial
from attention_spectra.findings.form import load_finding, tabulate
from attention_spectra.findings.sources import Source
from attention_spectra.graphs.designs import designed_trials
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.graphs.spectra import spectrum
from attention_spectra.graphs.vocabulary import Vocabulary
from attention_spectra.llm.stored import Speller, described, fitted_vocabulary, shared_words
from attention_spectra.pipeline.cache.lookup import look_up, open_store, timed_reading
from attention_spectra.pipeline.execute.results import Part, Study
from attention_spectra.pipeline.plan.config import load_defaults, resolve_config
from attention_spectra.pipeline.plan.graph_study import OF_A_LANGUAGE_MODEL, comparison_of
from attention_spectra.pipeline.plan.jobs import Plan
from attention_spectra.pipeline.plan.keys import LIBRARY
from attention_spectra.pipeline.plan.names import (
    Named,
    checkpoints_of,
    existing_file,
    expand_models,
    in_training_order,
    name_all,
)
from attention_spectra.pipeline.plan.record_jobs import model_job, stored_as
from attention_spectra.pipeline.plan.sections import did_you_mean
from attention_spectra.pipeline.plan.walk_file import file_settings, sizes_of, walks_of
from attention_spectra.readers.graphs import load_graph
from attention_spectra.readers.word_list import read_word_list
from attention_spectra.report.rows import PUBLISHED_COLUMNS, gather_claims

GENERAL = ("seed", "device", "outdir", "prompt")


@dataclass(frozen=True)
class Model(Speller):
    typed: str = ""  # in which a checkpoint's step is looked for
    loaded: Any = None


def study(models: Any, graph: Any, *, tokenizer: Any = None, **settings: Any) -> Study:
    """Run the random-walk study in this process, with its controls, nulls and verdicts.

    Args:
        models: A hub id, `id@revision`, a folder, a pattern such as `run/checkpoint-*`, a loaded
            model, or a pair of a loaded model and its tokenizer; or a list of these; or a dict of
            them by the names that they are to have. A loaded model is left as it was found.
        graph: Whatever `load_graph` takes.
        tokenizer: For loaded models that come without one, a loaded tokenizer. For the others, a
            hub id or a folder.
        settings: The config's `seed`, `device` and `prompt` (a dict), and its keys under `walk`
            and `probe`, such as `length`, `placements` and `full_width`. With `outdir`, records
            are taken from and kept in the pipeline's store there. Those of loaded models never
            are, since nothing says how a model in memory has been changed.

    Example:
        >>> models = ["openai-community/gpt2", "EleutherAI/pythia-160m"]
        >>> found = study(models, "ring-10", length=500)
        >>> found.claims[["claim", "subject", "verdict"]]
        >>> found.plot("comparison")
    """
    reading = {key: settings.pop(key) for key in ("weight", "directed", "kind") if key in settings}
    edges = load_graph(graph, **reading)
    name = name_all([os.fspath(graph)])[0].label if _is_name(graph) else "the graph"
    work = Path(mkdtemp(prefix="attention-spectra-"))
    try:
        config = _config({"outdir": work, **_given(settings)}, tokenizer)
        entries = list(_models(models, tokenizer, config, work))
        if settings.get("outdir") and any(model.loaded is not None for model in entries):
            notice("the records of loaded models are not kept in `outdir`: name a folder for that")
        found = _study(entries, edges, name, config, work)
    except BaseException:
        shutil.rmtree(work)
        raise
    weakref.finalize(found, shutil.rmtree, work, ignore_errors=True)
    return found


def _is_name(given: Any) -> bool:
    return isinstance(given, str | os.PathLike)


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}


def _plain(value: Any) -> Any:
    """As a config file would have it: no path, tuple or NumPy value."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return list(value) if isinstance(value, tuple) else getattr(value, "tolist", lambda: value)()


def _config(settings: Mapping[str, Any], tokenizer: Any) -> dict[str, Any]:
    defaults = load_defaults(project_folder())
    groups = {key: group for group in ("walk", "probe") for key in defaults[group]}
    given: dict[str, Any] = {"walk": {}, "probe": {}}
    for key, value in {
        **settings,
        **({"tokenizer": tokenizer} if _is_name(tokenizer) else {}),
    }.items():
        if key not in (known := [*GENERAL, *groups]):
            raise InputError(f"`study` has no setting `{key}`: {did_you_mean(key, known)}")
        (given[groups[key]] if key in groups else given)[key] = _plain(value)
    return resolve_config(given, project_folder())


def _is_pair(given: Any) -> bool:
    return isinstance(given, tuple) and len(given) == 2 and hasattr(given[1], "get_vocab")


def _by_name(models: Any) -> dict[str, Any]:
    """Names and folders go by themselves, and loaded models by what they were loaded from."""
    if isinstance(models, Mapping):
        return {str(name): model for name, model in models.items()}
    named: dict[str, Any] = {}
    several = models if isinstance(models, list | tuple) and not _is_pair(models) else [models]
    typed = set(expand_models(os.fspath(given) for given in several if _is_name(given)))
    for given in several:
        if _is_name(given):
            named |= {own: own for own in expand_models([os.fspath(given)])}
        else:
            origin = getattr(given[0] if _is_pair(given) else given, "name_or_path", "") or "model"
            named[f"{origin} ({len(named) + 1})" if origin in {*named, *typed} else origin] = given
    return named


def _models(models: Any, tokenizer: Any, config: dict[str, Any], work: Path) -> Iterator[Model]:
    if not (given := _by_name(models)):
        raise InputError("models: give at least one")
    typed = [os.fspath(model) for model in given.values() if _is_name(model)]
    prompt = Prompt(**config["prompt"])
    outdir = str(Path(config["outdir"]).expanduser())
    plan = Plan(
        {**config, "models": typed, "outdir": outdir}, project_folder() / "workflow/scripts"
    )
    for named in name_all(in_training_order(list(given))):
        label, model = (
            named.typed if isinstance(models, Mapping) else named.label,
            given[named.typed],
        )
        if _is_name(model):
            job = model_job(plan, Named(os.fspath(model), named.slug, label))
            kept = {**stored_as(plan, job), "dtype": config["probe"]["dtype"]}
            store = open_store(plan.cache, kept)
            yield Model(label, store, described(store, job.params), None, prompt, typed=named.typed)
        else:
            from attention_spectra.llm.models.loaded import checked_model

            model, own = model if _is_pair(model) else (model, tokenizer)
            model = checked_model(model, own, config["device"], config["probe"]["dtype"])
            store = open_store(work, {"identity": f"{named.slug}-{work.name}", "versions": ["0"]})
            source = _described(model, own, label)
            yield Model(label, store, source, own, prompt, typed=named.typed, loaded=model)


def _described(model: Any, tokenizer: Any, name: str) -> dict[str, Any]:
    from attention_spectra.llm.engine.anatomy import context_tokens
    from attention_spectra.llm.text.tokens import opening_tokens

    return {
        **{"name": name, "commit": None, "tokenizer_commit": None},
        "context": context_tokens(model.config) - len(opening_tokens(tokenizer)),
        "parameters": model.num_parameters(),
    }


def _vocabularies(
    models: Sequence[Model], runs: Sequence[Any], graph: Graph, walk: Mapping[str, Any]
) -> list[Vocabulary]:
    """As the plan has it: models share their words, and a run's checkpoints their length too."""
    requested = walk["words"]
    if len(requested) == 1:
        requested = read_word_list(Path(existing_file("walk.words", requested[0])))
    choose = partial(shared_words, names=graph.words, requested=requested)
    shared, found = choose(models) if walk["same_words"] else None, []
    for model, run in zip(models, runs, strict=True):
        others = [own for own, at in zip(models, runs, strict=True) if shared and run and at == run]
        words, length = shared or choose([model]), walk["length"]
        found.append(fitted_vocabulary(others or [model], words, graph, length, "walk.length"))
    return found


def _read(
    model: Model, graph: Graph, trials: Sequence[Trial], config: Mapping[str, Any], folder: Path
) -> None:
    """Fill the store with what it lacks, and `folder` from the store."""
    lookups = partial(look_up, model.store, model.source, graph, trials, None)
    if unread := {key: trial for trial, key, found in lookups() if not found}:
        from attention_spectra.llm.models.loading import load_model
        from attention_spectra.llm.models.source import ModelSource
        from attention_spectra.llm.trials import Reader

        loaded, size = model.loaded, config["probe"]["batch_size"]
        if loaded is None:
            source = ModelSource(**model.source)
            loaded = load_model(source, config["device"], config["probe"]["dtype"])
        reader = Reader(loaded, model.tokenizer, None if size == "auto" else size)
        for key, trial in tqdm(unread.items(), model.label, unit="trial", delay=2):
            record, about = timed_reading(reader.read, graph, trial, model.source["name"])
            model.store.keep_record(key, record.save, about)
    folder.mkdir()
    for trial, _, found in lookups():
        assert found is not None
        shutil.copyfile(found.file, folder / trial.file_name)


def _study(
    models: Sequence[Model], graph: Graph, name: str, config: Mapping[str, Any], work: Path
) -> Study:
    seed, modes = config["seed"], spectrum(graph, config["walk"]["weighting"])
    own = walks_of(graph, file_settings(config["walk"]))
    walk = config["walk"] | sizes_of(own)
    design = walk | {
        "seed": seed,
        "sampled": 1,
        "full_width": config["probe"]["full_width"],
    }
    label_nodes = graph.words != tuple(NOUNS[: len(graph.words)])

    @cache
    def walked(vocabulary: Vocabulary) -> Source:
        """The walks and their controls, which models with one vocabulary share."""
        walks, controls = (Path(mkdtemp(dir=work)) for _ in range(2))
        for trial in designed_trials(graph, vocabulary, design, own=own):
            save(walks / trial.file_name, trial)
        source = Source("", 0, name, graph, [walks], [], seed, [controls], modes, label_nodes)
        for condition in ("clean", "noisy"):
            for placement, record in enumerate(source.controls(condition)):
                record.compact().save(controls / f"{condition}.{placement}.npz")
        return source

    steps, sources = checkpoints_of([model.typed for model in models]), []
    vocabularies = _vocabularies(models, [at and at[0] for at in steps], graph, walk)
    for index, (model, shared) in enumerate(zip(models, map(walked, vocabularies), strict=True)):
        _read(model, graph, shared.trials("*"), config, records := work / f"records-{index}")
        about = {"model": model.label, "parameters": model.source["parameters"]}
        sources.append(replace(shared, **about, record_folders=[records]))

    part = partial(_part, settings={"seed": seed, "steps": steps}, work=work)
    parts = [part(f"{s.model} on {name}", OF_A_LANGUAGE_MODEL, [s], s.model) for s in sources]
    parts.append(replace(part(*comparison_of(steps, name), sources, name), has_records=False))
    return Study(parts, partial(_table, parts, sources))


def _part(
    title: str, names: Sequence[str], sources: list[Source], short: str, settings: Any, work: Path
) -> Part:
    """A finding is measured when it is first asked for."""
    files = {name: LIBRARY / "findings" / "graph" / f"{name}.py" for name in names}

    def tables(name: str) -> Path:
        folder = Path(mkdtemp(dir=work))
        tabulate({name: load_finding(files[name])}, sources, settings, folder)
        return folder

    once: Callable[[str], Path] = cache(tables)
    return Part(title, [short], files, lambda: sources, once, has_records=True)


def _table(parts: Sequence[Part], sources: Sequence[Source], name: str) -> pd.DataFrame:
    if name == "measures":
        return pd.concat([source.measures() for source in sources], ignore_index=True)
    judged = [(part, finding) for part in parts if part.has_records for finding in part.findings]
    sections = [{"study": "graph", "subject": part.title} for part, _ in judged]
    return gather_claims(sections, [part.tables(own) for part, own in judged])[PUBLISHED_COLUMNS]
