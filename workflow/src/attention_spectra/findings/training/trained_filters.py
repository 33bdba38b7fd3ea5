"""Is a trained model's filter low-pass?

From attention on neighbours, the random-walk paper derives a low-pass filter. But its attention has
no value map, so it can only add a word's neighbours, where a trained head could as well subtract
them. Which does it learn, and does that depend on whether words repeat in its data?

The drawings are the first two principal components of the own-word states on a 4 × 4 grid, at the
last layer of the last checkpoint, for the seed and the placement with the median score. Own-word
states are what remains once the previous word is regressed out, and a title has their alignment.
Right: their power in each mode of the grid, over the mean of all modes, with 95% bands over seeds.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.findings.training._runs import (
    Run,
    model_loss,
    noting_unlearnt,
    open_runs,
    setting_styles,
)
from attention_spectra.graphs.graph import Graph
from attention_spectra.metrics.criteria import Control, compared, judged, over, shown, under
from attention_spectra.metrics.curves import curve
from attention_spectra.metrics.intervals import POSITIVE, mean_interval
from attention_spectra.metrics.layouts import (
    component_layout,
    graph_rows,
    node_shades,
    reference_layout,
)
from attention_spectra.metrics.neighbour_code import code_cosine, held_out_fits, placed_states
from attention_spectra.metrics.spectra import power_curve, relative_power
from attention_spectra.metrics.subject import median_index
from attention_spectra.metrics.verdicts import Cases, Claim, cases_of
from attention_spectra.pca.results import Results
from attention_spectra.plots.lines import draw_lines, series_names, shared_legend
from attention_spectra.plots.networks import draw_graph, frame
from attention_spectra.plots.spectra import power_axes
from attention_spectra.plots.theme import GREY, panels
from attention_spectra.synthetic.model import simulate

FIRST = "first checkpoint"
TILT_MARGIN = 0.1  # a smaller tilt counts as none
TILT = "the tilt, which is log₂ of the smoothest modes' power over their mirror images',"


def _own_words(checkpoint: Source) -> list[Floats]:
    return checkpoint.subject.scored_means(checkpoint.subject.clean, field="own_means")


def _tilt(checkpoint: Source) -> float:
    """log₂ of the low modes' own-word power, over that of the modes with the opposite λ."""
    modes = checkpoint.subject.modes
    by_placement = [relative_power(states, modes, True) for states in _own_words(checkpoint)]
    power = pd.DataFrame(by_placement).mean().to_numpy()
    is_mirror = np.isclose(modes.eigenvalues, -modes.eigenvalues[modes.low][0])
    return float(np.log2(power[modes.low].mean() / power[is_mirror].mean()))


def _second_hop_gain(records: list[Record], states: list[Floats], graph: Graph) -> float:
    """The held-out R² that neighbours' neighbours add to the fit of the own-word states."""
    placements = list(map(placed_states, records, states))
    one_hop, two_hops = (held_out_fits(placements, graph, hops) for hops in (1, 2))
    return float(np.nanmean(two_hops - one_hop))


def _synthetic_states(record: Record, graph: Graph) -> Floats:
    """The paper's model, as deep as this one, with one embedding for a word in every placement."""
    ranks = np.argsort(np.argsort(record.words))
    nodes_by_rank = np.argsort(ranks)
    by_word = replace(graph, adjacency=graph.adjacency[np.ix_(nodes_by_rank, nodes_by_rank)])
    depth = len(record.word_means) - 1
    synthetic = simulate(by_word, ranks[record.walks], layers=depth, windows=record.windows)
    return synthetic.measured("own_means")[-1, -1, ranks]


def _excess_errors(checkpoint: Source) -> float:
    """The share of wrong predictions on noisy walks, less the input's. A repeat is never wrong."""
    is_right = checkpoint.graph.steps | np.eye(len(checkpoint.graph.words), dtype=bool)
    excess = []
    for record in checkpoint.records("noisy"):
        start, walk = record.windows[-1, 0], record.walks[0]
        current, predicted = walk[start:-1], record.measured("predictions")[0, start:-1]
        model_is_right = (predicted >= 0) & is_right[current, predicted]
        excess.append(is_right[current, walk[start + 1 :]].mean() - model_is_right.mean())
    return float(np.mean(excess))


def _run_row(run: Run) -> dict[str, float | str]:
    last, graph = run.last, run.last.graph
    records, states = last.subject.clean, _own_words(last)
    synthetic = [_synthetic_states(record, graph) for record in records]
    return {
        "setting": run.setting,
        "seed": run.seed,
        "loops": run.loops,
        "loss": model_loss(last),
        **run.learners_losses(),
        "own_word_alignment": pd.Series(last.alignments(states)).mean(),
        "tilt": _tilt(last),
        "first_tilt": _tilt(run.first),
        "code_cosine": code_cosine(list(map(placed_states, records, states)), graph),
        "second_hop_gain": _second_hop_gain(records, states, graph),
        "synthetic_second_hop_gain": _second_hop_gain(records, synthetic, graph),
        "excess_errors": _excess_errors(last),
    }


def _power_rows(series: str, checkpoints: list[Source]) -> pd.DataFrame:
    modes = checkpoints[0].subject.modes
    by_seed = [power_curve("", "", _own_words(source), modes, True) for source in checkpoints]
    return curve("power", series, by_seed[0]["x"], [rows["y"] for rows in by_seed], POSITIVE)


def _drawing(run: Run) -> pd.DataFrame:
    graph, states = run.last.graph, _own_words(run.last)
    alignments, reference = (
        run.last.alignments(states),
        reference_layout(graph, run.last.subject.modes),
    )
    placement = median_index(np.nan_to_num(alignments))
    layout = component_layout(states[placement], reference, 2)
    rows = graph_rows("drawing", graph, layout, graph.words, node_shades(reference))
    return rows.assign(series=run.setting, alignment=alignments[placement])


def measure(sources: list[Results], settings: Settings) -> Findings:
    runs = open_runs(sources, settings["seed"])
    evidence, tables = pd.DataFrame(map(_run_row, runs)), []
    for setting, rows in cases_of(evidence, "setting"):
        seeds = [run for run in runs if run.setting == setting]
        tables.append(_drawing(seeds[median_index(rows["own_word_alignment"].to_numpy())]))
        tables.append(_power_rows(setting, [run.last for run in seeds]))
    tables.append(_power_rows(FIRST, [run.first for run in seeds]))
    return pd.concat(tables), evidence


def draw(table: pd.DataFrame) -> Figure:
    settings = series_names(table, "drawing")
    widths = [1] * len(settings) + [1.7]
    figure, (*drawings, power) = panels(1, len(widths), height=2.5, width_ratios=widths)
    for axes, setting in zip(drawings, settings, strict=True):
        rows = table[(table["panel"] == "drawing") & (table["series"] == setting)]
        frame(axes, rows[["x", "y"]].to_numpy(), margin=0.08)
        draw_graph(axes, rows)
        axes.set_title(f"{setting.capitalize()}: {rows['alignment'].max():.2f}")
    styles = setting_styles(settings) | {FIRST: {"color": GREY, "linestyle": "--"}}
    draw_lines(power, table, "power", styles, marker="o", markersize=2)
    power_axes([power])
    power.set_ylabel("Relative power")
    shared_legend(figure, [power])
    return figure


def _is_low_pass(rows: pd.DataFrame) -> Claim:
    cosine = round(rows["code_cosine"].mean(), 2)
    claim = judged(
        "The trained model's filter is low-pass",
        mean_interval(rows["tilt"]),
        over(f"{TILT} is above 0", rows["tilt"], margin=TILT_MARGIN, name="the tilt"),
        over(
            f"it is above the {FIRST}'s",
            rows["tilt"] - rows["first_tilt"],
            margin=TILT_MARGIN,
            name="the tilt's growth",
        ),
        null=0,
        control=compared(FIRST, rows["first_tilt"], rows["tilt"]),
        note=f"Own-word alignment is {rows['own_word_alignment'].mean():.2f}. A word's own code "
        f"and its code as a neighbour have a cosine of {shown(cosine)}.",
    )
    return noting_unlearnt(claim, rows)


def trained_low_pass(table: pd.DataFrame) -> Cases:
    return {setting: _is_low_pass(rows) for setting, rows in cases_of(table, "setting")}


def sign_follows_loops(table: pd.DataFrame) -> Claim:
    tilts = table.pivot(index="seed", columns="loops", values="tilt")
    fewest, most = tilts.iloc[:, 0], tilts.iloc[:, -1]
    claim = judged(
        "The filter is high-pass where words seldom repeat, and low-pass where they often do",
        mean_interval(most - fewest),
        under(f"with the fewest loops, {TILT} is below 0", fewest, name="that tilt"),
        over("with the most, it is above 0", most, name="the tilt with the most loops"),
        over("seed by seed, their difference (shown) is above 0", most - fewest, name="the rise"),
        null=0,
        unless="" if tilts.shape[1] > 1 else "It takes two values of `training.loops`.",
    )
    return noting_unlearnt(claim, table)


def _repeats_with_depth(rows: pd.DataFrame) -> Claim:
    gain, synthetic = rows["second_hop_gain"], rows["synthetic_second_hop_gain"]
    is_testable = synthetic.mean() > 0.02
    claim = judged(
        "Depth repeats the filter, so that a word also takes in its neighbours' neighbours",
        mean_interval(gain),
        over(
            "the held-out R² that they add (shown) is over half of that in the paper's own model",
            gain - synthetic / 2,
            name="the R² that they add, less half of the synthetic model's,",
        ),
        null=0,
        control=Control(synthetic.mean()),
        unless=""
        if is_testable
        else "Here the fit finds no second step even in the paper's model.",
    )
    return noting_unlearnt(claim, rows)


def depth_repeats_filter(table: pd.DataFrame) -> Cases:
    return {setting: _repeats_with_depth(rows) for setting, rows in cases_of(table, "setting")}


def denoising_needs_low_pass(table: pd.DataFrame) -> Claim:
    """It is judged on the setting with the lowest tilt, if that is high-pass."""
    tilts = table.groupby("setting")["tilt"].mean().fillna(0)
    high_pass, low_pass = (
        table[table["setting"] == name] for name in (tilts.idxmin(), tilts.idxmax())
    )
    excess = high_pass["excess_errors"]
    claim = judged(
        "Correcting noise needs a low-pass filter",
        mean_interval(excess),
        over(
            "high-pass models take more wrong steps than their noisy input has (excess shown)",
            excess,
            name="the high-pass models' share of wrong steps, less the input's,",
        ),
        null=0,
        control=Control(low_pass["excess_errors"].mean()),
        note=f"The control is the setting with the highest tilt, {tilts.idxmax()}.",
        unless="" if tilts.min() < -TILT_MARGIN else "No setting has a high-pass filter.",
    )
    return noting_unlearnt(claim, high_pass)


CLAIMS = {
    "trained-low-pass": trained_low_pass,
    "sign-follows-loops": sign_follows_loops,
    "depth-repeats-filter": depth_repeats_filter,
    "denoising-needs-low-pass": denoising_needs_low_pass,
}
