"""Opens the records of training runs, for the findings `learning_curves` and `trained_filters`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from attention_spectra.findings.sources import Source
from attention_spectra.graphs.families import family_graph
from attention_spectra.metrics.criteria import sentences
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.pca.results import Results
from attention_spectra.plots.lines import Style
from attention_spectra.plots.theme import BLUE, shades
from attention_spectra.training.learners import bayes_loss, bigram_loss
from attention_spectra.training.recipe import TEST_GRAPH

NEW_GRAPHS = "new graphs"  # the condition on which the loss is measured


@dataclass(frozen=True)
class Run:
    setting: str  # runs of one setting are replicates
    seed: int  # its index among those
    loops: float
    checkpoints: dict[int, Source]  # by step, in rising order
    last_folder: str

    @property
    def first(self) -> Source:
        return self.checkpoints[min(self.checkpoints)]

    @property
    def last(self) -> Source:
        return self.checkpoints[max(self.checkpoints)]

    def learners_losses(self) -> dict[str, float]:
        """The bigram counter's and the Bayes learner's, on the walks of `model_loss`."""
        walks = self.last.records(NEW_GRAPHS)[0].walks
        return {
            name: float(np.mean([loss(walk, self.loops) for walk in walks]))
            for name, loss in (("bigram_loss", bigram_loss), ("bayes_loss", bayes_loss))
        }


def open_runs(sources: Sequence[Results], seed: int) -> list[Run]:
    graph, runs = family_graph(TEST_GRAPH), list[Run]()
    for source in sources:
        (folder,) = source.folders
        run = json.loads((folder / "run.json").read_bytes())
        setting = f"loops {run['loops']:g}" if run["is_ours"] else "your runs"
        checkpoints = {
            step: Source(setting, 1, TEST_GRAPH, graph, [], [folder / str(step)], seed, layer=-1)
            for step in run["checkpoints"].values()
        }
        index = sum(earlier.setting == setting for earlier in runs)
        runs.append(Run(setting, index, run["loops"], checkpoints, list(run["checkpoints"])[-1]))
    return runs


def model_loss(checkpoint: Source) -> float:
    """The mean of −log of the probability of each next word, on walks over new graphs."""
    (record,) = checkpoint.records(NEW_GRAPHS)
    logs = record.measured("word_log_probabilities")[:, :-1].astype(float)
    return float(-np.take_along_axis(logs, record.walks[:, 1:, None], axis=2).mean())


def has_learnt(rows: pd.DataFrame) -> pd.Series:
    """Whether each row's loss beats the bigram counter's. A diverged run's does not."""
    return rows["loss"] < rows["bigram_loss"]


def noting_unlearnt(claim: Claim, rows: pd.DataFrame) -> Claim:
    """Say in the claim's note which of its runs did not beat the bigram counter."""
    unlearnt = rows[~has_learnt(rows)]
    if unlearnt.empty:
        return claim
    names = ", ".join(f"seed {row.seed} of {row.setting}" for row in unlearnt.itertuples())
    note = f"These runs did not beat the bigram counter's loss, and are counted anyway: {names}."
    return replace(claim, note=sentences(claim.note, note))


def setting_styles(settings: Sequence[str]) -> dict[str, Style]:
    colours = shades(len(settings)) if len(settings) > 1 else [BLUE]
    return {name: {"color": colour} for name, colour in zip(settings, colours, strict=True)}
