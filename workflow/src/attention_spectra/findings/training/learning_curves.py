"""Does training produce heads that seek neighbours?

The random-walk paper assumes attention on a word's neighbours, and leaves open whether training
produces it. Here small transformers are trained on walks, each over a new random graph. In a
setting, "loops" is each word's chance of an edge to itself: the paper's walks have none.

Left: the loss on walks over new graphs. Dash-dotted levels are a bigram counter's, and dotted ones
a Bayes learner's. The others are on a 4 × 4 grid without loops, in the second half of 256 words, at
the last layer. Second: the share of attention that the best head gives to neighbours, less that of
a head that is blind to the words. Then alignment, and the alignment that is left once the previous
word is taken out. Bands are 95% intervals over seeds.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.random import Generator

from attention_spectra.findings.designs import Conditions, Walks
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.findings.training._runs import (
    NEW_GRAPHS,
    Run,
    has_learnt,
    model_loss,
    noting_unlearnt,
    open_runs,
    setting_styles,
)
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.walks import random_walk
from attention_spectra.metrics.criteria import compared, judged, over, shown
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.graph_claims import ALIGNMENT_MARGIN, BLIND_HEAD, blind_shares
from attention_spectra.metrics.intervals import POSITIVE, SHARE, SIGNED_SHARE, mean_interval
from attention_spectra.metrics.verdicts import Cases, Claim, cases_of
from attention_spectra.pca.results import Results
from attention_spectra.plots.lines import Style, draw_lines, series_names, shared_legend
from attention_spectra.plots.theme import GREY, NULL, panels
from attention_spectra.training.data import walks_on_new_graphs

NOISE = 0.05  # of the noisy walks, which `trained_filters` reads
TEST_GRAPHS = 32  # new graphs, on which the loss is measured
SEEKING = 0.1  # the least lead over a blind head that counts as seeking neighbours
# For each panel: the label of its axis, and the range of its values.
PANELS = {
    "loss": ("Loss on new graphs (nats)", POSITIVE),
    "neighbour_lead": ("Best head's lead on neighbours", SIGNED_SHARE),
    "alignment": ("Alignment", SHARE),
    "own_word_alignment": ("Own-word alignment", SHARE),
}
LEARNERS = {"bigram_loss": ("bigram counter", "-."), "bayes_loss": ("Bayes learner", ":")}


def design(graph: Graph, placement: int, rng: Generator, settings: Settings) -> Conditions:
    """Walks as in training, which have no opening list of the words."""
    nodes, length, seed = len(graph.words), settings["length"], int(rng.integers(2**32))
    second_half = [(length // 2, length)]

    def on_the_graph(noise: float) -> Walks:
        return Walks(random_walk(graph, nodes + length, seed, noise)[nodes:], second_half)

    conditions = {"clean": on_the_graph(0)}
    if settings["is_last"]:
        conditions["noisy"] = on_the_graph(NOISE)
    if placement == 0:
        walks = walks_on_new_graphs(rng, TEST_GRAPHS, length, settings["family"], settings["loops"])
        conditions[NEW_GRAPHS] = Walks(walks, second_half)
    return conditions


def _checkpoint_row(checkpoint: Source) -> dict[str, float]:
    subject = checkpoint.subject
    leads = [record.measured("attention_share") - blind_shares(record) for record in subject.clean]
    own_words = subject.scored_means(subject.clean, field="own_means")
    return {
        "loss": model_loss(checkpoint),
        "neighbour_lead": float(np.nanmax(np.mean(leads, axis=0)[..., 1])),
        "alignment": subject.scores.mean(),
        "own_word_alignment": pd.Series(checkpoint.alignments(own_words)).mean(),
    }


def _run_rows(run: Run) -> pd.DataFrame:
    rows = [{"step": step, **_checkpoint_row(source)} for step, source in run.checkpoints.items()]
    return pd.DataFrame(rows).assign(setting=run.setting, seed=run.seed, **run.learners_losses())


def measure(sources: list[Results], settings: Settings) -> Findings:
    runs = open_runs(sources, settings["seed"])
    evidence, curves = pd.concat(map(_run_rows, runs)), []
    for setting, rows in cases_of(evidence, "setting"):
        for panel, (_, within) in PANELS.items():
            by_seed = rows.pivot(index="seed", columns="step", values=panel)
            curves.append(curve(panel, setting, by_seed.columns, by_seed, within))
        curves += [level(name, setting, rows["step"], rows[name].mean()) for name in LEARNERS]
    subject = runs[0].first.subject
    chance, _ = runs[0].first.null(subject.scored_means(subject.clean))
    curves.append(level("null", "null", evidence["step"], chance))
    return pd.concat(curves), evidence


def further_tables(sources: list[Results], settings: Settings) -> dict[str, pd.DataFrame]:
    """Each run's final loss, whether it learnt, and where its last checkpoint is."""
    rows = []
    for run in open_runs(sources, settings["seed"]):
        losses = {"loss": model_loss(run.last), **run.learners_losses()}
        outcome = {"learnt": losses["loss"] < losses["bigram_loss"], "model": run.last_folder}
        rows.append({"setting": run.setting, "seed": run.seed, **losses, **outcome})
    return {"runs.tsv": pd.DataFrame(rows)}


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, len(PANELS), height=2.5, sharex=True)
    styles = setting_styles(series_names(table, "loss"))
    for axes, (panel, (label, _)) in zip(grid, PANELS.items(), strict=True):
        draw_lines(axes, table, panel, styles, marker="o", markersize=2)
        axes.set(xlabel="Training step", ylabel=label)
    loss, lead, *alignments = grid
    for column, (name, linestyle) in LEARNERS.items():
        loss.plot([], [], color=GREY, linestyle=linestyle, label=name)
        for setting, rows in table[table["panel"] == column].groupby("series"):
            loss.plot(rows["x"], rows["y"], linestyle=linestyle, lw=0.8, **styles[str(setting)])
    null: Style = NULL | {"linestyle": "--", "label": "null"}
    lead.axhline(0, **null)
    for axes in alignments:
        axes.axhline(table.loc[table["panel"] == "null", "y"].mean(), **null)
        axes.set_ylim(0, 1.02)
    shared_legend(figure, grid, columns=6)
    return figure


def _learns(rows: pd.DataFrame) -> Claim:
    last = rows.groupby("seed").tail(1)
    claim = judged(
        "The trained model learns a new graph in context",
        mean_interval(last["loss"]),
        over(
            "its loss on new graphs (shown) is below the bigram counter's",
            last["bigram_loss"] - last["loss"],
            name="the lead over the bigram counter",
        ),
        control=compared("bigram counter", last["bigram_loss"], last["loss"], higher=False),
        note=f"The Bayes learner's loss is {shown(last['bayes_loss'].mean())}.",
    )
    return noting_unlearnt(claim, last)


def _seeks_neighbours(rows: pd.DataFrame) -> Claim:
    first, last = rows.groupby("seed").head(1), rows.groupby("seed").tail(1)
    before, after = first["neighbour_lead"].to_numpy(), last["neighbour_lead"].to_numpy()
    claim = judged(
        "Training makes heads seek the current word's neighbours",
        mean_interval(after, SIGNED_SHARE),
        over(
            f"the best head gives neighbours over {SEEKING} more than a {BLIND_HEAD}",
            after,
            SEEKING,
            name="the best head's lead",
        ),
        over("its lead is above the first checkpoint's", after - before, name="the lead's growth"),
        null=0,
        control=compared("first checkpoint", before, after),
    )
    return noting_unlearnt(claim, last)


def _geometry_comes_first(rows: pd.DataFrame) -> Claim:
    first, last = rows.groupby("seed").head(1), rows.groupby("seed").tail(1)
    early = rows[~has_learnt(rows)].groupby("seed").tail(1)
    rise = early.set_index("seed")["alignment"] - first.set_index("seed")["alignment"]
    claim = judged(
        "The words draw the graph before the model has learnt to predict it",
        mean_interval(early["alignment"], SHARE),
        over(
            "at the last checkpoint that does not beat the bigram counter, alignment (shown) is "
            f"over {ALIGNMENT_MARGIN} above the first checkpoint's",
            rise,
            ALIGNMENT_MARGIN,
            name="the rise in alignment by then",
        ),
        null=first["alignment"].mean(),
        control=compared("own-word alignment", early["own_word_alignment"], early["alignment"]),
        note=f"That is step {early['step'].median():.0f} in the median run." if len(early) else "",
        unless="" if len(early) else "Even the first checkpoint beats the bigram counter.",
    )
    return noting_unlearnt(claim, last)


def learns_in_context(table: pd.DataFrame) -> Cases:
    return {setting: _learns(rows) for setting, rows in cases_of(table, "setting")}


def heads_learn_neighbours(table: pd.DataFrame) -> Cases:
    return {setting: _seeks_neighbours(rows) for setting, rows in cases_of(table, "setting")}


def geometry_before_learning(table: pd.DataFrame) -> Cases:
    return {setting: _geometry_comes_first(rows) for setting, rows in cases_of(table, "setting")}


CLAIMS = {
    "learns-in-context": learns_in_context,
    "heads-learn-neighbours": heads_learn_neighbours,
    "geometry-before-learning": geometry_before_learning,
}
