"""What accuracy and geometry lose without the heads of one kind, against random heads."""

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.experiments.sources import Findings, Settings, Source
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.predictions import window_accuracy

KINDS = {
    "induction": "induction heads",
    "previous_token": "previous-token heads",
    "neighbour": "top B-type heads",
    "random": "random heads",
}


def measure(sources: list[Source], settings: Settings) -> Findings:
    (source,) = sources
    subject, counts = source.subject, [0, *settings["counts"]]

    def outcomes(records: list[Record]) -> dict[str, Floats]:
        """The geometry is read at the intact model's scored layer."""
        return {
            "accuracy": np.array([window_accuracy(record)[-1] for record in records]),
            "alignment": source.alignments(subject.scored_means(records)),
        }

    curves, last, intact = [], {}, outcomes(subject.clean)
    for kind, name in KINDS.items():
        steps = [intact, *(outcomes(source.records(f"{kind}-{count}")) for count in counts[1:])]
        last[name] = steps[-1]
        for panel in intact:
            curves.append(curve(panel, name, counts, np.column_stack([s[panel] for s in steps])))
    null_99 = source.null(subject.scored_means(subject.clean))[1]
    curves.append(level("alignment", "null, 99th percentile", counts, null_99))
    random = {f"random_{name}": values for name, values in last.pop("random heads").items()}
    evidence = [
        pd.DataFrame({"kind": name, "heads": counts[-1], **own, **random})
        for name, own in last.items()
    ]
    return pd.concat(curves), pd.concat(evidence)
