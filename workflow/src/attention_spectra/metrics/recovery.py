"""The claim, shared by the PCA study's findings, that training recovers a target direction."""

import pandas as pd

from attention_spectra.metrics.criteria import compared, judged, over
from attention_spectra.metrics.intervals import median_interval
from attention_spectra.metrics.verdicts import Claim

RECOVERED = 0.99  # the absolute cosine above which a direction counts as recovered


def recovery(finds: str, ends: pd.DataFrame, control: str = "untrained head") -> Claim:
    """The claim that both SGD and exact descent recover the direction.

    `ends` is the table of `metrics.cosine.final_cosines`, and `control` names its control. The
    statement reads "In <d> dimensions, <finds>".
    """
    sampled, exact = median_interval(ends["sampled"]), median_interval(ends["exact"])
    text = f"the median final absolute cosine with that direction is above {RECOVERED}"
    return judged(
        f"In {ends['dimension'].iloc[0]} dimensions, {finds}",
        sampled,
        over(
            f"{text} after training on sampled prompts",
            sampled,
            RECOVERED,
            name="the median cosine after training on sampled prompts",
        ),
        over(
            f"it is above {RECOVERED} after descent on the exact error",
            exact,
            RECOVERED,
            name="the median cosine after descent on the exact error",
        ),
        null=ends["null"].median(),
        control=compared(control, ends["control"], ends["sampled"]),
    )
