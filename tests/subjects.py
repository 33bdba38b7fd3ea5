"""Records with a known answer, for the tests of metrics, claims and figures."""

from dataclasses import dataclass, field, replace

import numpy as np

from attention_spectra import load_graph, spectrum
from attention_spectra.findings.designs import designed_trials
from attention_spectra.findings.sources import Source
from attention_spectra.graphs.trials import study_trials
from attention_spectra.graphs.vocabulary import Vocabulary
from attention_spectra.metrics.subject import Subject
from attention_spectra.synthetic.controls import control_record
from attention_spectra.synthetic.study import simulate_trial

WALK = {"seed": 0, "noise": 0.05, "windows": 5, "window_width": "auto"}
MODEL = {
    "seed": 0,
    "layers": 4,
    "deep_layers": 16,
    "dimension": 32,
    "weights": [0.5, 0.4, 0.05, 0.05],
    "activation": "identity",
    "residual": False,
    "long_lengths": [4000],
}


def as_graph(graph):
    return load_graph(graph) if isinstance(graph, str) else graph


def trials_of(graph, condition, placements=4, length=800):
    vocabulary = Vocabulary(graph.words, length)
    return [
        trial
        for placement in range(placements)
        for trial in study_trials(graph, vocabulary, placement, WALK)
        if trial.condition == condition
    ]


def trials_by(design, graph, placement=0, length=1000, **settings):
    settings = {"seed": 0, "length": length, "words": graph.words, **settings}
    return designed_trials(design, graph, placement, settings)


def intervened_trials(design, graph, intact, placements=None, **settings):
    """The trials of a design that builds on these clean records."""
    source = Planted("model", 1, "graph", graph, [], [], 0, given={"clean": intact})
    return [
        replace(trial, prompt=settings.get("prompt"))
        for placement in range(placements or len(intact))
        for trial in trials_by(design, graph, placement, intact=source, **settings)
    ]


def synthetic_subject(graph="grid-4x4", placements=4, length=800, **settings):
    graph = as_graph(graph)
    clean, shuffled = (trials_of(graph, name, placements, length) for name in ("clean", "shuffled"))
    return Subject(
        graph,
        spectrum(graph),
        [simulate_trial(graph, trial, MODEL | settings) for trial in clean],
        [simulate_trial(graph, trial, MODEL | settings) for trial in shuffled],
        [control_record(graph, trial, trial.placement) for trial in clean],
    )


def with_means(subject, means_of):
    """The clean records, with `means_of(record, rng)` for their word means."""
    rng = np.random.default_rng(1)
    clean = [replace(record, word_means=means_of(record, rng)) for record in subject.clean]
    return replace(subject, clean=clean)


def noise_like(record, rng):
    return rng.standard_normal(record.word_means.shape)


@dataclass(frozen=True, eq=False)
class Planted(Source):
    """A source whose records are given, by condition."""

    given: dict = field(default_factory=dict)

    def records(self, condition="clean"):
        return self.given.get(condition, [])

    @property
    def conditions(self):
        return list(self.given)

    def controls(self, condition="clean"):
        return self.given.get(f"control {condition}") or self.given["control"]


def source_of(subject, **more):
    given = {"clean": subject.clean, "shuffled": subject.shuffled, "control": subject.control}
    return Planted("model", 0, "graph", subject.graph, [], [], 0, given=given | more)
