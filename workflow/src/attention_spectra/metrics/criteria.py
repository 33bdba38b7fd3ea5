"""Builds a claim from conditions, each of which compares an interval with a threshold.

State each condition once, with `over` or `under`. `judged` derives from them the claim's criterion,
its verdict, and a note that explains any verdict but `holds`. `compared` adds a control.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from attention_spectra.metrics.intervals import Interval, mean_interval
from attention_spectra.metrics.verdicts import Claim, Verdict, all_of

MOST_REPLICATES = 1000  # the most that a config may ask for


def shown(value: float) -> str:
    """A number as notes print it: three significant digits, and a true minus sign."""
    return f"{value:.3g}".replace("-", "−")


def capitalised(text: str) -> str:
    """The text with a capital first letter. Unlike `str.capitalize`, this keeps other capitals."""
    return text[:1].upper() + text[1:]


def sentences(*parts: str) -> str:
    """Join the parts that are not empty, and say each only once."""
    return " ".join(dict.fromkeys(part for part in parts if part))


@dataclass(frozen=True)
class Condition:
    """The requirement that a whole interval lies above a threshold, or below it.

    The condition fails if the interval is not wholly beyond the threshold and reaches no further
    than `margin` beyond it. Without a margin, an effect of exactly zero could never be decided.
    """

    text: str  # the requirement as a clause, such as "alignment is above 0.68"
    interval: Interval
    threshold: float
    sign: int  # 1 for above, −1 for below
    margin: float
    summary: str  # a sentence for the note, which gives what was measured and what is required
    # If not empty, why missing the requirement would not refute the claim. It then cannot fail.
    excuse: str = ""

    def unless_met(self, excuse: str) -> "Condition":
        """The same condition, but inconclusive for this reason wherever it is not met."""
        return replace(self, excuse=excuse)

    @property
    def _leads(self) -> list[float]:
        """How far beyond the threshold the interval's worst end, estimate and best end lie."""
        values = [self.interval.low, self.interval.estimate, self.interval.high]
        if self.sign < 0:
            values.reverse()
        return [self.sign * (value - self.threshold) for value in values]

    @property
    def verdict(self) -> Verdict:
        worst, _, best = self._leads
        if worst > 0:
            return Verdict.HOLDS
        return Verdict.FAILS if best <= self.margin and not self.excuse else Verdict.INCONCLUSIVE

    @property
    def criterion(self) -> str:
        if self.margin:
            return f"{self.text} (under {self.margin:g} counts as none)"
        return self.text

    @property
    def _replicates_needed(self) -> float:
        """How many replicates would decide the condition, if mean and spread stayed as they are."""
        worst, lead, best = self._leads
        shrinkages = []  # by how much the interval must narrow to hold, and to fail
        if lead > 0:
            shrinkages.append((lead - worst) / lead)
        if lead < self.margin:
            shrinkages.append((best - lead) / (self.margin - lead))
        # An interval narrows with the square root of the number of replicates.
        return len(self.interval.points) * min(shrinkages, default=math.inf) ** 2

    @property
    def note(self) -> str:
        """Why the condition is not met, and what would decide it if it is undecided."""
        if math.isnan(self.interval.low):
            return f"There are too few replicates ({len(self.interval.points)}) for an interval."
        if self._leads[-1] <= self.margin:
            return sentences(self.summary, self.excuse)
        needed = self._replicates_needed
        if needed <= MOST_REPLICATES:
            return f"{self.summary} About {math.floor(needed) + 1} replicates would decide this."
        return f"{self.summary} At this mean, even {MOST_REPLICATES} replicates would not decide."


def _condition(
    text: str, values: Interval | ArrayLike, threshold: float, sign: int, margin: float, name: str
) -> Condition:
    interval = values if isinstance(values, Interval) else mean_interval(values)
    measured = f"{shown(interval.estimate)} ({shown(interval.low)} to {shown(interval.high)})"
    required = f"{'above' if sign > 0 else 'below'} {shown(round(threshold, 5) or threshold)}"
    if name:
        summary = f"{capitalised(name)} is {measured}; it must be {required}."
    else:
        summary = f"The criterion is that {text}, and the measured value is {measured}."
    return Condition(text, interval, threshold, sign, margin, summary)


def over(
    text: str,
    values: Interval | ArrayLike,
    threshold: float = 0,
    margin: float = 0,
    *,
    name: str = "",
) -> Condition:
    """The condition that a quantity is above `threshold`.

    Args:
        text: The condition as a clause of the criterion, such as "accuracy rises".
        values: The quantity's replicates, whose mean is tested, or an interval for it.
        threshold: The value that the whole interval must exceed.
        margin: An interval that includes the threshold and ends within this of it fails.
        name: What a note calls the quantity, such as "the gain in accuracy". Without it, the note
            quotes `text`.
    """
    return _condition(text, values, threshold, 1, margin, name)


def under(
    text: str,
    values: Interval | ArrayLike,
    threshold: float = 0,
    margin: float = 0,
    *,
    name: str = "",
) -> Condition:
    """The condition that a quantity is below `threshold`. The arguments are those of `over`."""
    return _condition(text, values, threshold, -1, margin, name)


@dataclass(frozen=True)
class Control:
    """A control's value of a claim's statistic, and a sentence about it for the claim's note."""

    value: float = math.nan
    note: str = ""


NO_CONTROL = Control()


def compared(name: str, control: ArrayLike, subject: ArrayLike, higher: bool = True) -> Control:
    """Compare a control's replicates with the subject's, pair by pair, for `judged`.

    The claim gets the control's mean, and a note unless the subject beats the control. `higher`
    says whether higher values are better. The verdict is not affected: add a condition for that.
    """
    control_values, subject_values = np.asarray(control, float), np.asarray(subject, float)
    differences = subject_values - control_values
    lead = mean_interval(differences if higher else -differences)
    value = mean_interval(control_values).estimate
    least_lead = lead.estimate if math.isnan(lead.low) else lead.low
    if math.isnan(least_lead) or least_lead > 0:
        return Control(value)
    outcome = "does better" if lead.high < 0 else "does about as well"
    return Control(value, f"The {name} {outcome} ({shown(value)}).")


def judged(
    statement: str,
    measured: Interval,
    *conditions: Condition,
    null: float = math.nan,
    control: Control = NO_CONTROL,
    note: str = "",
    unless: str = "",
) -> Claim:
    """A claim that holds if all its conditions do, and fails if any of them does.

    Args:
        statement: What is claimed.
        measured: The statistic that the table of verdicts shows, as from `mean_interval`.
        conditions: From `over` and `under`.
        null: The statistic's value without the effect, as by chance.
        control: From `compared`.
        note: Sentences to add to the note.
        unless: If not empty, the reason why the claim is not applicable.
    """
    criterion = capitalised("; ".join(condition.criterion for condition in conditions))
    verdict = all_of(*(condition.verdict for condition in conditions))
    reasons = []
    if verdict != Verdict.HOLDS:
        reasons = [condition.note for condition in conditions if condition.verdict == verdict]
    return Claim(
        statement,
        measured,
        float(null),
        criterion,
        Verdict.NOT_APPLICABLE if unless else verdict,
        float(control.value),
        unless or sentences(*reasons, control.note, note),
    )
