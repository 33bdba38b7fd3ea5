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

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.graph import Graph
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

RATES = np.linspace(0.1, 0.9, 17)
DEPTHS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32)
TITLES = {
    "synthetic model": "Synthetic model (made by M)",
    "previous-token control": "Previous-token control (walk)",
    "model": "Language model",
}
MARGIN = 0.01  # of misfit; on the synthetic model, M leads by three times that or more
OPERATORS = ["M", "walk", "adjacency", "Laplacian"]


def operators(graph: Graph) -> dict[str, Floats]:
    """Each has largest eigenvalue 1. M acts on representations as D⁻¹W."""
    adjacency, degrees = graph.flow, graph.degrees
    weights, laplacian = adjacency * degrees, np.diag(degrees) - adjacency
    return {
        "M": weights / weights.sum(axis=1, keepdims=True),
        "walk": adjacency / degrees[:, None],
        "adjacency": adjacency / np.linalg.eigvalsh(adjacency)[-1],
        "Laplacian": np.eye(len(degrees)) - 2 * laplacian / np.linalg.eigvalsh(laplacian)[-1],
    }


def _unit_gram(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=0)
    gram = centred @ centred.T
    return np.asarray(gram / (np.linalg.norm(gram) or 1))


def misfit(means: Floats, embeddings: Floats, operator: Floats) -> float:
    """One minus the best cosine between the centred Gram matrices of `means` and of
    ((1 − r) I + r · operator)^t · embeddings, over rates r and depths t."""
    if not present_words(means).all():
        return np.nan
    measured, identity = _unit_gram(means.astype(np.float64)), np.eye(len(operator))
    filters = (
        np.linalg.matrix_power((1 - rate) * identity + rate * operator, depth)
        for rate, depth in product(RATES, DEPTHS)
    )
    return float(1 - max((_unit_gram(f @ embeddings) * measured).sum() for f in filters))


def _misfits(graph: Graph, records: list[Record]) -> pd.DataFrame:
    """At the smoothest layer of the other placements, a choice that favours no operator."""
    energies = [[relative_energy(z, graph) for z in r.word_means[:, -1]] for r in records]
    rivals, layers = operators(graph), held_out_layers(-np.array(energies))
    return pd.DataFrame(
        {name: misfit(r.word_means[k, -1], r.word_means[0, -1], p) for name, p in rivals.items()}
        for r, k in zip(records, layers, strict=True)
    )


def measure(sources: list[Source], _settings: Settings) -> Findings:
    curves, evidence = [], []
    for source in sources:
        graph = source.graph
        synthetic = [
            simulate(graph, t.walks, seed=source.seed_of("embeddings", t), windows=t.windows)
            for t in source.trials()
        ]
        producers = {
            "synthetic model": synthetic,
            "previous-token control": source.controls(),
            "model": source.records(),
        }
        for producer, records in producers.items():
            misfits = _misfits(graph, records)
            # Differences within a placement are far steadier than the misfits themselves.
            excess = misfits.sub(misfits.mean(axis=1), axis=0)
            rows = curve(producer, "excess misfit", misfits.columns, excess.to_numpy())
            curves.append(rows.assign(graph=source.graph_name, misfit=misfits.mean().to_numpy()))
            evidence.append(misfits.assign(graph=source.graph_name, producer=producer))
    return pd.concat(curves), pd.concat(evidence)


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 3, height=2.8)
    graphs, operators = table["graph"].unique(), table["x"].unique()
    for axes, (panel, title) in zip(grid, TITLES.items(), strict=True):
        axes.axhline(0, **NULL)
        for index, graph in enumerate(graphs):
            rows = table[(table["panel"] == panel) & (table["graph"] == graph)]
            places = np.arange(len(rows)) + 0.6 * ((index + 0.5) / len(graphs) - 0.5)
            draw_points(axes, rows.assign(x=places), label=literal(graph), **point_style(index))
        axes.set_xticks(range(len(operators)), operators, rotation=20)
        axes.set(title=title, xlabel="Operator")
    grid[0].set_ylabel("Misfit minus the mean of the four\n(lower fits better)")
    shared_legend(figure, grid[:1])
    return figure


def _lead(graph: pd.DataFrame, producer: str, operator: str) -> Floats:
    """The best rival's misfit minus this operator's, for each placement."""
    rows = graph[graph["producer"] == producer]
    return (
        rows[OPERATORS].drop(columns=operator).min(axis=1, skipna=False) - rows[operator]
    ).to_numpy()


def _operator_check(graph: pd.DataFrame) -> Claim:
    on_m, on_echo = (_lead(graph, producer, "M") for producer in [*TITLES][:2])
    return judged(
        "The test picks M on the synthetic model, and the walk on the previous-token control",
        mean_interval(on_m),
        over("M leads its best rival on the synthetic model (shown)", on_m, margin=MARGIN),
        over("the walk leads on the control", _lead(graph, [*TITLES][1], "walk"), margin=MARGIN),
        null=0,
        control=compared(ECHO, on_echo, on_m),
    )


def _follows_m(graph: pd.DataFrame) -> Claim:
    lead, untrusted = _lead(graph, "model", "M"), _operator_check(graph).verdict != Verdict.HOLDS
    return judged(
        "The model follows the paper's operator M",
        mean_interval(lead),
        over("the best rival's misfit minus M's is above 0", lead, margin=MARGIN),
        null=0,
        control=compared(ECHO, _lead(graph, "previous-token control", "M"), lead),
        unless=untrusted
        * "The test is not shown to work on this graph: see `operator-identified`.",
    )


def operator_identified(table: pd.DataFrame) -> Cases:
    return {graph: _operator_check(rows) for graph, rows in cases_of(table, "graph")}


def rival_operators(table: pd.DataFrame) -> Cases:
    return {graph: _follows_m(rows) for graph, rows in cases_of(table, "graph")}


CLAIMS = {"operator-identified": operator_identified, "rival-operators": rival_operators}
