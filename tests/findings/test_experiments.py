"""Each experiment's measure, on a producer for which the answer is known."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from study_claims import claims_of
from subjects import WALK, intervened_trials, trials_by, trials_of

from attention_spectra import load_graph, simulate, spectrum
from attention_spectra.core.arrays import save
from attention_spectra.findings.extended import (
    bridge,
    emergence,
    filter_response,
    head_ablation,
    model_scaling,
    noise_sweep,
    off_walk,
    rival_operators,
    semantic_prior,
    transition_scaling,
)
from attention_spectra.findings.extended.rival_operators import OPERATORS
from attention_spectra.findings.sources import Source
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.trials import study_trials
from attention_spectra.graphs.vocabulary import Vocabulary
from attention_spectra.metrics import transitions
from attention_spectra.synthetic.controls import control_record

claims = claims_of("extended")

GRID = load_graph("grid-4x4")


def source_of(folder, graph, design, produce, **settings):
    walks, records = folder / "walks", folder / "records"
    walks.mkdir()
    records.mkdir()
    for placement in range(4):
        if design is study_design:
            trials = design(graph, Vocabulary(graph.words, 1000), placement, settings)
        else:
            trials = trials_by(design, graph, placement, **settings)
        for trial in trials:
            save(walks / trial.file_name, trial)
            save(records / trial.file_name, produce(graph, trial))
    return Source("model", 1, "graph", graph, [walks], [records], 0)


def knows_the_graph(graph, trial):
    told = 1 - np.eye(len(graph.words)) if trial.condition == "shuffled" else graph.adjacency
    return simulate(
        Graph(trial.words, told),
        trial.walks,
        layers=3,
        seed=trial.placement,
        windows=trial.windows,
        sample_layers=range(4),
        sample_positions=trial.sample_positions,
    )


def copies_the_previous_token(graph, trial):
    return control_record(graph, trial, trial.placement)


def test_the_memorisation_baselines_match_monte_carlo():
    lengths = np.array([1, 5, 30, 90])
    seen = np.random.default_rng(0).binomial(lengths, 1 / 25, (40_000, 4))
    np.testing.assert_allclose(
        emergence.seen_once(25, lengths), (seen >= 1).mean(axis=0), atol=0.01
    )
    np.testing.assert_allclose(
        emergence.seen_twice(25, lengths), (seen >= 2).mean(axis=0), atol=0.01
    )


def test_pairs_are_scored_on_their_first_word():
    record = simulate(GRID, range(16), windows=[(0, 5), (3, 8)])
    record = replace(record, neighbour_probability=np.tile([1.0, 0], 8)[None])
    assert emergence.rule_accuracy(record, pairs=True) == [1, 1]
    assert emergence.rule_accuracy(record, pairs=False) == [0.6, 0.4]


@pytest.mark.parametrize(("bend", "wrong"), [(0.1, "fails"), (0, "holds")])
def test_noise_in_single_walks_never_reverses_the_verdict_on_a_transition(bend, wrong):
    """The first bins hold one position each, so their noise dwarfs what a line misses."""
    x, rng = np.linspace(1, 6, 15), np.random.default_rng(0)
    truth, noise = 0.1 * x + bend * np.maximum(x - 3.5, 0), np.linspace(0.16, 0.02, 15)
    verdicts = []
    for _ in range(8):
        fits = transitions.replicate_fits(np.exp(x), rng.normal(truth, noise, (16, 15)))
        verdicts.append(transitions.has_transition(fits.assign(control=np.nan)).verdict)
    assert wrong not in verdicts and set(verdicts) != {"inconclusive"}


def test_levelling_off_does_not_hide_a_transition():
    x = np.linspace(0, 7, 18)
    slow_fast_level = np.interp(x, [0, 2.5, 5, 7], [0.1, 0.15, 0.95, 0.96])
    accuracy = slow_fast_level + np.random.default_rng(0).normal(0, 0.01, (8, 18))
    end = transitions.bins_until_saturation(accuracy)
    _, knot, bend = transitions.two_pieces(x[:end], accuracy.mean(axis=0)[:end])
    assert knot == pytest.approx(2.5, abs=0.3) and bend > 0.2


def test_two_pieces_find_a_real_break_and_gain_nothing_on_a_line():
    x, noise = np.linspace(1, 7, 18), np.random.default_rng(0).normal(0, 0.01, (200, 18))
    bent = 0.01 * x + 0.2 * np.maximum(x - 4, 0)
    _, knot, bend = transitions.two_pieces(x, bent + noise[0])
    assert (knot, bend) == pytest.approx((4, 0.2), rel=0.1)
    assert transitions.held_out_gain(x, bent + noise[0], bent + noise[1]) > 0.9
    gains = [transitions.held_out_gain(x, x + a, x + b) for a, b in noise.reshape(100, 2, 18)]
    assert np.mean(gains) < 0


@pytest.mark.parametrize(("usual", "new", "verdict"), [(3, 2, "holds"), (2, 3, "fails")])
def test_the_stronger_order_takes_the_first_components(tmp_path, usual, new, verdict):
    ring = load_graph("ring-7")

    def two_circles(graph, trial):
        places = np.array([ring.words.index(word) for word in trial.words])
        circles = [usual * semantic_prior.circle(places), new * semantic_prior.circle(np.arange(7))]
        noise = np.random.default_rng(trial.placement).normal(0, 0.02, (2, 1, 7, 4))
        return replace(control_record(graph, trial, 0), word_means=np.hstack(circles) + noise)

    source = source_of(tmp_path, ring, semantic_prior.design, two_circles)
    _, evidence = semantic_prior.measure([source], {"words": list(ring.words)})
    assert claims.semantic_prior(evidence).verdict == verdict


@pytest.mark.parametrize("name", OPERATORS)
def test_each_operator_fits_its_own_filter_best(name):
    graph = load_graph("random-10-2")
    rivals, embeddings = (
        rival_operators.operators(graph),
        np.random.default_rng(0).normal(size=(10, 64)),
    )
    means = np.linalg.matrix_power(0.53 * np.eye(10) + 0.47 * rivals[name], 7) @ embeddings
    misfits = {rival: rival_operators.misfit(means, embeddings, p) for rival, p in rivals.items()}
    assert min(misfits, key=misfits.get) == name


def test_a_previous_token_model_does_not_follow_m(tmp_path):
    source = source_of(
        tmp_path,
        load_graph("random-10-2"),
        rival_operators.design,
        copies_the_previous_token,
        walks=4,
    )
    _, evidence = rival_operators.measure([source], {})
    assert claims.operator_identified(evidence)["graph"].verdict == "holds"
    assert claims.rival_operators(evidence)["graph"].verdict == "fails"


@pytest.mark.parametrize(
    ("produce", "stored"), [(knows_the_graph, True), (copies_the_previous_token, False)]
)
def test_only_a_stored_graph_shows_off_the_walk(tmp_path, produce, stored):
    _, evidence = off_walk.measure([source_of(tmp_path, GRID, off_walk.design, produce)], {})
    assert (claims.off_walk(evidence).verdict == "holds") == stored
    assert (evidence["alignment"].mean() > 0.8) == stored


def test_gains_are_read_from_the_blocks_states():
    modes, record = spectrum(GRID), simulate(GRID, range(16))
    factors = np.array([1, 1.5 + 0.4 * modes.eigenvalues[:, None], 7, 3], dtype=object)
    power = np.stack([np.ones(16) * np.ravel(factor) ** 2 for factor in factors])[None]
    records = [replace(record, block_power=power)]
    expected = np.log(1.5 + 0.4 * filter_response.frequencies(modes))
    found = filter_response.log_gains(records, modes, "after attention")
    np.testing.assert_allclose(found[0, 0], expected - expected.mean())
    assert np.abs(filter_response.log_gains(records, modes, "after the block")).max() < 1e-9


def test_the_head_finds_the_graph_in_the_synthetic_models_tokens(tmp_path):
    head = {"head": {"length": 50, "steps": 150, "batch": 8}}
    _, evidence = bridge.measure(
        [source_of(tmp_path, GRID, off_walk.design, knows_the_graph)], head
    )
    assert 0 < (evidence["attention head"] - evidence["SVD"]).abs().max() < 0.1
    assert claims.bridge(evidence).verdict == "holds"


def test_one_outlying_word_does_not_decide_closeness():
    ring, rng = load_graph("ring-7"), np.random.default_rng(0)
    circle, outlier = semantic_prior.circle(np.arange(7)), np.eye(7)[:, :1] * 1000
    assert semantic_prior.closeness(circle, ring) == 1
    assert semantic_prior.closeness(np.hstack([circle, outlier]), ring) > 0.8
    unrelated = (np.hstack([rng.normal(size=(7, 5)), outlier]) for _ in range(200))
    assert np.mean([semantic_prior.closeness(z, ring) for z in unrelated]) == pytest.approx(
        0.5, abs=0.02
    )


@pytest.mark.parametrize("bent", [True, False])
def test_breaks_are_compared_only_where_there_are_transitions(tmp_path, bent):
    def learner(graph, trial):
        x = np.log(np.arange(1000) + 1.0)
        accuracy = 0.01 * x + bent * 0.2 * np.maximum(x - np.log(5 * len(graph.words)), 0)
        noise = np.random.default_rng(trial.placement).normal(0, 0.005, 1000)
        return replace(
            control_record(graph, trial, 0), neighbour_probability=(accuracy + noise)[None]
        )

    sources = []
    for name in ("grid-3x3", "grid-5x5"):
        (folder := tmp_path / name).mkdir()
        source = source_of(folder, load_graph(name), rival_operators.design, learner, walks=1)
        sources.append(replace(source, graph_name=name))
    table, evidence = transition_scaling.measure(sources, {})
    claim = claims.transition_scaling(evidence)
    assert claim.verdict == ("holds" if bent else "not applicable")
    assert table["panel"].eq("break").any() == bent
    assert not bent or claim.measured.estimate == pytest.approx(1, abs=0.15)


def interventions_of(**settings):
    record = control_record(GRID, trials_of(GRID, "clean", 1, 50)[0], 0)
    shares = np.zeros((3, 2, 3, 3))
    shares[0, 0, 1, 1], shares[1:, 1, 2, 1], shares[1:, 0, 0, 1] = 1, 0.2, 0.1
    intact = [replace(record, attention_share=share) for share in shares]
    trials = intervened_trials(head_ablation.design, GRID, intact, 1, **settings)
    return {trial.condition: trial.intervention for trial in trials}


def test_heads_are_ranked_without_the_placements_own_walk():
    ablated = interventions_of(ablated_heads=[1, 2], ablated_shares=[], ablation="zero")
    assert ablated["neighbour-2"].heads == [(1, 2), (0, 0)]
    assert len(set(ablated["random-2"].heads)) == 2
    assert (ablated["induction-2"].score, ablated["induction-2"].count) == ("induction", 2)


def test_a_share_of_heads_goes_to_its_means_beside_others_of_the_same_blocks():
    ablated = interventions_of(ablated_heads=[], ablated_shares=[1 / 3], ablation="mean")
    assert len(ablated) == 6 and all(ablation.to_mean for ablation in ablated.values())
    top, like = (ablated[f"{kind}-2"].heads for kind in ("neighbour", "like_neighbour"))
    assert [block for block, _ in like] == [1, 0] and not {*top} & {*like}


def planted(graph, trial, geometry, accuracy):
    """Words at the graph's modes or at random, and a set probability on neighbours."""
    noise = np.random.default_rng(trial.placement).normal(size=(2, len(trial.windows), 16, 2))
    means = noise / 1000 + spectrum(graph).coordinates if geometry else noise
    probability = np.full(trial.walks.shape, accuracy + trial.placement / 100)
    record = control_record(graph, trial, 0)
    return replace(record, word_means=means, neighbour_probability=probability)


def drawn(table, panel, series):
    return table.query("panel == @panel and series == @series")["y"].tolist()


def study_design(graph, vocabulary, placement, _settings):
    return study_trials(graph, vocabulary, placement, WALK)


def test_ablation_blames_the_heads_whose_loss_does_the_harm(tmp_path):
    source = source_of(tmp_path, GRID, study_design, lambda g, t: planted(g, t, True, 0.8))
    accuracy = {"induction": 0.1, "previous_token": 0.7, "neighbour": 0.3, "random": 0.6}
    for trial, kind, count in product(source.trials(), accuracy, (2, 8)):
        own = (True, 0.75) if count == 2 else (kind != "induction", accuracy[kind])
        file = source.record_folders[0] / f"{kind}-{count}.{trial.placement}.npz"
        save(file, planted(GRID, trial, *own))
    table, evidence = head_ablation.measure([source], {})
    assert drawn(table, "accuracy", "induction heads") == pytest.approx([0.815, 0.765, 0.115])
    assert drawn(table, "alignment", "random heads") == pytest.approx([1, 1, 1], abs=0.01)
    verdicts = [case.verdict for case in claims.ablation_accuracy(evidence).values()]
    assert verdicts == ["holds", "fails", "holds"]
    verdicts = [case.verdict for case in claims.ablation_geometry(evidence).values()]
    assert verdicts == ["holds", "fails", "fails"]


def test_the_noise_sweep_finds_the_level_at_which_the_geometry_goes(tmp_path):
    def until_a_tenth(graph, trial):
        noise = float(trial.condition.removeprefix("noise-"))
        return planted(graph, trial, noise <= 0.1, 0.9 - noise)

    levels = [0.0, 0.1, 0.5]
    source = source_of(tmp_path, GRID, noise_sweep.design, until_a_tenth, levels=levels)
    table, evidence = noise_sweep.measure([source], {"levels": levels})
    assert drawn(table, "accuracy", "model") == pytest.approx([0.915, 0.815, 0.415])
    assert drawn(table, "alignment", "model") == pytest.approx([1, 1, 2 / 15], abs=0.1)
    # A counter's accuracy is the share of steps that follow an edge, jumps included.
    expected = [1 - noise + noise * 3 / 16 for noise in levels]
    assert drawn(table, "accuracy", "bigram counter") == pytest.approx(expected, abs=0.03)
    judged = {case: claim.verdict for case, claim in claims.noise_tolerance(evidence).items()}
    assert [case for case in judged if judged[case] == "holds"] == ["ε = 0", "ε = 0.1"]


def test_model_scaling_gives_the_change_per_doubling(tmp_path):
    def model(parameters, geometry, accuracy, errs):
        def produce(graph, trial):
            on_an_edge = graph.adjacency.argmax(axis=1)[trial.walks]
            predictions = trial.walks if errs else on_an_edge
            return replace(planted(graph, trial, geometry, accuracy), predictions=predictions)

        (folder := tmp_path / str(parameters)).mkdir()
        source = source_of(folder, GRID, study_design, produce)
        return replace(source, model=f"m{parameters}", parameters=parameters)

    sources = [model(400, True, 0.2, errs=False), model(100, False, 0.6, errs=True)]
    table, evidence = model_scaling.measure(sources, {})
    assert drawn(table, "accuracy", "m400") == pytest.approx([0.215])
    cases = claims.model_scaling(evidence)
    assert cases["accuracy"].measured.estimate == pytest.approx(-0.4 / 2)
    assert cases["alignment"].measured.estimate == pytest.approx((1 - 2 / 15) / 2, abs=0.05)
    assert cases["excess errors"].measured.estimate == pytest.approx(-(1000 - 16) // 2 / 2)
