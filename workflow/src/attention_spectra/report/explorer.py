"""Packs `explorer.tsv`, which `metrics.frames` makes, as JSON for the report page's explorer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

VIEWS = {"whole": "", "own": "own_"}  # each view's name in the page, and its columns' prefix
MOST_EDGES = 10_000  # more would hide the nodes, and stall a browser


def _json_lists(values: np.ndarray, dtype: type = float) -> Any:
    """The array as nested lists, with None for NaN, which JSON does not have."""
    known = np.isfinite(values)
    numbers: np.ndarray = np.where(known, values, 0).astype(dtype)
    return np.where(known, numbers, np.array(None)).tolist()


def _view(columns: Mapping[str, np.ndarray], prefix: str) -> dict[str, Any]:
    """One view's scores and positions. Positions are whole hundredths, to keep the page small."""
    return {
        "alignment": _json_lists(columns[f"{prefix}alignment"][..., 0]),
        "chance": _json_lists(columns[f"{prefix}chance"][0, :, 0]),
        "chance99": _json_lists(columns[f"{prefix}chance_99"][0, :, 0]),
        "x": _json_lists((columns[f"{prefix}x"] * 100).round(), int),
        "y": _json_lists((columns[f"{prefix}y"] * 100).round(), int),
    }


def explorer_frames(subject: str, table: pd.DataFrame) -> dict[str, Any]:
    """One subject's data for the page's script, from rows ordered by layer, window and node."""
    nodes = table.dropna(subset="shade").fillna({"label": "", "neighbours": ""})
    shape = (table["layer"].nunique(), -1, len(nodes))
    columns = {str(name): table[name].to_numpy().reshape(shape) for name in table}
    edges = [
        [node, int(other)]
        for node, neighbours in enumerate(nodes["neighbours"])
        for other in neighbours.split()
        if node < int(other)
    ]
    return {
        "subject": subject,
        "labels": nodes["label"].tolist(),
        "shades": nodes["shade"].tolist(),
        "edges": edges if len(edges) <= MOST_EDGES else [],
        "edgeCount": len(edges),
        "layers": columns["layer"][:, 0, 0].tolist(),
        "starts": columns["start"][0, :, 0].tolist(),
        "contexts": columns["context"][0, :, 0].tolist(),
        "opening": columns["opening"][0, :, 0].tolist(),
        "scored": int(columns["scored"][:, 0, 0].argmax()),
        "views": {
            name: _view(columns, prefix) for name, prefix in VIEWS.items() if f"{prefix}x" in table
        },
    }
