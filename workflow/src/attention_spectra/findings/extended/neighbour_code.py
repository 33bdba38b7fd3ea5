"""Does the model add its neighbours, subtract them, or write them elsewhere?

Suppose that a word's own-word state is its own code plus the mean of its neighbours' codes. If the
two codes point the same way, that is the paper's low-pass filter. If they are at right angles,
power rises at both ends of the spectrum. Does that explain the U that the spectrum has?

The codes are fitted over placements, and each placement is predicted from the others. Left: the
share of the states that this explains, with no neighbours, with them, and with theirs too. Middle:
the cosine of the two codes. Right: power at the commonest scored layer, as measured and as
predicted, over the mean of all modes. Bands are 95% intervals over word placements.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.random import Generator

from attention_spectra.core.arrays import Floats
from attention_spectra.core.errors import LacksMeasure
from attention_spectra.findings.designs import Conditions, Walks
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.coverage import context_windows
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.walks import random_walk
from attention_spectra.metrics.criteria import compared, judged, over, under
from attention_spectra.metrics.curves import curve
from attention_spectra.metrics.graph_claims import CORRELATION_MARGIN
from attention_spectra.metrics.intervals import SIGNED_SHARE, mean_interval
from attention_spectra.metrics.neighbour_code import (
    Placed,
    code_cosine,
    held_out_fits,
    held_out_states,
    placed_states,
)
from attention_spectra.metrics.spectra import NO_RISE, band_powers, power_curve
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.lines import Style, draw_lines, layer_axis, shared_legend
from attention_spectra.plots.spectra import power_axes
from attention_spectra.plots.theme import BLUE, GREY, NULL, SKY, panels

FITS = ["own code", "with neighbours", "with theirs too"]  # by the number of hops
STYLES: dict[str, Style] = {
    FITS[0]: {"color": GREY},
    FITS[1]: {"color": BLUE},
    FITS[2]: {"color": SKY, "linestyle": "--"},
}
MAX_NODES = 50  # the fit has three unknowns for each node, and is repeated for every layer
DIAGONAL = 0.5**0.5  # below this cosine, most of a code is at right angles to the other


def design(graph: Graph, _placement: int, rng: Generator, settings: Settings) -> Conditions:
    length = settings["length"]
    walk = random_walk(graph, length, int(rng.integers(2**32)))
    return {"clean": Walks(walk, context_windows(length, graph)[-1:])}


def _at_layer(source: Source, layer: int) -> list[Placed]:
    return [
        placed_states(record, source.states(record, -1, layer, own_word=True))
        for record in source.subject.clean
    ]


def _cosine_replicates(placements: list[Placed], graph: Graph) -> Floats:
    """The jackknife's values of the codes' cosine, which is one number for all the placements."""
    left_out = np.array(
        [
            code_cosine([each for each in placements if each is not placed], graph)
            for placed in placements
        ]
    )
    return code_cosine(placements, graph) + (len(placements) - 1) * (left_out.mean() - left_out)


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    graph, subject = source.graph, source.subject
    if len(graph.words) > MAX_NODES:
        raise LacksMeasure(f"its fit is for graphs of up to {MAX_NODES} nodes")
    layers = np.arange(1, subject.alignments.shape[1])
    by_layer = [_at_layer(source, layer) for layer in layers.tolist()]
    curves = [
        curve(
            "fit", name, layers, np.column_stack([held_out_fits(p, graph, hops) for p in by_layer])
        )
        for hops, name in enumerate(FITS)
    ]
    cosines = np.column_stack([_cosine_replicates(placed, graph) for placed in by_layer])
    curves.append(curve("cosine", FITS[1], layers, cosines, SIGNED_SHARE))

    layer = int(np.bincount(subject.layers).argmax())
    placements, modes = _at_layer(source, layer), subject.modes
    states = {
        "model, own-word": [placed.states for placed in placements],
        FITS[0]: held_out_states(placements, graph, 0),
        FITS[1]: held_out_states(placements, graph, 1),
    }
    curves += [power_curve("power", name, each, modes, True) for name, each in states.items()]
    rises = [band_powers(each, modes, True)["rise"] for each in states.values()]
    evidence = dict(zip(["rise", "own_code_rise", "predicted_rise"], rises, strict=True)) | {
        "layer": layer,
        "cosine": _cosine_replicates(placements, graph),
        "own_code_fit": held_out_fits(placements, graph, 0),
        "fit": held_out_fits(placements, graph, 1),
    }
    return pd.concat(curves), pd.DataFrame(evidence)


def draw(table: pd.DataFrame) -> Figure:
    figure, (fit, cosine, power) = panels(1, 3, height=2.6)
    for axes, panel in ((fit, "fit"), (cosine, "cosine"), (power, "power")):
        draw_lines(axes, table, panel, STYLES)
    fit.set(ylabel="Held-out $R^2$", ylim=(0, 1.02))
    cosine.axhline(0, **NULL)
    cosine.set(ylabel="Cosine of the two codes", ylim=(-1.02, 1.02))
    layer_axis(fit)
    layer_axis(cosine)
    power_axes([power])
    shared_legend(figure, [fit, power])
    return figure


def _without_neighbours(rows: pd.DataFrame) -> str:
    """Why the neighbours' code has no direction to speak of, or ""."""
    if mean_interval(rows["fit"] - rows["own_code_fit"]).low > 0:
        return ""
    return "Neighbours' codes do not improve the prediction of a held-out placement."


def neighbours_added(rows: pd.DataFrame) -> Claim:
    cosine = mean_interval(rows["cosine"], SIGNED_SHARE)
    name = "the cosine of a word's own code and its code as a neighbour"
    return judged(
        "The model adds some of a word's neighbours to it, as a low-pass filter does",
        cosine,
        over(f"{name} is above 0", cosine, margin=CORRELATION_MARGIN, name="the cosine"),
        null=0,
        unless=_without_neighbours(rows),
    )


def neighbours_elsewhere(rows: pd.DataFrame) -> Claim:
    cosine = mean_interval(rows["cosine"], SIGNED_SHARE)
    return judged(
        "The model writes a word's neighbours mostly into other features than its own",
        cosine,
        under("the cosine of the two codes is below 0.71", cosine, DIAGONAL, name="the cosine"),
        over("it is above −0.71", cosine, -DIAGONAL, name="the cosine"),
        unless=_without_neighbours(rows),
    )


def code_explains_spectrum(rows: pd.DataFrame) -> Claim:
    predicted = rows["predicted_rise"]
    is_u_shaped = mean_interval(rows["rise"]).low > NO_RISE
    return judged(
        "A word's own code plus its neighbours' codes explain why power rises in the rough modes",
        mean_interval(predicted),
        over(
            "the predicted rise from the middle modes to the rough ones (shown) is over half of "
            "the measured",
            predicted - rows["rise"] / 2,
            name="the predicted rise, less half of the measured,",
        ),
        over(
            "it is above that from the own code alone",
            predicted - rows["own_code_rise"],
            name="the rise that the neighbours add",
        ),
        # Even codes that are fitted to noise would give a U, so they must also predict.
        over(
            "neighbours' codes raise the held-out R²",
            rows["fit"] - rows["own_code_fit"],
            margin=0.02,
            name="the R² that they add",
        ),
        null=0,
        control=compared("own code alone", rows["own_code_rise"], predicted),
        note=f"The measured rise is {rows['rise'].mean():.2f}. Held-out R² is "
        f"{rows['fit'].mean():.2f}, and {rows['own_code_fit'].mean():.2f} from the own code alone.",
        unless="" if is_u_shaped else "Power does not clearly rise in the rough modes.",
    )


CLAIMS = {
    "neighbours-added": neighbours_added,
    "neighbours-elsewhere": neighbours_elsewhere,
    "code-explains-spectrum": code_explains_spectrum,
}
