"""The synthetic model's claims, on runs for which they must hold and runs for which they cannot."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from study_claims import claims_of, findings_of
from subjects import MODEL

from attention_spectra import load_graph, spectrum
from attention_spectra.findings.graph import component_convergence, general_convergence
from attention_spectra.findings.graph.context_convergence import context_evidence
from attention_spectra.findings.graph.layer_convergence import layer_evidence
from attention_spectra.findings.rates import slopes
from attention_spectra.synthetic.components import COMPONENTS
from attention_spectra.synthetic.fixed_word import SEQUENCES
from attention_spectra.synthetic.study import (
    component_traces,
    control_traces,
    fixed_word_traces,
    long_runs,
    measured_constants,
)
from attention_spectra.synthetic.traces import (
    Trace,
    load_traces,
    sampled_positions,
    save_traces,
    trace_of,
)

claims = claims_of("graph")
context_rate = findings_of("graph")["context_convergence"].CLAIMS["context-rate"]

GRID = load_graph("grid-4x4")
CHECKERBOARD = [0.0, 0.9, 0.05, 0.05]  # without type A, the roughest mode has the largest gain


def runs(control, graph=GRID, walks=4, **changes):
    settings = MODEL | changes
    records = [list(long_runs(graph, settings, walk))[-1] for walk in range(walks)]
    return records, [control_traces(graph, r, settings, i)[control] for i, r in enumerate(records)]


def by_name(make, graph=GRID, walks=4, **changes):
    replicates = [make(graph, MODEL | changes, walk) for walk in range(walks)]
    return {name: [own[name] for own in replicates] for name in replicates[0]}


def verdicts(cases):
    return {name: claim.verdict for name, claim in cases.items()}


def test_a_planted_slope_is_recovered_and_the_opening_is_left_out():
    positions = sampled_positions(16, 100_000)
    distances = (positions + 1.0) ** np.array([[-0.5], [-0.2]]) + (positions < 150)
    traces = [Trace(16, np.array([1, 8]), positions, distances)]
    assert slopes(traces, 1) == pytest.approx([-0.5], abs=0.002)
    assert slopes(traces, 8) == pytest.approx([-0.2], abs=0.002)


def test_context_rate():
    def judge(traces):
        return context_rate(context_evidence(traces, controls[: len(traces)]))

    records, controls = runs("two tokens", walks=8, long_lengths=[200, 60_000], deep_layers=2)
    traces = [trace_of(record) for record in records]
    assert judge(traces)[""].verdict == "holds"
    assert judge(traces)[""].control == pytest.approx(0, abs=0.02)
    assert verdicts(judge(controls)) == {"": "fails", "layer 2": "inconclusive"}
    wrong_limit = [trace_of(replace(r, latents=r.latents + 0.1)) for r in records]
    assert judge(wrong_limit)[""].verdict == "fails"
    assert judge(traces[:3])[""].verdict == "inconclusive"


def test_each_layer_is_judged_on_its_own_distances():
    records, controls = runs("two tokens")
    cases = context_rate(context_evidence(list(map(trace_of, records)), controls))
    assert list(cases) == ["", "layer 2", "layer 4", "layer 16"]
    assert cases["layer 16"].verdict == "inconclusive" and "cannot" in cases["layer 16"].note
    assert cases[""].measured.high < cases["layer 16"].measured.low


def test_tokens_that_start_at_their_latent_have_no_rate():
    records, controls = runs("two tokens", weights=[1, 0, 0, 0], deep_layers=2)
    cases = context_rate(context_evidence(list(map(trace_of, records)), controls))
    assert set(verdicts(cases).values()) == {"not applicable"}


def layer_rate(graph=GRID, **settings):
    records, controls = runs("no neighbours", graph, **settings)
    constants = pd.concat(
        measured_constants(graph, record, MODEL | settings).assign(walk=walk)
        for walk, record in enumerate(records)
    )
    return claims.layer_rate(layer_evidence(records, controls, spectrum(graph), constants))


def test_layer_rate():
    usual = layer_rate()
    assert usual.verdict == "holds"
    assert usual.control == pytest.approx(1, abs=0.01)
    rough = layer_rate(weights=CHECKERBOARD, long_lengths=[200, 40_000], deep_layers=8)
    assert rough.verdict == "fails"
    assert layer_rate(weights=[0.9, 0, 0.05, 0.05]).verdict == "fails"
    assert layer_rate(load_graph("complete-5")).verdict == "not applicable"
    steps = {"step": [0.95, 0.96, 0.94, 0.95], "bound": 0.84}
    too_slow = pd.DataFrame({"high_modes": 13, "control": 1} | steps)
    assert claims.layer_rate(too_slow).verdict == "fails"


def test_general_convergence():
    def judge(traces):
        evidence = general_convergence.general_findings(traces)[1]
        return verdicts(claims.general_convergence(evidence))

    traces = by_name(fixed_word_traces, walks=8, long_lengths=[60_000], deep_layers=2)
    assert judge(traces) == dict.fromkeys(SEQUENCES, "holds")
    controls = {name: traces[f"{name}, control"] for name in SEQUENCES}
    assert judge(traces | controls) == dict.fromkeys(SEQUENCES, "fails")


@pytest.fixture(scope="module")
def components():
    return by_name(component_traces, long_lengths=[8000], deep_layers=4)


def judge_components(traces, graph=GRID):
    evidence = component_convergence.component_evidence(traces, spectrum(graph))
    return claims.components_converge(evidence)


@pytest.mark.parametrize("name", COMPONENTS)
def test_a_component_needs_both_limits(components, name):
    def verdict(change):
        return judge_components(components | {name: list(map(change, components[name]))})[name]

    def at_rate(trace, slope=-0.5, **changes):
        return replace(trace, distances=(trace.positions[None] + 1.0) ** slope, **changes)

    assert verdict(at_rate).verdict == "holds"
    assert verdict(lambda trace: at_rate(trace, -0.3)).verdict == "fails"
    assert verdict(lambda t: at_rate(t, last_states=t.last_states[::-1])).verdict == "fails"
    assert verdict(lambda trace: at_rate(trace, bounds=trace.bounds / 2)).verdict == "fails"
    real = verdict(lambda trace: trace)
    assert real.measured.estimate == pytest.approx(-0.5, abs=0.15)
    assert real.control == pytest.approx(0, abs=0.03)


def test_every_component_changes_the_model(components):
    assert len({components[name][0].last_states.tobytes() for name in COMPONENTS}) == 6


def test_the_gap_with_a_residual_is_the_predicted_one(components):
    gap = judge_components(components)["spectral gap"]
    assert gap.verdict == "holds"
    low, high = 0.5 + 0.4 * 0.7237, 0.5 + 0.4 * 0.4071
    assert gap.measured.estimate == pytest.approx(1 - (high + 1) / (low + 1), rel=0.05)
    assert gap.control == pytest.approx(1 - high / low, rel=0.05)
    no_residual = components | {"residual": components["identity"]}
    assert judge_components(no_residual)["spectral gap"].verdict == "fails"
    # A second residual narrows the gap as well, but by too much.
    twice = [replace(t, last_states=t.last_states.copy()) for t in components["residual"]]
    for trace in twice:
        trace.last_states[2] += trace.last_states[1]
    assert judge_components(components | {"residual": twice})["spectral gap"].verdict == "fails"


@pytest.mark.parametrize(("name", "gap"), [("complete-3", "not applicable"), ("star-5", "holds")])
def test_tiny_graphs_are_stored_judged_and_drawn(tmp_path, name, gap):
    graph, settings = load_graph(name), MODEL | {"deep_layers": 2}
    for walk in range(4):
        for make in (component_traces, fixed_word_traces):
            save_traces(tmp_path, make(graph, settings, walk), walk)
    assert len(load_traces([tmp_path], "four heads")) == 4
    source = SimpleNamespace(graph=graph, record_folders=[tmp_path])
    table, evidence = component_convergence.measure([source], {})
    assert claims.components_converge(evidence)["spectral gap"].verdict == gap
    component_convergence.draw(table).draw_without_rendering()
    general_convergence.draw(general_convergence.measure([source], {})[0]).draw_without_rendering()
