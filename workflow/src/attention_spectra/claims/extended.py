"""The claims of the experiments beyond the two papers. Each judges the evidence of its name."""

from dataclasses import replace

import numpy as np
import pandas as pd

from attention_spectra.claims.graph import SATURATED_NULL
from attention_spectra.claims.verdicts import Claim, Verdict, above, all_of, below
from attention_spectra.metrics.intervals import mean_interval

Cases = dict[str, Claim]
OPERATORS = ["M", "walk", "adjacency", "Laplacian"]


def _cases(table: pd.DataFrame, column: str) -> list[tuple[str, pd.DataFrame]]:
    return [(str(name), rows) for name, rows in table.groupby(column, sort=False)]


def _positive(differences: pd.Series) -> Verdict:
    return above(mean_interval(differences), 0)


def _beyond_chance(rows: pd.DataFrame, statement: str, also: str = "", *more: Verdict) -> Claim:
    """A lower bar than `graph-geometry` has: some of the graph is there."""
    alignment, null_99 = mean_interval(rows["alignment"]), rows["null_99"].mean()
    verdict = all_of(above(alignment, null_99), *more)
    return Claim(
        statement,
        alignment,
        rows["null_mean"].mean(),
        f"Alignment is above {null_99:.2f}, the null's 99th percentile{also}",
        Verdict.NOT_APPLICABLE if null_99 > SATURATED_NULL else verdict,
    )


def emergence(table: pd.DataFrame) -> Cases:
    return {
        graph: _beyond_chance(
            rows,
            "With context, accuracy rises and the graph appears, neighbours lying close",
            "; energy is below chance; accuracy has risen",
            below(mean_interval(rows["energy"]), 1),
            _positive(rows["accuracy_gain"]),
        )
        for graph, rows in _cases(table, "graph")
    }


def transition(table: pd.DataFrame) -> Cases:
    return {
        graph: Claim(
            "Accuracy has a slow phase, then a fast one",
            mean_interval(rows["gain"]),
            0.0,
            "Two pieces remove some of one piece's error on a held-out placement (share shown), "
            "and the second piece is the steeper",
            all_of(_positive(rows["gain"]), _positive(rows["bend"])),
        )
        for graph, rows in _cases(table, "graph")
    }


def transition_scaling(table: pd.DataFrame) -> Claim:
    exponent = mean_interval(table.groupby("placement")["exponent"].first())
    # Two pieces find a break in any curve, and it moves with size even where there is none.
    real = all(claim.verdict == Verdict.HOLDS for claim in transition(table).values())
    verdict = above(exponent, 0) if real else Verdict.INCONCLUSIVE
    return Claim(
        "The break in accuracy comes later on larger graphs",
        exponent,
        0.0,
        "The exponent of the break's position in the number of nodes is above 0, where "
        "`transition` holds on every graph",
        verdict if table["nodes"].nunique() > 1 else Verdict.NOT_APPLICABLE,
    )


def semantic_prior(rows: pd.DataFrame) -> Claim:
    usual, new = (mean_interval(rows[c]) for c in ("usual_in_first_pair", "new_in_second_pair"))
    return Claim(
        "Weekdays keep their usual order in components 1–2 and take the new one in 3–4",
        usual,
        rows["null"].mean(),
        "Over half of components 1–2 lies in the usual order's plane (shown), and over half of "
        "3–4 in the new order's",
        all_of(above(usual, 0.5), above(new, 0.5)),
    )


def new_order_learnt(rows: pd.DataFrame) -> Claim:
    share = mean_interval(rows["new_share"])
    return Claim(
        "The weekdays' representations take up the new order",
        share,
        rows["shuffled_new_share"].mean(),
        "The new order's share of the variance is above 1/3 and the shuffled walk's",
        all_of(
            above(share, rows["null"].mean()),
            _positive(rows["new_share"] - rows["shuffled_new_share"]),
        ),
    )


def _ablation(table: pd.DataFrame, outcome: str) -> Cases:
    return {
        kind: Claim(
            f"These heads matter more to {outcome} than others do",
            mean_interval(rows[outcome]),
            rows[f"random_{outcome}"].mean(),
            f"Without the top {rows['heads'].max()}, {outcome} is lower than without as many "
            "random heads",
            _positive(rows[f"random_{outcome}"] - rows[outcome]),
        )
        for kind, rows in _cases(table, "kind")
    }


def ablation_accuracy(table: pd.DataFrame) -> Cases:
    return _ablation(table, "accuracy")


def ablation_geometry(table: pd.DataFrame) -> Cases:
    return _ablation(table, "alignment")


def _best_operator(graph: pd.DataFrame, producer: str, operator: str, statement: str) -> Claim:
    rows = graph[graph["producer"] == producer]
    rivals = rows[OPERATORS].drop(columns=operator)
    margin = mean_interval(rivals.min(axis=1, skipna=False) - rows[operator])
    criterion = f"The best rival's misfit minus that of `{operator}` is above 0"
    return Claim(statement, margin, 0.0, criterion, above(margin, 0))


def _operator_check(graph: pd.DataFrame) -> Claim:
    statement = (
        "The test picks M on the synthetic model, and the walk on the previous-token control"
    )
    made_by_m = _best_operator(graph, "synthetic model", "M", statement)
    made_by_walk = _best_operator(graph, "previous-token control", "walk", statement)
    return replace(
        made_by_m,
        criterion="The right operator has the least misfit on both (M's margin shown)",
        verdict=all_of(made_by_m.verdict, made_by_walk.verdict),
    )


def operator_identified(table: pd.DataFrame) -> Cases:
    return {graph: _operator_check(rows) for graph, rows in _cases(table, "graph")}


def rival_operators(table: pd.DataFrame) -> Cases:
    cases = {}
    for graph, rows in _cases(table, "graph"):
        claim = _best_operator(rows, "model", "M", "The model follows the paper's operator M")
        trusted = _operator_check(rows).verdict == Verdict.HOLDS
        cases[graph] = replace(
            claim,
            criterion=f"{claim.criterion}, where `operator-identified` holds",
            verdict=claim.verdict if trusted else Verdict.INCONCLUSIVE,
        )
    return cases


def off_walk(rows: pd.DataFrame) -> Claim:
    return _beyond_chance(
        rows,
        "The model has stored the graph: it shows even where the previous token says nothing",
        ", and the shuffled walk's and the previous-token control's",
        _positive(rows["alignment"] - rows["shuffled"]),
        _positive(rows["alignment"] - rows["control"]),
    )


def _predicted_gain(rows: pd.DataFrame, column: str, statement: str, over: str) -> Claim:
    return Claim(
        statement,
        mean_interval(rows[column]),
        rows[f"shuffled_{column}"].mean(),
        f"The correlation of measured with predicted {over} is above 0 and the shuffled walk's",
        all_of(_positive(rows[column]), _positive(rows[column] - rows[f"shuffled_{column}"])),
    )


def filter_response(rows: pd.DataFrame) -> Claim:
    statement = "Blocks favour low graph frequencies, as any attention to neighbours would"
    return _predicted_gain(rows, "correlation", statement, "gain")


def filter_strength(rows: pd.DataFrame) -> Claim:
    strength = mean_interval(rows["strength"])
    return Claim(
        "The model filters about as strongly as its attention shares predict",
        strength,
        rows["shuffled_strength"].mean(),
        "The measured tilt over the predicted, summed over blocks, is between 1/2 and 2",
        all_of(above(strength, 0.5), below(strength, 2)),
    )


def filter_by_layer(rows: pd.DataFrame) -> Claim:
    statement = "The blocks that attend most to neighbours are those that filter most"
    return _predicted_gain(rows, "layer_correlation", statement, "tilt over blocks")


def noise_tolerance(table: pd.DataFrame) -> Cases:
    return {
        f"ε = {float(noise):g}": _beyond_chance(rows, "The graph shows through this much noise")
        for noise, rows in _cases(table, "noise")
    }


def model_scaling(table: pd.DataFrame) -> Cases:
    """Placements of one number share their walk's beginning, so they are paired across models."""
    cases, several = {}, table["parameters"].nunique() > 1
    for name, sign in (("alignment", 1), ("accuracy", 1), ("excess_errors", -1)):
        paired = table.pivot_table(name, "placement", "parameters").dropna()
        sizes = np.log2(paired.columns.to_numpy(dtype=float))
        slope = mean_interval(
            [np.polyfit(sizes, row, 1)[0] for row in paired.to_numpy() if several]
        )
        verdict = above(slope, 0) if sign > 0 else below(slope, 0)
        cases[name.replace("_", " ")] = Claim(
            "Larger models do better",
            slope,
            0.0,
            f"The change per doubling of parameters is {'above' if sign > 0 else 'below'} 0",
            verdict if several else Verdict.NOT_APPLICABLE,
        )
    return cases


def bridge(rows: pd.DataFrame) -> Claim:
    return _beyond_chance(
        rows,
        "One attention head, trained on the model's token states, finds the graph's low modes",
        ", and the shuffled walk's",
        _positive(rows["alignment"] - rows["shuffled"]),
    )
