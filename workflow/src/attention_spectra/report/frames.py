"""`explorer.tsv`, packed for the page's script."""

from typing import Any

import numpy as np
import pandas as pd


def _listed(values: Any) -> Any:
    """JSON has no NaN."""
    return np.where(np.isfinite(values), values, np.array(None)).tolist()


def explorer_frames(subject: str, table: pd.DataFrame) -> dict[str, Any]:
    """The table lists the nodes in one order, for each window of each layer."""
    neighbours = table["neighbours"].fillna("")
    count = 1 + max(int(node) for text in neighbours.unique() for node in text.split())
    shape = (table["layer"].nunique(), -1, count)
    grid = {name: table[name].to_numpy().reshape(shape) for name in table}
    return {
        "subject": subject,
        "labels": table["label"].fillna("").tolist()[:count],
        "shades": grid["shade"][0, 0].tolist(),
        "edges": [
            [node, int(other)]
            for node, text in enumerate(neighbours.iloc[:count])
            for other in text.split()
            if node < int(other)
        ],
        "layers": grid["layer"][:, 0, 0].tolist(),
        "contexts": grid["context"][0, :, 0].tolist(),
        "scored": int(grid["scored"][:, 0, 0].argmax()),
        "alignment": _listed(grid["alignment"][..., 0]),
        "x": _listed(grid["x"]),
        "y": _listed(grid["y"]),
    }
