"""When the graph changes in mid-context

How many words after the graph changes do a model's predictions and geometry follow?

Halfway through the walk, the words move to other nodes. Each score is for the new graph minus that
for the old, so it turns positive when the new one leads. The control is a walk on which nothing
changes. Bands are 95% intervals over word placements.
"""

import numpy as np
import pandas as pd

from attention_spectra import alignment, random_walk
from attention_spectra.findings import Walks, curve, draw_lines, judged, mean_interval, over, panels

SCORES = ["Probability on neighbours", "Alignment", "Own-word alignment"]
WINDOWS = 10  # after the change; they overlap


def moved(graph):
    """The old node of the word that comes to stand on each node."""
    return np.random.default_rng(0).permutation(len(graph.words))


def design(graph, placement, rng, settings):
    nodes, length = len(graph.words), settings["length"]
    change, width = length // 2, min(100, length // 4)
    unchanged = random_walk(graph, length, seed=int(rng.integers(2**32)))
    on_new_graph = moved(graph)[random_walk(graph, length, int(rng.integers(2**32)))[nodes:]]
    changed = np.concatenate([unchanged[:change], on_new_graph[: length - change]])
    stops = np.linspace(change, length, WINDOWS + 1).astype(int)
    windows = np.column_stack([stops - width, stops])
    # The layer is chosen on the condition called "clean".
    return {"clean": Walks(unchanged, windows), "changed": Walks(changed, windows)}


def leads(source, record, layer):
    """For each window and score, that of the new graph minus that of the old."""
    graph, old_node_of = source.graph, moved(source.graph)
    new_node_of = np.argsort(old_node_of)
    new_steps = graph.steps[np.ix_(new_node_of, new_node_of)]
    probabilities = np.exp(record.measured("word_log_probabilities")[0].astype(float))
    walk = record.walks[0]
    by_position = (probabilities * (1.0 * new_steps[walk] - graph.steps[walk])).sum(axis=1)
    rows = []
    for window, (start, stop) in enumerate(record.windows):
        row = [by_position[start:stop].mean()]
        for own_word in (False, True):
            states = source.states(record, window, layer, own_word)
            row.append(alignment(states[old_node_of], graph) - alignment(states, graph))
        rows.append(row)
    return rows


def measure(sources, settings):
    curves, evidence = [], []
    for source in sources:
        name, layers = f"{source.model} on {source.graph_name}", source.subject.layers
        windows = source.records()[0].windows
        since = windows[:, 1] - windows[0, 1]
        for condition, series in (("changed", name), ("clean", f"{name}, no change")):
            records = zip(source.records(condition), layers, strict=True)
            values = np.array([leads(source, record, layer) for record, layer in records])
            for index, score in enumerate(SCORES):
                curves.append(curve(score, series, since, values[..., index]))
                if condition == "changed":
                    lead = values[:, -1, index]
                    evidence.append(pd.DataFrame({"case": f"{name}: {score}", "lead": lead}))
    return pd.concat(curves), pd.concat(evidence)


def draw(table):
    figure, grid = panels(1, 3)
    for axes, score in zip(grid, SCORES, strict=True):
        draw_lines(axes, table, score)
        axes.axhline(0, color="grey", linestyle=":")
        axes.set(title=score, xlabel="Words since the change")
    grid[0].set_ylabel("New graph minus old")
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def follows(evidence):
    return {
        case: judged(
            "By the end of the walk, the new graph has taken over",
            mean_interval(rows["lead"]),
            over("the new graph leads in the last window", rows["lead"], name="its lead"),
            null=0,
        )
        for case, rows in evidence.groupby("case", sort=False)
    }


CLAIMS = {"follows-the-change": follows}
