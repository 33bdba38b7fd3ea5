"""Is the filter low-pass?

The paper says that attention multiplies each mode of the graph by a factor that falls with its
eigenvalue λ. Then the words' power must fall all the way from the smoothest modes, on the right, to
the roughest, at λ = −1, where neighbours have opposite values.

Power is the squared size of the word means along a mode, in the last window at the scored layer,
over the mean of all modes. Modes with one eigenvalue are averaged. Own-word states are what remains
once the previous word is regressed out, which also removes any mode at λ = −1. Bands are 95%
intervals over word placements. The verdicts compare the thirds of the range of λ.
"""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.graph_claims import coverage
from attention_spectra.metrics.intervals import pseudo_values
from attention_spectra.metrics.spectra import (
    band_powers,
    largest_word_share,
    low_pass,
    one_word_dominates,
    power_curve,
)
from attention_spectra.metrics.subject import Subject
from attention_spectra.metrics.verdicts import Cases
from attention_spectra.plots.lines import draw_lines, shared_legend
from attention_spectra.plots.spectra import power_axes
from attention_spectra.plots.theme import panels

MEANS, OWN_WORD = "word means", "own-word states"
FIELDS = {MEANS: "word_means", OWN_WORD: "own_means"}


def _states(subject: Subject, panel: str) -> list[Floats]:
    return subject.scored_means(subject.clean, field=FIELDS[panel])


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    subject, modes = source.subject, source.subject.modes
    curves, evidence = [], []
    for panel in FIELDS if subject.has_own_words else [MEANS]:
        own_word, field = panel == OWN_WORD, FIELDS[panel]
        model, control = _states(subject, panel), subject.control_means(field=field)
        series = {
            "model, own-word" if own_word else "model": model,
            "shuffled walk": subject.scored_means(subject.shuffled, field=field),
            "previous-token control": control,
        }
        largest = pd.Series([largest_word_share(means) for means in model])
        for name, placements in series.items():
            if placements:
                rows = power_curve(panel, name, placements, modes, own_word)
                curves.append(rows.assign(largest_word=largest.mean()))

        bands = band_powers(model, modes, own_word)
        bands = bands.assign(states=panel, largest_word=largest, **coverage(subject.clean))
        if source.left_out:  # one imported walk, whose replicates are a jackknife's
            left_out = band_powers(_states(source.left_out, panel), modes, own_word)
            bands = pseudo_values(bands, left_out, ["fall", "rise"])
        evidence.append(bands.assign(control_rise=band_powers(control, modes, own_word)["rise"]))
    return pd.concat(curves), pd.concat(evidence)


def draw(table: pd.DataFrame) -> Figure:
    names = table["panel"].unique()
    figure, grid = panels(1, len(names), height=2.8, sharey=True)
    for axes, panel in zip(grid, names, strict=True):
        draw_lines(axes, table, panel, marker="o", markersize=2.5)
        largest = table.loc[table["panel"] == panel, "largest_word"]
        warning = f"\n(one word holds {largest.mean():.0%})" if one_word_dominates(largest) else ""
        axes.set_title(panel.capitalize() + warning)
    power_axes(grid)
    shared_legend(figure, grid, columns=5 if len(grid) > 1 else 2)
    return figure


def low_pass_states(table: pd.DataFrame) -> Cases:
    """The case of the word means is the claim itself, and so has no name."""
    return {
        "" if states == MEANS else str(states): low_pass(rows, str(states))
        for states, rows in table.groupby("states", sort=False)
    }


CLAIMS = {"low-pass": low_pass_states}
