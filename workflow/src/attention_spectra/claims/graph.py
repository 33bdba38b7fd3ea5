"""The claims of arXiv 2507.13540. Each function judges the evidence table of its name."""

import math

import pandas as pd

from attention_spectra.claims.verdicts import Claim, Verdict, above, all_of, below
from attention_spectra.metrics.intervals import mean_interval

SATURATED_NULL = 0.9  # chance scores this high on a complete graph, a star or very few nodes


def context_rate(walks: pd.DataFrame) -> Claim:
    slope = mean_interval(walks["slope"])
    return Claim(
        "Along the context, a token nears its word's latent at the rate k^-1/2",
        slope,
        0.0,
        "Log–log slope of the first layer's distance is at most −0.4",
        below(slope, -0.4),
    )


def layer_rate(walks: pd.DataFrame) -> Claim:
    step = mean_interval(walks["step"])
    verdict = all_of(below(step, 1), below(mean_interval(walks["step"] - walks["bound"]), 0.02))
    return Claim(
        "With depth, high graph frequencies die out relative to low ones",
        step,
        1.0,
        "The high/low ratio's step per layer is below 1, and at most the theorem's bound + 0.02",
        verdict if walks["high_modes"].all() else Verdict.NOT_APPLICABLE,
    )


def graph_geometry(placements: pd.DataFrame) -> Claim:
    alignment, null_99 = mean_interval(placements["alignment"]), placements["null_99"].mean()
    threshold = (null_99 + 1) / 2
    return Claim(
        "The top principal components of the word representations draw the graph",
        alignment,
        placements["null_mean"].mean(),
        f"Alignment is above {threshold:.2f}, halfway from the null's 99th percentile to 1",
        Verdict.NOT_APPLICABLE if null_99 > SATURATED_NULL else above(alignment, threshold),
    )


def semantics_suppressed(placements: pd.DataFrame) -> Claim:
    change = mean_interval(placements["change"])
    beyond = mean_interval(placements["change"] - placements["shuffled_change"])
    verdict = all_of(below(change, 0), below(beyond, 0))
    return Claim(
        "Context erases the words' own meaning",
        change,
        placements["shuffled_change"].mean(),
        "Late minus early correlation with context-free distances is below 0 and the shuffled "
        "walk's",
        Verdict.NOT_APPLICABLE if placements["alone_is_sink"].any() else verdict,
    )


def periphery_compressed(placements: pd.DataFrame) -> Claim:
    beta = mean_interval(placements["compression"])
    return Claim(
        "Nodes with few neighbours are drawn inward",
        beta,
        0.0,
        "The slope β of log edge length on log degree is above 0",
        Verdict.NOT_APPLICABLE if placements["regular"].all() else above(beta, 0),
    )


def energy_split(placements: pd.DataFrame) -> Claim:
    frequency, share = placements["frequency_change"], placements["low_share_change"]
    verdict = all_of(
        below(mean_interval(frequency), 0),
        below(mean_interval(frequency - placements["shuffled_frequency_change"]), 0),
        above(mean_interval(share), 0),
        above(mean_interval(share - placements["shuffled_low_share_change"]), 0),
    )
    testable = (placements["layers"] > 1).all() and placements["high_modes"].all()
    return Claim(
        "With depth, energy falls while the low modes gain",
        mean_interval(share),
        placements["shuffled_low_share_change"].mean(),
        "The low modes' share of power (shown) rises and the mean frequency falls, both beyond "
        "the shuffled walk's",
        verdict if testable else Verdict.NOT_APPLICABLE,
    )


def denoising(placements: pd.DataFrame) -> Claim:
    excess = mean_interval(placements["model_errors"] - placements["input_errors"])
    bigram = placements["bigram_errors"] - placements["input_errors"]
    return Claim(
        "The model makes fewer errors than its noisy input (the paper's model is Llama-3.1-8B)",
        excess,
        bigram.mean() if bigram.notna().any() else math.nan,
        f"Model errors minus input errors in the last {placements['window'].max()} steps is "
        "below 0",
        below(excess, 0) if placements["input_errors"].any() else Verdict.INCONCLUSIVE,
    )


def attention_types(placements: pd.DataFrame) -> Claim:
    share = mean_interval(placements["share"])
    beyond = mean_interval(placements["share"] - placements["null"])
    return Claim(
        "Over 70% of attention goes to the same word, its neighbours and the first token",
        share,
        placements["null"].mean(),
        "The mean share is above 0.70 and above the null",
        all_of(above(share, 0.70), above(beyond, 0)),
    )
