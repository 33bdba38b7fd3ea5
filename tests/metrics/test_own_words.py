"""Own-word states get a score only in a window that determines them."""

from dataclasses import replace

import numpy as np
import pytest
from study_claims import findings_of
from subjects import source_of, synthetic_subject

from attention_spectra import alignment, load_graph, random_walk, spectrum
from attention_spectra.core.pooling import Sums, windows_of
from attention_spectra.core.trial import Trial
from attention_spectra.core.tsv import read_table
from attention_spectra.findings.form import tabulate
from attention_spectra.graphs.trials import NO_SAMPLE
from attention_spectra.metrics.frames import explorer_table
from attention_spectra.metrics.measures import measures_table
from attention_spectra.metrics.outcomes import outcomes
from attention_spectra.metrics.own_words import lost_share, pooled_tokens
from attention_spectra.metrics.subject import Subject
from attention_spectra.synthetic.controls import control_record

RING = load_graph("ring-10")
WINDOWS = np.array([[0, 17], [300, 317], [300, 500]])


def record_of(graph, embeddings, seed, windows=WINDOWS):
    """A token's state is its word's embedding and a little noise."""
    walks = random_walk(graph, 500, seed)[None]
    noise = np.random.default_rng(seed).normal(scale=0.01, size=(500, embeddings.shape[1]))
    sums = Sums(windows_of(walks, windows, len(graph.words)), 1, embeddings.shape[1], float)
    sums.add([embeddings[walks[0]] + noise])
    trial = Trial("clean", 0, graph.words, walks, windows, NO_SAMPLE)
    return replace(control_record(graph, trial, seed), **sums.pooled())


def own_word_alignments(records):
    """(placement, window), as `measures.tsv` has them."""
    table = measures_table("s", "g", RING, spectrum(RING).coordinates, {"clean": records})
    return table["own_word_alignment"].to_numpy().reshape(len(records), -1)


def untrained(seed, windows=WINDOWS):
    return record_of(RING, np.random.default_rng(seed).normal(size=(10, 32)), seed, windows)


def test_random_embeddings_get_no_score_from_a_short_window():
    records = [untrained(seed) for seed in range(8)]
    unguarded = [alignment(record.own_means[0, 0], RING) for record in records]
    assert np.nanmean(unguarded) > 0.6
    scores = own_word_alignments(records)
    assert np.isnan(scores[:, 0]).all()
    assert np.isnan(scores[:, 1]).mean() > 0.7
    assert scores[:, 2].mean() < 0.35


def test_a_planted_graph_keeps_its_score_in_a_window_that_determines_it():
    records = [record_of(RING, spectrum(RING).coordinates, seed) for seed in range(8)]
    assert own_word_alignments(records)[:, 2].min() > 0.99


@pytest.mark.parametrize("name", ["ring-10", "grid-4x4", "kautz-12"])
@pytest.mark.parametrize("window", range(3))
def test_the_lost_share_is_what_least_squares_fails_to_recover(name, window):
    graph = load_graph(name)
    target, words = spectrum(graph).coordinates, len(graph.words)
    record = replace(record_of(graph, target, 1), skipped=np.array([0, 11]))
    tokens = pooled_tokens(record, window)
    current, previous = np.eye(words)[tokens.current[0]], np.eye(words + 1)[tokens.previous[0]]
    residual = current - previous @ np.linalg.lstsq(previous, current)[0]
    centred = target - target.mean(axis=0)
    recovered = np.linalg.pinv(residual.round(12), 1e-9) @ residual @ centred
    expected = ((centred - recovered) ** 2).sum() / (centred**2).sum()
    assert lost_share(record, window, target) == pytest.approx(expected, abs=1e-9)


def test_the_explorer_and_interventions_give_no_number_either():
    records = [untrained(0, WINDOWS[:1])]
    subject = Subject(RING, spectrum(RING), records)
    frames, outcome = explorer_table(subject), outcomes(subject, records)
    assert frames[["own_x", "own_alignment", "own_chance"]].isna().all(axis=None)
    assert outcome["own_word_alignment"].isna().all()
    assert frames["alignment"].notna().all() and outcome["alignment"].notna().all()


@pytest.mark.parametrize("name", ["geometry_checks", "comparison", "checkpoints"])
def test_figures_and_claims_cope_with_a_last_window_that_is_too_short(tmp_path, name):
    subject = synthetic_subject("ring-10", length=400, layers=2)
    records = [untrained(seed, WINDOWS[:1]) for seed in range(4)]
    source = source_of(replace(subject, clean=records, shuffled=records, control=records))
    finding, sources = (
        findings_of("graph")[name],
        [source] * (1 if name == "geometry_checks" else 2),
    )
    tabulate({name: finding}, sources, {"steps": [("run", 1), ("run", 2)]}, tmp_path)
    table = read_table(tmp_path / "figures" / f"{name}.tsv")
    finding.draw(table).draw_without_rendering()
    labels = table.filter(["panel", "series", "score"]).fillna("").astype(str).agg(" ".join, axis=1)
    is_own_word = labels.str.contains("own.word", case=False)
    assert is_own_word.any() and table.loc[is_own_word, "y"].isna().all()
    if name == "geometry_checks":
        claim = read_table(tmp_path / "claims.tsv").set_index("claim").loc["stored-graph"]
        assert claim["verdict"] == "inconclusive" and np.isnan(claim["measured"])
        assert "In 4 of 4 replicates" in claim["note"] and "nan" not in claim["note"]
