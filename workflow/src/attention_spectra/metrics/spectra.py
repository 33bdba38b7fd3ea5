"""A subject's power against the graph's eigenvalues, and the test of whether it is low-pass.

A *mode* is an eigenvector of the graph. Its eigenvalue λ is near 1 if neighbours have like values,
and near −1 if they have opposite ones. A low-pass filter leaves less power the lower λ is.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.graphs.spectra import TIE_TOLERANCE, Spectrum
from attention_spectra.metrics.alignment import present_words
from attention_spectra.metrics.criteria import NO_CONTROL, compared, judged, over, under
from attention_spectra.metrics.curves import curve
from attention_spectra.metrics.energy import mode_power
from attention_spectra.metrics.graph_claims import ECHO, on_whole_graph
from attention_spectra.metrics.intervals import POSITIVE, mean_interval
from attention_spectra.metrics.verdicts import Claim

BANDS = ["rough", "middle", "smooth"]  # the thirds of the range of eigenvalues
# A rise of less than this share of the smooth modes' power is none: a filter that has removed the
# other modes leaves sampling noise in them, which is level.
NO_RISE = 0.02
FALL_MARGIN = 0.1
OUTLIER_SHARE = 0.5


def relative_power(means: Floats, modes: Spectrum, own_word: bool = False) -> Floats:
    """Each mode's power over the mean of all, with NaN for those that cannot be measured.

    Those are the constant mode and, in `own_word` states, the checkerboard at λ = −1: the previous
    word always has the other colour, so regressing that word out takes the colour too.
    """
    power = mode_power(means, modes)
    power[0] = np.nan
    if own_word:
        power[modes.eigenvalues < TIE_TOLERANCE - 1] = np.nan
    return power / (np.nanmean(power) or np.nan)


def power_curve(
    panel: str, series: str, placements: Sequence[Floats], modes: Spectrum, own_word: bool = False
) -> pd.DataFrame:
    """A figure's rows for the mean `relative_power` of each distinct eigenvalue."""
    power = np.array([relative_power(means, modes, own_word) for means in placements])
    ties = [tie for tie in modes.ties if tie[0] > 0]
    by_tie = np.column_stack([power[:, tie].mean(axis=1) for tie in ties])
    eigenvalues = np.round([modes.eigenvalues[tie[0]] for tie in ties], 6)
    return curve(panel, series, eigenvalues, by_tie, POSITIVE)


def band_powers(
    placements: Sequence[Floats], modes: Spectrum, own_word: bool = False
) -> pd.DataFrame:
    """A row for each placement, with the `fall` to the middle band and the `rise` from there.

    Both are differences of mean power per mode, as shares of the smooth band's. They are NaN if a
    band has no mode.
    """
    values = modes.eigenvalues.round(9)
    edges = np.linspace(values[-1], values[1], len(BANDS) + 1)[1:-1].round(9)
    bands = np.array(BANDS)[np.digitize(values, edges)]
    power = pd.DataFrame([relative_power(means, modes, own_word) for means in placements])
    means = (
        power.reindex(columns=range(len(values))).T.groupby(bands).mean().T.reindex(columns=BANDS)
    )
    fall, rise = means["smooth"] - means["middle"], means["rough"] - means["middle"]
    return pd.DataFrame({"fall": fall / means["smooth"], "rise": rise / means["smooth"]})


def largest_word_share(means: Floats) -> float:
    """The share of the (word, dimension) means' variance that is due to the most outlying word."""
    rows = means[present_words(means)]
    if not len(rows):
        return np.nan
    squared_distances = ((rows - rows.mean(axis=0)) ** 2).sum(axis=1)
    return float(squared_distances.max() / (squared_distances.sum() or np.nan))


def one_word_dominates(shares: pd.Series) -> str:
    """A guard against states whose variance is that of one word, from its `largest_word_share`."""
    if shares.mean() > OUTLIER_SHARE:
        return (
            f"One outlying word holds {shares.mean():.0%} of the variance, so this would measure "
            "that word and not the graph."
        )
    return ""


def low_pass(rows: pd.DataFrame, states: str) -> Claim:
    """Judge the columns of `band_powers`. The rows also have `largest_word` and the coverage."""
    rise = mean_interval(rows["rise"])
    no_bands = "The eigenvalues do not fill three bands, or the window cannot give these states."
    claim = judged(
        f"In the {states}, power falls all the way from the smoothest modes to the roughest",
        rise,
        over(
            "the middle third of the eigenvalues has less power than the top third",
            rows["fall"],
            margin=FALL_MARGIN,
            name="the fall from the smooth modes to the middle ones, as a share of the smooth,",
        ),
        under(
            f"the bottom third exceeds the middle by under {NO_RISE} of the top's power (shown)",
            rise,
            NO_RISE,
            name="the rise from the middle modes to the rough ones, as a share of the smooth,",
        ),
        null=0,
        control=(
            compared(ECHO, rows["control_rise"], rows["rise"], higher=False)
            if "control_rise" in rows
            else NO_CONTROL
        ),
        unless=no_bands if rows["rise"].isna().all() else one_word_dominates(rows["largest_word"]),
    )
    return on_whole_graph(claim, rows)
