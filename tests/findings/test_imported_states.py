"""From a file of states to its verdicts, where the answer is planted."""

from dataclasses import replace
from tempfile import mkdtemp

import numpy as np
import pandas as pd
import pytest
from study_claims import findings_of
from subjects import WALK, trials_of

from attention_spectra import load_graph, random_walk, spectrum
from attention_spectra.core.tsv import read_table
from attention_spectra.findings.form import NOT_DRAWN, drawn, tabulate
from attention_spectra.findings.graph._geometry import geometry_evidence
from attention_spectra.findings.sources import Source
from attention_spectra.metrics.alignment import best_layer_null, subspace_alignment
from attention_spectra.pipeline.execute.imported_records import store_imported
from attention_spectra.pipeline.plan.graph_study import OF_ANY_STATES
from attention_spectra.readers.activations import read_states

GRID = load_graph("grid-4x4")
WORDS, TARGET = np.array(GRID.words), spectrum(GRID).coordinates
FINDINGS = findings_of("graph")
GEOMETRY = FINDINGS["geometry"]
CLAIMS = GEOMETRY.CLAIMS | FINDINGS["geometry_checks"].CLAIMS
STEPS = random_walk(GRID, 400, 0)


@pytest.fixture
def source_of(tmp_path):
    def make(layer=None, **arrays):
        folder = tmp_path / mkdtemp(dir=tmp_path)
        np.savez(tmp_path / "s.npz", **arrays)
        store_imported(folder, read_states(tmp_path / "s.npz", GRID, layer=layer), GRID, WALK)
        return Source("states", 0, "grid", GRID, [], [folder], 0)

    return make


def vectors(layers, planted=None, seed=0):
    """(layer, node, dimension): random, but for one layer that draws the grid."""
    own = np.random.default_rng(seed).standard_normal((layers, 16, 8))
    if planted is not None:
        own[planted, :, :2] += 8 * TARGET / TARGET.std()
    return own


def tokens(own, walk=STEPS, seed=0):
    states = own[:, walk]
    return states + np.random.default_rng(seed).normal(0, 0.05, states.shape)


def claims(source):
    rows = geometry_evidence(source)
    return {name: judge(rows) for name, judge in CLAIMS.items()}


def test_a_middle_layer_is_found_unless_the_user_names_another(source_of):
    arrays = {"activations": tokens(vectors(5, planted=2))[:, None], "words": WORDS[STEPS]}
    source = source_of(**arrays)
    found = claims(source)
    assert source.subject.layers.tolist() == [2] and set(source.left_out.layers) == {2}
    assert found["graph-geometry"].verdict == found["stored-graph"].verdict == "holds"
    assert "Layer 2 is the best of 5 on held-out positions" in found["graph-geometry"].note
    assert claims(source_of(-1, **arrays))["graph-geometry"].verdict == "fails"
    alone = source_of(activations=arrays["activations"][2], words=WORDS[STEPS])
    named, lone = (claims(own)["graph-geometry"] for own in (source_of(2, **arrays), alone))
    assert named == lone and named.null < found["graph-geometry"].null


def test_the_judged_window_has_no_say_in_the_layer(source_of):
    early, late = (tokens(vectors(4, planted=layer)) for layer in (1, 2))
    states = np.concatenate([early[:, :200], late[:, 200:]], axis=1)
    source = source_of(activations=states, words=WORDS[STEPS])
    assert source.subject.layers.tolist() == [1]
    assert claims(source)["graph-geometry"].verdict == "fails"


def lucky_vectors():
    """Forty random layers: the first draw whose best passes a test of one layer, as a third do."""
    for seed in range(100):
        own = vectors(40, seed=seed)
        best = max(own, key=lambda z: subspace_alignment(z, TARGET))
        if subspace_alignment(best, TARGET) > best_layer_null(best[None], TARGET)[1] + 0.02:
            return own


@pytest.mark.slow
def test_no_geometry_in_many_layers_does_not_pass_by_selection(source_of):
    arrays = {"activations": tokens(lucky_vectors()), "words": WORDS[STEPS]}
    source = source_of(**arrays)
    assert "holds" not in {claim.verdict for claim in claims(source).values()}
    unpaid = geometry_evidence(source_of(int(source.subject.layers[0]), **arrays))
    assert unpaid["alignment"].mean() > unpaid["null_99"].mean()  # held-out positions are fooled
    assert unpaid["own_word_alignment"].mean() > unpaid["own_null_99"].mean()
    paid = geometry_evidence(source)
    assert paid["alignment"].mean() < paid["null_99"].mean()
    assert paid["own_word_alignment"].mean() < paid["own_null_99"].mean()
    compressed = paid.assign(compression=[1, 1.1, 1.2, 1.3])
    assert GEOMETRY.periphery_compressed(compressed).verdict == "inconclusive"
    assert GEOMETRY.periphery_compressed(compressed.assign(stands_out=True)).verdict == "holds"
    energy, steps = FINDINGS["energy"], np.array([1, 1.1, 1.2, 1.3])
    split = energy.measure([source], {})[1].assign(log_raw_low=steps, log_raw_total=-steps)
    assert energy.energy_as_printed(split).verdict == "inconclusive"
    assert energy.energy_as_printed(split.assign(stands_out=True)).verdict == "holds"


def test_the_null_of_the_best_layer_agrees_with_plain_permutations():
    own, rng = vectors(6), np.random.default_rng(1)
    orders = (rng.permutation(16) for _ in range(500))
    best = [max(subspace_alignment(z[order], TARGET) for z in own) for order in orders]
    mean, top = best_layer_null(own, TARGET)
    assert mean == pytest.approx(np.mean(best), abs=0.01)
    assert top == pytest.approx(np.quantile(best, 0.99), abs=0.04)
    assert best_layer_null(own[[0] * 6], TARGET) == best_layer_null(own[:1], TARGET)


def test_the_previous_word_is_not_the_comma(source_of):
    own, heard = np.random.default_rng(0).standard_normal((2, 16, 200))
    echo = own[STEPS] + 2 * heard[np.roll(STEPS, 1)]
    commas = np.column_stack([WORDS[STEPS], [","] * 400]).ravel()
    source = source_of(
        activations=np.stack([echo, 0 * echo + 99], 1).reshape(800, -1), words=commas
    )
    (record,), (plain,) = source.records(), source_of(activations=echo, words=commas[::2]).records()
    np.testing.assert_array_equal(record.own_means, plain.own_means)
    assert claims(source)["stored-graph"].verdict == "fails"


def test_walks_are_replicates_and_share_their_luck_only_if_they_share_a_placement(source_of):
    trials, own = trials_of(GRID, "clean", 4, 400), vectors(3, planted=1)
    states = np.stack([tokens(own, t.walks[0], t.placement) for t in trials], axis=1)
    placed = source_of(activations=states, words=[np.array(t.words)[t.walks[0]] for t in trials])
    alike = source_of(1, activations=states, words=[WORDS[t.walks[0]] for t in trials])
    assert [record.words for record in placed.records()] == [t.words for t in trials]
    assert placed.subject.layers.tolist() == [1] * 4 and not placed.subject.searched
    apart, together = map(geometry_evidence, (placed, alike))
    assert GEOMETRY.graph_geometry(apart).measured.points == tuple(placed.subject.scores)
    assert GEOMETRY.graph_geometry(apart).verdict == "holds"
    for null in ("null_99", "own_null_99"):
        assert together[null].mean() > apart[null].mean() + 0.1
    assert alike.null(alike.subject.scored_means(alike.records()))[1] == together["null_99"][0]


def test_the_verdict_on_word_means(source_of):
    def judged(means, layer=None):
        return claims(source_of(layer, means=means[..., ::-1, :], words=WORDS[::-1]))

    found = judged(vectors(40, planted=7))["graph-geometry"]
    assert found.verdict == "holds" and np.isnan(found.measured.low)
    assert "Layer 7 is the best of 40 on the data that judges it" in found.note
    lucky = lucky_vectors()
    best = int(np.argmax([subspace_alignment(z, TARGET) for z in lucky]))
    assert judged(lucky)["graph-geometry"].verdict == "fails"
    assert judged(lucky, best)["graph-geometry"].verdict == "inconclusive"


@pytest.mark.parametrize("walks", [1, 4])
def test_what_takes_tokens_is_not_applicable_to_means(source_of, tmp_path, walks):
    means = np.stack([vectors(3, planted=1, seed=seed) for seed in range(walks)], axis=1)
    source = source_of(means=means, words=[WORDS] * walks)
    tabulate({name: FINDINGS[name] for name in OF_ANY_STATES}, [source], {}, tmp_path)
    found = read_table(tmp_path / "claims.tsv").set_index("claim")
    assert found.loc["graph-geometry", ["verdict", "replicates"]].tolist() == ["holds", walks]
    assert found.loc["stored-graph", "verdict"] == "not applicable"
    assert "single tokens" in found.loc["stored-graph", "note"]
    tables = {name: read_table(tmp_path / "figures" / f"{name}.tsv") for name in OF_ANY_STATES}
    assert "word means" in tables["double_convergence"][NOT_DRAWN][0]
    assert "by context" not in set(tables["geometry"]["panel"])
    drawn(GEOMETRY, tables["geometry"]).draw_without_rendering()
    measures = source.measures().query("condition == 'clean'")
    assert pd.isna(measures[["context", "own_word_alignment"]]).all(axis=None)


def test_means_are_compared_by_layer_alone_and_against_the_best_layers_chance(source_of):
    own, comparison = vectors(5, planted=2), FINDINGS["comparison"]
    means = replace(source_of(means=own, words=WORDS), model="means")
    walked = source_of(2, activations=tokens(own), words=WORDS[STEPS])
    for sources in ([means, walked], [means, replace(means, model="again")]):
        table, _ = comparison.measure(sources, {})
        by_context = table[table["panel"] == "by context"]
        assert "means" not in set(by_context["subject"]) and (by_context["x"] > 0).all()
        null = table.query("condition == 'null' and score == 'Alignment'")["y"]
        np.testing.assert_allclose(null, best_layer_null(own, TARGET)[1], atol=1e-3)
        assert (
            "{means} & -- & 2 &"
            in comparison.further_tables(sources, {"columns": ["context", "layer", "alignment"]})[
                "comparison.tex"
            ]
        )
    drawn(comparison, table).draw_without_rendering()
