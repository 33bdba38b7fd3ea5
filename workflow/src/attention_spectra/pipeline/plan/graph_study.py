"""Plans the random-walk study: each subject on each graph, and the subjects side by side.

A subject is a language model, the paper's synthetic model, or a file of imported states.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.pipeline.params.findings import ArmsParams
from attention_spectra.pipeline.params.graphs import (
    ControlsParams,
    ImportedStatesParams,
    PlainVocabularyParams,
    SpectrumParams,
    SyntheticParams,
    WalkFileParams,
)
from attention_spectra.pipeline.plan.checkpoints import checkpoints_of, training_runs
from attention_spectra.pipeline.plan.graph_jobs import PlannedGraph, plan_requested_words
from attention_spectra.pipeline.plan.jobs import AnyJob, Job, Plan
from attention_spectra.pipeline.plan.model_jobs import PlannedModel
from attention_spectra.pipeline.plan.names import existing_file, name_all
from attention_spectra.pipeline.plan.record_jobs import (
    model_source,
    records_job,
    shared_words_job,
    standard_walks_job,
    vocabulary_job,
)
from attention_spectra.pipeline.plan.sections import PlannedSource, Section, add_section

STANDARD_CONDITIONS = ["clean", "noisy", "shuffled"]
OF_ANY_STATES = ["geometry", "geometry_checks", "mode_power", "energy", "double_convergence"]
OF_A_LANGUAGE_MODEL = [
    *OF_ANY_STATES,
    *("token_scatter", "semantics", "noise_robustness"),
    *("attention_types", "attention_assumptions", "block_budget", "block_theory"),
]
OF_THE_SYNTHETIC_MODEL = [
    *("context_convergence", "layer_convergence", "general_convergence", "component_convergence"),
    *OF_ANY_STATES,
]
# For each kind of subject: its rule, its findings, and the further tables published beside them.
SUBJECT_KINDS = {
    "models": ("probe_metrics", OF_A_LANGUAGE_MODEL, ["words.tsv"]),
    "synthetic": ("synthetic_metrics", OF_THE_SYNTHETIC_MODEL, ["constants.tsv"]),
    "activations": ("imported_metrics", OF_ANY_STATES, []),
}


@dataclass(frozen=True)
class Export:
    """Files of a job's entry that are published as they are, in `folder` under `outdir`."""

    folder: str
    job: AnyJob
    files: list[str]


@dataclass(frozen=True)
class Arms:
    """Interventions that were given to `study`. They are in `Workspace.in_memory` under `key`."""

    key: str
    names: list[str]


def walk_file_jobs(plan: Plan, graphs: Sequence[PlannedGraph]) -> dict[PlannedGraph, AnyJob]:
    """For each graph, the job that reads the user's `walk.file`. Empty if there is no such file."""
    walk = plan.config["walk"]
    if walk["file"] == "none":
        return {}
    words = plan_requested_words(plan)
    params = WalkFileParams(existing_file("walk.file", walk["file"]), words.listed, walk["length"])
    return {
        graph: plan.add("walk_file", graph.name.slug, params, [graph.job, *words.jobs])
        for graph in graphs
    }


class GraphStudy:
    """Adds the study's jobs to a plan, and lists its `sections` and `exports`.

    `walk_files` are from `walk_file_jobs`. The language models are scored at `fixed_layer`, if it
    is given, and read their clean walks again under each of the `arms`.
    """

    def __init__(
        self,
        plan: Plan,
        models: Sequence[PlannedModel],
        graphs: Sequence[PlannedGraph],
        walk_files: dict[PlannedGraph, AnyJob],
        fixed_layer: int | None = None,
        arms: Arms | None = None,
    ) -> None:
        self.plan, self.models, self.graphs = plan, models, graphs
        self.fixed_layer, self._arms = fixed_layer, arms
        self.sections: list[Section] = []
        self.exports: list[Export] = []
        self.model_walks: dict[tuple[PlannedModel, PlannedGraph], Job[Any]] = {}
        self._walk_files = walk_files
        self._words = plan_requested_words(plan)
        self._subjects: dict[PlannedGraph, list[PlannedSource]] = {graph: [] for graph in graphs}
        for graph in graphs:
            self._add_models(graph)
            self._add_synthetic_model(graph)
        self._add_imported_states()
        for graph in graphs:
            if self._subjects[graph]:
                self._add_comparison(graph)

    def source_with(
        self, model: PlannedModel, graph: PlannedGraph, conditions: Sequence[str]
    ) -> PlannedSource:
        """A model's records of some of the standard conditions, with the modes and the controls."""
        vocabulary = self.model_walks[model, graph].input_from("vocabulary")
        walks = self._model_walks(graph, vocabulary, conditions)
        return self._completed(graph, model_source(self.plan, model, graph, walks), walks)

    def _add_models(self, graph: PlannedGraph) -> None:
        shared_words = []
        if self.plan.config["walk"]["same_words"] and len(self.models) > 1:
            shared_words.append(shared_words_job(self.plan, self.models, graph, self._words))
        for group in self._groups_with_the_same_walks():
            vocabulary = vocabulary_job(self.plan, group, graph, self._words, "walk", shared_words)
            walks = self._model_walks(graph, vocabulary, self.plan.config["walk"]["conditions"])
            self.model_walks |= {(model, graph): walks for model in group}
        for model in self.models:
            walks = self.model_walks[model, graph]
            source = model_source(self.plan, model, graph, walks)
            folder = f"walks/{graph.name.slug}/{model.name.slug}"
            self.exports.append(Export(folder, source.jobs[-1], ["walks.jsonl"]))
            source = replace(source, layer=self.fixed_layer)
            if self._arms:
                params = ArmsParams(walks.params.placements, {}, self._arms.key)
                inputs = [model.job, graph.job, walks]
                armed = self.plan.add(
                    "experiment_walks", walks.slug, params, inputs, script="designed_walks"
                )
                jobs = [*source.jobs, armed, records_job(self.plan, model, graph, armed)]
                source = replace(source, jobs=jobs, arms=self._arms.names)
            self._add_subject(graph, model.name.slug, source, walks)

    def _model_walks(
        self, graph: PlannedGraph, vocabulary: AnyJob, conditions: Sequence[str]
    ) -> Job[Any]:
        settings = {"sampled": 1, "full_width": self.plan.config["probe"]["full_width"]}
        if set(conditions) != set(STANDARD_CONDITIONS):
            settings["conditions"] = sorted(set(conditions))
        return self._walks(graph, vocabulary, settings)

    def _groups_with_the_same_walks(self) -> list[list[PlannedModel]]:
        """Each model by itself, except that a run's checkpoints go together if they share words."""
        by_name = {model.name.typed: model for model in self.models}
        runs = training_runs(list(by_name)) if self.plan.config["walk"]["same_words"] else {}
        groups = [[by_name.pop(name) for name in checkpoints] for checkpoints in runs.values()]
        return groups + [[model] for model in by_name.values()]

    def _add_synthetic_model(self, graph: PlannedGraph) -> None:
        """Its walks need no tokenizer, so they are also exported for models that run elsewhere."""
        plan, slug = self.plan, graph.name.slug
        params = PlainVocabularyParams(self._words.listed, plan.config["walk"]["length"])
        vocabulary = plan.add("plain_vocabulary", slug, params, [graph.job, *self._words.jobs])
        walks = self._walks(graph, vocabulary, {})
        texts = [
            f"{condition}.{placement}.txt"
            for condition in STANDARD_CONDITIONS
            for placement in range(walks.params.placements)
        ]
        self.exports.append(Export(f"walks/{slug}", walks, texts))
        if plan.config["synthetic"]:
            settings = SyntheticParams({**plan.config["synthetic"], "seed": plan.config["seed"]})
            records = plan.add("synthetic", slug, settings, [graph.job, walks])
            jobs = [walks, records]
            source = PlannedSource("synthetic", "synthetic model", jobs, graph.name.label)
            self._add_subject(graph, "synthetic", source, walks)

    def _add_imported_states(self) -> None:
        config = self.plan.config
        taken = ["synthetic", *(model.name.slug for model in self.models)]
        files = name_all(config["activations"], reserved=taken)
        layers = config["activations_layer"] or [None]
        if files and len(self.graphs) not in (1, len(files)):
            raise InputError(
                "config key `activations`: name one graph in `graphs` for all the files, "
                "or one for each, in the same order"
            )
        if config["activations_layer"] and not (files and len(layers) in (1, len(files))):
            raise InputError(
                "config key `activations_layer`: it is for the files in `activations`, of which "
                f"there are {len(files)}; name one layer for all, or one for each, in order"
            )
        for index, file in enumerate(files):
            graph = self.graphs[index % len(self.graphs)]
            params = ImportedStatesParams(
                file=existing_file("activations", file.typed),
                words=self._words.listed,
                layer=layers[index % len(layers)],
                windows=config["walk"]["windows"],
                window_width=config["walk"]["window_width"],
            )
            slug, inputs = f"{graph.name.slug}.{file.slug}", [graph.job, *self._words.jobs]
            records = self.plan.add("imported_states", slug, params, inputs)
            label = f"{file.label} (imported states)"
            source = PlannedSource("activations", label, [records], graph.name.label)
            self._add_subject(graph, file.slug, source)

    def _walks(self, graph: PlannedGraph, vocabulary: AnyJob, settings: dict[str, Any]) -> Job[Any]:
        walk_file = [self._walk_files[graph]] if self._walk_files else []
        placements = self.plan.config["walk"]["placements"]
        return standard_walks_job(self.plan, graph, vocabulary, placements, settings, walk_file)

    def _completed(
        self, graph: PlannedGraph, source: PlannedSource, walks: AnyJob | None
    ) -> PlannedSource:
        """The source, with the graph's modes and the controls on its walks."""
        plan = self.plan
        weighting = SpectrumParams(plan.config["walk"]["weighting"])
        jobs = [graph.job, plan.add("spectrum", graph.name.slug, weighting, [graph.job])]
        jobs += [job for job in source.jobs if job is not graph.job]
        if walks:
            seed = ControlsParams(plan.config["seed"])
            jobs.append(plan.add("controls", walks.slug, seed, [graph.job, walks]))
        return replace(source, jobs=jobs, label_nodes=graph.has_node_names)

    def _add_subject(
        self, graph: PlannedGraph, slug: str, source: PlannedSource, walks: AnyJob | None = None
    ) -> None:
        source = self._completed(graph, source, walks)
        self._subjects[graph].append(source)
        rule, findings, attachments = SUBJECT_KINDS[source.kind]
        section = add_section(
            self.plan,
            rule,
            study="graph",
            title=f"{source.model} on {graph.name.label}",
            folder=f"graph/{graph.name.slug}/{slug}",
            sources=[source],
            findings=findings,
            attachments=attachments,
        )
        self.sections.append(section)

    def _add_comparison(self, graph: PlannedGraph) -> None:
        sources = self._subjects[graph]  # the language models come first
        steps = checkpoints_of([model.name.typed for model in self.models])
        steps += [None] * (len(sources) - len(steps))
        section = add_section(
            self.plan,
            "compare",
            study="graph",
            title=f"All subjects on {graph.name.label}",
            folder=f"comparison/{graph.name.slug}",
            sources=sources,
            findings=["comparison", "checkpoints"] if any(steps) else ["comparison"],
            attachments=["comparison.tex", "scores.tsv", "noisy_scores.tsv"],
            settings={"steps": steps, "columns": self.plan.config["figures"]["columns"]},
        )
        self.sections.append(replace(section, on_request=len(sources) == 1))
