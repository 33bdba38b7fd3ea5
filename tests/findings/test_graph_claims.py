"""Each claim is judged on data for which it must hold, must fail, and cannot be decided."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from study_claims import claims_of, findings_of
from subjects import noise_like, source_of, synthetic_subject, trials_of, with_means
from tiny_models import tiny_model, tiny_tokenizer

from attention_spectra import load_graph, spectrum
from attention_spectra.core.imported import record_of_states
from attention_spectra.findings.graph._geometry import geometry_evidence
from attention_spectra.llm.trials import TrialRunner
from attention_spectra.metrics.subject import Subject
from attention_spectra.synthetic.controls import control_record

claims, FINDINGS = claims_of("graph"), findings_of("graph")

GRID = load_graph("grid-4x4")


@pytest.fixture(scope="module")
def subject():
    return synthetic_subject(layers=8, placements=6)


def judge(finding, claim, subject, **records):
    _, evidence = FINDINGS[finding].measure([source_of(subject, **records)], {})
    return FINDINGS[finding].CLAIMS[claim](evidence)


def geometry(claim, subject):
    return getattr(claims, claim.replace("-", "_"))(geometry_evidence(source_of(subject)))


def planted(subject, condition="clean", **fields):
    """Each field is a function of a record and a random generator."""
    rng = np.random.default_rng(0)
    records = [
        replace(record, **{name: make(record, rng) for name, make in fields.items()})
        for record in getattr(subject, condition)
    ]
    return replace(subject, **{condition: records})


def with_neighbour_share(subject, share, blind=0.2, even=0.1):
    """Heads with this share, where a blind head has `blind`, and one spread evenly has `even`."""
    return planted(
        subject,
        attention_share=lambda _, rng: rng.normal(share, 0.003, (3, 3, 3)),
        attention_blind=lambda *_: np.full((3, 3, 3), blind),
        attention_null=lambda *_: np.full((3, 3, 3), even),
    )


def test_graph_geometry(subject):
    def verdict(subject):
        return geometry("graph-geometry", subject).verdict

    few = replace(subject, clean=subject.clean[:3], control=subject.control[:3])
    assert verdict(subject) == "holds"
    assert verdict(with_means(subject, noise_like)) == "fails"
    assert verdict(few) == "inconclusive"
    for name in ("complete-6", "star-8"):
        assert verdict(synthetic_subject(name, length=200)) == "not applicable"


def test_an_echo_draws_the_graph_as_the_note_says_but_has_not_stored_it(subject):
    echo = replace(subject, clean=subject.control)
    drawn, stored = (geometry(claim, echo) for claim in ("graph-geometry", "stored-graph"))
    assert (drawn.verdict, stored.verdict) == ("holds", "fails")
    assert drawn.control == drawn.measured.estimate and "does about as well" in drawn.note
    assert geometry("stored-graph", subject).verdict == "holds"


def test_the_regressions_noise_does_not_pass_for_a_stored_graph(subject):
    def noisy_echo(record, rng):
        walk, embeddings = record.walks[0], rng.standard_normal((16, 400))
        states = (
            embeddings[walk] + embeddings[np.roll(walk, 1)] + rng.normal(0, 3, (len(walk), 400))
        )
        return record_of_states(record.words, walk, states[None], record.windows)

    rng = np.random.default_rng(0)
    echo = replace(subject, clean=[noisy_echo(record, rng) for record in subject.clean])
    rows = geometry_evidence(source_of(echo))
    assert rows["own_word_alignment"].mean() > rows["null_99"].mean()  # the plain null is fooled
    assert claims.stored_graph(rows).verdict != "holds"


def test_an_echo_of_many_words_does_not_pass_for_a_stored_graph(subject):
    def echo(record, rng):
        (walk,), (own, heard) = record.walks, rng.standard_normal((2, 16, 128))
        states = own[walk] + lfilter([0, 1], [1, -0.95], heard[walk], axis=0)
        return record_of_states(record.words, walk, states[None], record.windows)

    for seed in range(3):
        rng = np.random.default_rng(seed)
        read = replace(subject, clean=[echo(record, rng) for record in subject.clean])
        assert geometry("stored-graph", read).verdict != "holds"


def test_a_transformer_that_sees_only_the_previous_token_passes_no_claim_of_mechanism():
    sizes = {"num_key_value_heads": 4, "hidden_size": 64, "initializer_range": 0.05}
    model = tiny_model("mistral", sliding_window=2, **sizes)
    runner = TrialRunner(model, tiny_tokenizer(GRID.words))
    clean, shuffled = (
        [runner.run(GRID, t) for t in trials_of(GRID, c, 6, 400)] for c in ("clean", "shuffled")
    )
    echo = Subject(GRID, spectrum(GRID), clean, shuffled)
    theory = judge("block_theory", "theory-predicts-blocks", echo)
    budget = judge("block_budget", "attention-writes-graph", echo)
    assert theory.measured.low > 0.8 and theory.verdict == "fails"
    assert budget.measured.low > 1 and budget.verdict != "holds"


def test_records_without_own_word_states_say_how_to_get_them(subject):
    claim = geometry("stored-graph", planted(subject, own_means=lambda *_: None))
    assert claim.verdict == "not applicable" and "probe.adopt" in claim.note


@pytest.mark.parametrize(("missing", "verdict"), [(1, "holds"), (8, "inconclusive")])
def test_part_of_a_graph_gets_no_verdict_on_the_whole(subject, missing, verdict):
    seen = np.arange(16) >= missing
    part = planted(
        subject,
        counts=lambda r, _: r.counts * seen,
        word_means=lambda r, _: r.word_means * np.where(seen, 1, np.nan)[:, None],
    )
    for claim in (geometry("graph-geometry", part), judge("energy", "energy-split", part)):
        assert claim.verdict == verdict and f"misses {missing} of 16 nodes" in claim.note


def test_periphery_compressed(subject):
    def verdict(subject):
        return geometry("periphery-compressed", subject).verdict

    stretched = (np.array([divmod(node, 4) for node in range(16)]) - 1.5) ** 3
    outward = with_means(subject, lambda r, rng: stretched + noise_like(r, rng)[..., :2] / 100)
    assert verdict(subject) == "holds"
    assert verdict(outward) == "fails"
    assert verdict(synthetic_subject("ring-8", length=200)) == "not applicable"


def test_energy_split(subject):
    def verdict(subject):
        return judge("energy", "energy-split", subject).verdict

    late_first = with_means(subject, lambda record, _: record.word_means[::-1])
    assert verdict(subject) == "holds"
    assert verdict(replace(subject, shuffled=subject.clean)) == "fails"
    assert verdict(replace(subject, shuffled=[])) == "inconclusive"
    assert verdict(late_first) == "fails"
    one_layer = with_means(replace(subject, shuffled=[]), lambda record, _: record.word_means[:1])
    assert verdict(one_layer) == "not applicable"


@pytest.mark.parametrize(("offset", "verdict"), [(0, "holds"), (30, "fails")])
def test_a_growing_offset_fails_the_energy_as_printed(subject, offset, verdict):
    def centred_then_shifted(record, _):
        centred = record.word_means - np.nanmean(record.word_means, axis=2, keepdims=True)
        return centred + offset * np.arange(9)[:, None, None, None]

    shifted = with_means(subject, centred_then_shifted)
    assert judge("energy", "energy-as-printed", shifted).verdict == verdict
    assert judge("energy", "energy-split", shifted).verdict == "holds"


def test_the_depth_of_the_synthetic_model_cannot_fail_the_energy_as_printed(subject):
    def shrinking_from_layer_4(record, _):
        centred = record.word_means - np.nanmean(record.word_means, axis=2, keepdims=True)
        return centred + 30 * (np.arange(9) > 3)[:, None, None, None]

    synthetic = with_means(subject, shrinking_from_layer_4)
    claim = judge("energy", "energy-as-printed", synthetic)
    assert claim.verdict == "inconclusive" and "depth is our choice" in claim.note
    language_model = planted(synthetic, latents=lambda *_: None)
    assert judge("energy", "energy-as-printed", language_model).verdict == "fails"


@pytest.mark.parametrize(("kept", "verdict"), [(False, "holds"), (True, "fails")])
def test_semantics_suppressed(subject, kept, verdict):
    meanings = np.random.default_rng(0).standard_normal((9, 1, 16, 32))

    def meaningful(record, rng):
        order = [GRID.words.index(word) for word in record.words]
        return meanings[:, :, order] + noise_like(record, rng) / 100

    alone = replace(subject.clean[0], word_means=meanings, attention_share=np.zeros((8, 2, 3)))
    read = with_means(subject, meaningful if kept else noise_like)
    read = replace(read, shuffled=with_means(subject, meaningful).clean)
    assert judge("semantics", "semantics-suppressed", read, alone=[alone]).verdict == verdict
    sink = replace(alone, counts=0 * alone.counts)
    claim = judge("semantics", "semantics-suppressed", read, alone=[sink])
    assert "embeddings stand for" in claim.note and claim.measured.points


def test_denoising(subject):
    clean, noisy = (
        [control_record(GRID, t, 0) for t in trials_of(GRID, c)] for c in ("clean", "noisy")
    )

    def claim(noisy, clean):
        read = replace(subject, clean=clean, shuffled=clean)
        return judge("noise_robustness", "denoising", read, noisy=noisy, **{"control noisy": noisy})

    def lost(records):
        return [replace(record, predictions=record.walks) for record in records]

    assert claim(noisy, clean).verdict == "holds"
    assert claim(lost(noisy), clean).verdict == "fails"
    unlearnt = claim(lost(noisy), lost(clean))
    assert unlearnt.verdict == "not applicable" and "has learnt the graph" in unlearnt.note
    assert claim(clean, clean).verdict == "not applicable"


@pytest.mark.parametrize(
    ("share", "null", "verdicts"),
    [
        (0.8, 0.5, ["holds", "holds"]),
        (0.6, 0.5, ["fails", "holds"]),
        (0.8, 0.9, ["fails", "fails"]),
    ],
)
def test_attention_types(subject, share, null, verdicts):
    read = planted(
        subject,
        attention_share=lambda _, rng: rng.normal(share / 3, 0.01, (2, 3, 3)),
        attention_null=lambda *_: np.full((2, 3, 3), null / 3),
    )
    found = [judge("attention_types", c, read) for c in ("attention-types", "neighbour-share")]
    assert [claim.verdict for claim in found] == verdicts


def test_tokens_draw_together_in_the_papers_model_and_not_in_an_echo():
    subject = synthetic_subject(layers=1, length=6000)
    assert judge("token_scatter", "context-rate", subject).verdict == "holds"
    echo = replace(subject, clean=subject.control)
    claim = judge("token_scatter", "context-rate", echo)
    assert claim.verdict == "fails" and "the paper's own model has a slope of −" in claim.note


@pytest.mark.parametrize(("exponents", "verdict"), [((0, -0.5), "holds"), ((1, 0), "fails")])
def test_the_assumptions_on_attention(subject, exponents, verdict):
    positions = np.geomspace(160, 799, 12).astype(int)

    def power(exponent):
        return lambda _, rng: positions ** float(exponent) * rng.lognormal(0, 0.05, (2, 5, 12))

    fields = {"head_niceness": power(exponents[0]), "head_reflection": power(exponents[1])}
    fields["attention_share"] = lambda *_: np.zeros((2, 5, 3))
    read = planted(subject, query_positions=lambda *_: positions, **fields)
    read = replace(read, shuffled=read.clean)
    for claim in ("attention-nice", "attention-reflects"):
        assert judge("attention_assumptions", claim, read).verdict == verdict


@pytest.mark.parametrize(
    ("attention", "forward", "shuffled", "verdict"),
    [(0.5, 0, 0, "holds"), (0, 0.5, 0, "fails"), (0.5, 0, 0.5, "fails"), (0.2, 0.5, 0, "fails")],
)
def test_the_budget_credits_the_part_that_gains(subject, attention, forward, shuffled, verdict):
    def power(*gains):
        low = np.zeros(16)
        low[spectrum(GRID).low] = 1
        steps = np.cumsum([0, *gains, 0])[:, None] * low
        return lambda _, rng: np.exp(steps + rng.normal(0, 0.005, (3, 4, 16)))

    read = planted(subject, block_power=power(attention, forward), head_gain=lambda *_: np.eye(3))
    read = with_neighbour_share(read, 0.3)
    read = planted(read, "shuffled", block_power=power(shuffled, 0))
    claim = judge("block_budget", "attention-writes-graph", read)
    assert claim.verdict == verdict
    assert claim.measured.estimate == pytest.approx(3 * attention, abs=0.02)


@pytest.mark.parametrize(
    ("fits", "shuffled", "verdict"),
    [
        ((0.9, 0.5, 0.2, 0.1), (0.9, 0.6, 0.6, 0.6), "holds"),
        ((0.9, 0.5, 0.5, 0.1), (0.9, 0.6, 0.6, 0.6), "fails"),
        ((0.9, 0.5, 0.2, 0.5), (0.9, 0.6, 0.6, 0.6), "fails"),
        ((0.9, 0.5, 0.2, 0.1), (0.9, 0.6, 0.3, 0.3), "fails"),
        ((0.9, 0.03, -0.4, -0.5), (0.9, 0.6, 0.6, 0.6), "fails"),
        ((0.9, -0.1, -0.4, -0.5), (0.9, 0.6, 0.6, 0.6), "fails"),
    ],
)
def test_the_theory_must_beat_each_null(subject, fits, shuffled, verdict):
    read = subject
    for condition, own in (("clean", fits), ("shuffled", shuffled)):
        read = planted(
            read,
            condition,
            theory_fit=lambda _, rng, own=own: rng.normal(own, 0.003, (3, 4)),
            attention_share=lambda _, rng: rng.normal(0.3, 0.01, (3, 2, 3)),
            attention_null=lambda *_: np.full((3, 2, 3), 0.2),
            map_fit=lambda *_: np.ones((3, 2)),
            block_power=lambda *_: np.ones((3, 4, 16)),
        )
    assert judge("block_theory", "theory-predicts-blocks", read).verdict == verdict


def test_a_head_must_beat_the_blind_head_that_keeps_its_distances(subject):
    at_a_fixed_distance = with_neighbour_share(subject, 0.2)
    assert judge("attention_types", "neighbour-share", at_a_fixed_distance).verdict == "fails"
    of_release_0_2 = planted(at_a_fixed_distance, attention_blind=lambda *_: None)
    claim = judge("attention_types", "neighbour-share", of_release_0_2)
    assert claim.verdict == "holds" and "probe.adopt" in claim.note
