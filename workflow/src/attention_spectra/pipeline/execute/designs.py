"""Makes the trials of a finding's design, or of the `arms` that were given to `study`.

A trial's file cannot hold a function, so the job that runs the model makes such trials again.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from attention_spectra.core.arrays import load, load_all
from attention_spectra.core.errors import InputError, first_line
from attention_spectra.core.fingerprint import NoFingerprint, fingerprint
from attention_spectra.core.interventions import with_fingerprints
from attention_spectra.core.model_source import ModelSource
from attention_spectra.core.trial import Trial
from attention_spectra.findings.designs import designed_trials
from attention_spectra.findings.form import load_finding
from attention_spectra.findings.sources import load_source
from attention_spectra.graphs.trials import NO_SAMPLE
from attention_spectra.graphs.vocabulary import Vocabulary
from attention_spectra.pipeline.execute.graph_files import VOCABULARY_FILE, load_graph_entry
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.params.findings import ArmsParams, DesignParams
from attention_spectra.pipeline.plan.jobs import GRAPH_RULES, AnyJob, Job

Folders = Mapping[AnyJob, Path]


def trials_of(job: Job[Any], folders: Folders, workspace: Workspace) -> list[Trial]:
    """The trials of an `experiment_walks` job, given the entries of its inputs."""
    model = ModelSource.load(folders[job.input_from("model")])
    if isinstance(job.params, ArmsParams):
        clean = load_all([folders[job.input_from("walks")]], Trial, "clean")
        return [
            _checked(replace(trial, condition=name, intervention=arm), model)
            for trial in (replace(trial, sample_positions=NO_SAMPLE) for trial in clean)
            for name, arm in workspace.in_memory[job.params.key].items()
        ]
    return _trials_of_design(job, folders, model)


def _trials_of_design(job: Job[DesignParams], folders: Folders, model: ModelSource) -> list[Trial]:
    params, file = job.params, job.params.finding_file
    design = load_finding(file).design
    graph = load_graph_entry(folders[job.input_from(*GRAPH_RULES)])
    vocabulary = load(folders[job.input_from("vocabulary")] / VOCABULARY_FILE, Vocabulary)
    settings: dict[str, Any] = dict(params.settings)
    settings |= {"length": vocabulary.length, "words": vocabulary.words}
    settings |= {"spare_words": vocabulary.spare_words}
    settings |= {"blocks": model.blocks, "heads": model.heads}
    taken: set[str] = set()
    if params.intact:
        entries = [folders[each] for each in job.inputs if each.name in params.intact.jobs]
        settings["intact"] = load_source(asdict(params.intact), entries, settings["seed"])
        taken = {trial.condition for trial in settings["intact"].trials("*")}

    def trials() -> Iterator[Trial]:
        for placement in range(params.placements):
            for trial in designed_trials(design, graph, placement, settings):
                if trial.condition in taken:
                    raise InputError(f"`{trial.condition}` is in CONDITIONS too: rename yours")
                if trial.intervention:
                    intervention = with_fingerprints(trial.intervention, fingerprint)
                    trial = replace(trial, intervention=intervention)
                trial = replace(trial, prompt=vocabulary.prompt or None)
                yield _checked(replace(trial, full_width=params.full_width), model)

    try:
        return list(trials())
    except NoFingerprint as error:
        raise InputError(
            f"the finding {file}: for `edit_states`, {error}; give it only numbers, arrays and "
            "the like"
        ) from None
    except InputError as error:
        raise InputError(f"the finding {file}: {error}") from None
    except Exception as error:  # the user's code may raise anything
        problem = f"{type(error).__name__}: {first_line(error)}"
        raise InputError(f"the finding {file}: `design` fails ({problem}): correct it") from error


def _checked(trial: Trial, model: ModelSource) -> Trial:
    """Refuse, before any weights are loaded, a trial that this model cannot read."""
    length = trial.walks.shape[1]
    if length > model.context:
        raise InputError(
            f"condition `{trial.condition}` has {length} words, and {model.name} reads at most "
            f"{model.context}: shorten it"
        )
    if trial.intervention:
        trial.intervention.check(model.blocks, model.heads)
    return trial
