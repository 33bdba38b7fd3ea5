"""A linear head's risk has the same valley

Without the softmax, the paper says, the head's error, the risk, is flat only at a maximum at the
origin, at minima ±α₁u₁ on the first principal axis and at saddles ±αᵢuᵢ on the others, for a prompt
of any length L.

The risk for one covariance Σ, on the plane of its first two axes, with the term that the
authors' talk omits. The lengths αᵢ come from a formula, so the predicted points lie at ±1. Marked
points were found by Newton's method from random starts in the whole space, and classified by their
Hessian. Lines follow the gradient flow from the dots.
"""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.landscapes import error_rows, on_every_axis
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.pca.results import Results
from attention_spectra.plots.landscapes import draw_plane, landscape_legend
from attention_spectra.plots.theme import panels


def measure(sources: list[Results], _settings: Settings) -> Findings:
    """Tabulate the risk's plane and errors. The evidence is the critical points found."""
    (results,) = sources
    points = results.table("linear_points")
    return pd.concat([results.table("linear_plane"), error_rows(points, "distance")]), points


def draw(table: pd.DataFrame) -> Figure:
    figure, (plane,) = panels(height=3.2)
    contours = draw_plane(plane, table, table["risk"].min())
    figure.colorbar(contours, label=r"Risk / tr $\Sigma$")
    plane.set(title=table["case"].iloc[0], xlabel=r"$\mu^\top u_1\ /\ \alpha_1$")
    plane.set_ylabel(r"$\mu^\top u_2\ /\ \alpha_2$")
    landscape_legend(figure)
    return figure


def linear_landscape(points: pd.DataFrame) -> Claim:
    """Judge whether a linear head's critical points are exactly the paper's."""
    length = points["length"].iloc[0]
    return on_every_axis(f"On {length} tokens, the error of a head without the softmax", points)


CLAIMS = {"linear-landscape": linear_landscape}
