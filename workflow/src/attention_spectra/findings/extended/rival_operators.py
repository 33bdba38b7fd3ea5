"""Which operator does the model follow?

The paper predicts the modes of one operator, M. On a regular graph its rivals have the same modes,
so only irregular graphs can tell them apart.

Each operator filters the embeddings, with its rate and depth fitted, and the misfit is one minus
the cosine between predicted and measured Gram matrices. The left and middle panels check the test
on data whose operator is known. Points are differences from the mean of the four operators on the
same placement, with 95% intervals.
"""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.random import Generator

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.core.seeds import derive_seed
from attention_spectra.findings.designs import Conditions, Walks
from attention_spectra.findings.extended._walks import seed_for, walk_count
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.walks import random_walks
from attention_spectra.metrics.alignment import present_words
from attention_spectra.metrics.criteria import compared, judged, over
from attention_spectra.metrics.curves import curve
from attention_spectra.metrics.energy import relative_energy
from attention_spectra.metrics.graph_claims import ECHO
from attention_spectra.metrics.intervals import mean_interval
from attention_spectra.metrics.subject import held_out_layers
from attention_spectra.metrics.verdicts import Cases, Claim, Verdict, cases_of
from attention_spectra.plots.lines import draw_points, point_style, shared_legend
from attention_spectra.plots.theme import NULL, literal, panels
from attention_spectra.synthetic.model import simulate

# The values over which each operator's filter is fitted.
RATES = np.linspace(0.1, 0.9, 17)
DEPTHS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32)
# The three producers of states, each of which has a panel.
SYNTHETIC, CONTROL, MODEL = "synthetic model", "previous-token control", "model"
TITLES = {
    SYNTHETIC: "Synthetic model (made by M)",
    CONTROL: "Previous-token control (walk)",
    MODEL: "Language model",
}
MARGIN = 0.01  # of misfit; on the synthetic model, M leads by three times that or more
OPERATORS = ["M", "walk", "adjacency", "Laplacian"]


def design(graph: Graph, placement: int, _rng: Generator, settings: Settings) -> Conditions:
    """`settings["walks"]` walks, averaged over their whole second half to leave little noise."""
    length, seed = settings["length"], seed_for("second half", graph, placement, settings)
    seeds = [derive_seed(seed, index) for index in range(walk_count(graph, settings))]
    return {"clean": Walks(random_walks(graph, length, seeds), [(length // 2, length)])}


def operators(graph: Graph) -> dict[str, Floats]:
    """Return the graph's matrix for each of `OPERATORS`, scaled to a largest eigenvalue of 1.

    M is in the form in which it acts on representations: the adjacency, with each neighbour
    weighted by its degree and each row scaled to sum to 1.
    """
    adjacency, degrees = graph.flow, graph.degrees
    weights, laplacian = adjacency * degrees, np.diag(degrees) - adjacency
    return {
        "M": weights / weights.sum(axis=1, keepdims=True),
        "walk": adjacency / degrees[:, None],
        "adjacency": adjacency / np.linalg.eigvalsh(adjacency)[-1],
        "Laplacian": np.eye(len(degrees)) - 2 * laplacian / np.linalg.eigvalsh(laplacian)[-1],
    }


def _unit_gram(rows: Floats) -> Floats:
    """Return the Gram matrix of the centred rows, scaled to a Frobenius norm of 1."""
    centred = rows - rows.mean(axis=0)
    gram = centred @ centred.T
    return np.asarray(gram / (np.linalg.norm(gram) or 1))


def misfit(means: Floats, embeddings: Floats, operator: Floats) -> float:
    """Return how far the word means are from the embeddings as the operator best filters them.

    That is one minus the largest cosine between the centred Gram matrices of `means` and of
    ((1 − r) I + r · operator)^t · embeddings, over rates r and depths t. It is NaN if a word is
    missing.
    """
    if not present_words(means).all():
        return np.nan
    measured, identity = _unit_gram(means.astype(np.float64)), np.eye(len(operator))
    cosines = []
    for rate, depth in product(RATES, DEPTHS):
        graph_filter = np.linalg.matrix_power((1 - rate) * identity + rate * operator, depth)
        cosines.append((_unit_gram(graph_filter @ embeddings) * measured).sum())
    return float(1 - max(cosines))


def _misfits(graph: Graph, records: list[Record]) -> pd.DataFrame:
    """Return each operator's misfit in the last window, a row a placement.

    The layer is the smoothest on the other placements, a choice that favours no operator.
    """
    energies = [
        [relative_energy(means, graph) for means in record.word_means[:, -1]] for record in records
    ]
    matrices, rows = operators(graph), []
    for record, layer in zip(records, held_out_layers(-np.array(energies)), strict=True):
        means, embeddings = record.word_means[layer, -1], record.word_means[0, -1]
        rows.append({name: misfit(means, embeddings, matrix) for name, matrix in matrices.items()})
    return pd.DataFrame(rows)


def _synthetic_records(source: Source) -> list[Record]:
    """Run the synthetic model on the walks that the language model read."""
    records = []
    for trial in source.trials():
        seed = source.seed_of("embeddings", trial)
        records.append(simulate(source.graph, trial.walks, seed=seed, windows=trial.windows))
    return records


def measure(sources: list[Source], _settings: Settings) -> Findings:
    """Fit the operators on each graph. The evidence is the misfits, by graph and producer."""
    curves, evidence = [], []
    for source in sources:
        producers = {
            SYNTHETIC: _synthetic_records(source),
            CONTROL: source.controls(),
            MODEL: source.records(),
        }
        for producer, records in producers.items():
            misfits = _misfits(source.graph, records)
            # Differences within a placement are far steadier than the misfits themselves.
            excess = misfits.sub(misfits.mean(axis=1), axis=0)
            rows = curve(producer, "excess misfit", misfits.columns, excess.to_numpy())
            curves.append(rows.assign(graph=source.graph_name, misfit=misfits.mean().to_numpy()))
            evidence.append(misfits.assign(graph=source.graph_name, producer=producer))
    return pd.concat(curves), pd.concat(evidence)


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 3, height=2.8)
    graphs, operator_names = table["graph"].unique(), table["x"].unique()
    for axes, (panel, title) in zip(grid, TITLES.items(), strict=True):
        axes.axhline(0, **NULL)
        for index, graph in enumerate(graphs):
            rows = table[(table["panel"] == panel) & (table["graph"] == graph)]
            shift = 0.6 * ((index + 0.5) / len(graphs) - 0.5)  # sets the graphs slightly apart
            rows = rows.assign(x=np.arange(len(rows)) + shift)
            draw_points(axes, rows, label=literal(graph), **point_style(index))
        axes.set_xticks(range(len(operator_names)), operator_names, rotation=20)
        axes.set(title=title, xlabel="Operator")
    grid[0].set_ylabel("Misfit minus the mean of the four\n(lower fits better)")
    shared_legend(figure, grid[:1])
    return figure


def _lead(rows: pd.DataFrame, producer: str, operator: str) -> Floats:
    """Return, for each placement, the best rival's misfit minus this operator's."""
    misfits = rows.loc[rows["producer"] == producer, OPERATORS]
    best_rival = misfits.drop(columns=operator).min(axis=1, skipna=False)
    return (best_rival - misfits[operator]).to_numpy()


def _judge_test(rows: pd.DataFrame) -> Claim:
    m_lead = _lead(rows, SYNTHETIC, "M")
    return judged(
        "The test picks M on the synthetic model, and the walk on the previous-token control",
        mean_interval(m_lead),
        over(
            "M leads its best rival on the synthetic model (shown)",
            m_lead,
            margin=MARGIN,
            name="M's lead on the synthetic model",
        ),
        over(
            "the walk leads on the control",
            _lead(rows, CONTROL, "walk"),
            margin=MARGIN,
            name="the walk's lead on the control",
        ),
        null=0,
        control=compared(ECHO, _lead(rows, CONTROL, "M"), m_lead),
    )


def _judge_model(rows: pd.DataFrame) -> Claim:
    m_lead = _lead(rows, MODEL, "M")
    untestable = ""
    if _judge_test(rows).verdict != Verdict.HOLDS:
        untestable = "The test is not shown to work on this graph: see `operator-identified`."
    return judged(
        "The model follows the paper's operator M",
        mean_interval(m_lead),
        over(
            "the best rival's misfit minus M's is above 0",
            m_lead,
            margin=MARGIN,
            name="M's lead over its best rival",
        ),
        null=0,
        control=compared(ECHO, _lead(rows, CONTROL, "M"), m_lead),
        unless=untestable,
    )


def operator_identified(table: pd.DataFrame) -> Cases:
    """Judge, for each graph, whether the best fit is the right operator where that is known."""
    return {graph: _judge_test(rows) for graph, rows in cases_of(table, "graph")}


def rival_operators(table: pd.DataFrame) -> Cases:
    """Judge, for each graph, whether M fits the language model better than any rival."""
    return {graph: _judge_model(rows) for graph, rows in cases_of(table, "graph")}


CLAIMS = {"operator-identified": operator_identified, "rival-operators": rival_operators}
