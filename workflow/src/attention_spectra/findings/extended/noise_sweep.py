"""Where does the geometry break?

The paper tries 1% of random jumps in the walk. How many can the geometry take?

Both measures are from the last window, with neighbours meaning those of the true graph. The layer
is scored at the lowest noise and then kept. Bands are 95% intervals over word placements, and
small dots are the placements.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.criteria import compared, judged
from attention_spectra.metrics.curves import curve, dotted, level
from attention_spectra.metrics.graph_claims import (
    ECHO,
    beyond_chance,
    coverage,
    on_whole_graph,
    saturated,
)
from attention_spectra.metrics.intervals import (
    SHARE,
    mean_interval,
)
from attention_spectra.metrics.predictions import chance_accuracy, window_accuracy
from attention_spectra.metrics.subject import Subject
from attention_spectra.metrics.verdicts import Cases, Claim, cases_of
from attention_spectra.plots.lines import draw_lines
from attention_spectra.plots.theme import panels


def measure(sources: list[Source], settings: Settings) -> Findings:
    """The layers are scored at the lowest noise, and kept."""
    (source,) = sources
    levels = settings["levels"]
    model = [source.records(f"noise-{noise}") for noise in levels]
    control = [source.controls(f"noise-{noise}") for noise in levels]
    subject = Subject(source.graph, source.subject.modes, model[0])
    alignment = np.column_stack([source.alignments(subject.scored_means(rs)) for rs in model])
    copied = np.column_stack(
        [source.alignments([r.word_means[-1, -1] for r in rs]) for rs in control]
    )
    null_mean, null_99 = source.null(subject.scored_means(model[0]))
    curves = [
        dotted("alignment", "model", levels, alignment, SHARE),
        curve("alignment", "previous-token control", levels, copied, SHARE),
        level("alignment", "null, 99th percentile", levels, null_99),
        level("alignment", "null, mean", levels, null_mean),
    ]
    for series, sweep in (("model", model), ("bigram counter", control)):
        accuracy = [[window_accuracy(record)[-1] for record in records] for records in sweep]
        curves.append(curve("accuracy", series, levels, np.transpose(accuracy), SHARE))
    curves.append(level("accuracy", "null, any word", levels, chance_accuracy(source.graph)))
    evidence = [
        pd.DataFrame({"noise": noise, "alignment": own, "control": echo}).assign(
            **source.chance(subject.scored_means(records)), **coverage(records)
        )
        for noise, own, echo, records in zip(levels, alignment.T, copied.T, model, strict=True)
    ]
    return pd.concat(curves), pd.concat(evidence)


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 2, height=2.8)
    labels = {"alignment": "Alignment", "accuracy": "Probability on neighbours"}
    for axes, (panel, label) in zip(grid, labels.items(), strict=True):
        draw_lines(axes, table, panel, marker="o")
        axes.set(xlabel="Noise ε", ylabel=label, ylim=(0, 1.03))
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure


def _tolerance(rows: pd.DataFrame) -> Claim:
    claim = judged(
        "Some of the graph shows through this share ε of random jumps",
        mean_interval(rows["alignment"], SHARE),
        beyond_chance(rows),
        null=rows["null_mean"].mean(),
        control=compared(ECHO, rows["control"], rows["alignment"]),
        unless=saturated(rows["null_99"]),
    )
    return on_whole_graph(claim, rows)


def noise_tolerance(table: pd.DataFrame) -> Cases:
    return {f"ε = {float(noise):g}": _tolerance(rows) for noise, rows in cases_of(table, "noise")}


CLAIMS = {"noise-tolerance": noise_tolerance}
