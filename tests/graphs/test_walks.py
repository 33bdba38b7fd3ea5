import numpy as np
import pytest
from subjects import trials_by, trials_of

from attention_spectra import InputError, load_graph, random_walk, spectrum
from attention_spectra.core.imported import record_of_states
from attention_spectra.findings.extended import emergence, noise_sweep, off_walk, semantic_prior
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.trials import as_text
from attention_spectra.graphs.vocabulary import fitting_length, plain_words
from attention_spectra.readers.activations import read_states

GRID = load_graph("grid-4x4")
WEIGHTED = Graph("abcd", [[0, 1, 3, 0], [1, 0, 0.5, 2], [3, 0.5, 0, 0], [0, 2, 0, 0]])


@pytest.mark.parametrize("noise", [0, 0.3])
def test_steps_follow_the_edge_weights(noise):
    walk = random_walk(WEIGHTED, 100_000, 0, noise)[4:]
    counts = np.zeros((4, 4))
    np.add.at(counts, (walk[:-1], walk[1:]), 1)
    law = (1 - noise) * WEIGHTED.adjacency / WEIGHTED.degrees[:, None] + noise / 4
    np.testing.assert_allclose(counts / counts.sum(axis=1, keepdims=True), law, atol=0.01)
    assert (counts[law == 0] == 0).all()


def test_the_list_is_followed_by_a_draw_from_the_stationary_law():
    walks = np.array([random_walk(WEIGHTED, 5, seed) for seed in range(3000)])
    assert (walks[:, :4] == np.arange(4)).all()
    np.testing.assert_allclose(np.bincount(walks[:, 4]) / 3000, spectrum(WEIGHTED).pi, atol=0.03)


def test_a_longer_walk_continues_a_shorter_one():
    np.testing.assert_array_equal(random_walk(GRID, 70_000, 3)[:500], random_walk(GRID, 500, 3))


@pytest.mark.parametrize(
    ("arguments", "named"),
    [((15, 0), "length"), ((10**8, 0), "length"), ((99, -1), "seed"), ((99, 0, 1.5), "noise")],
)
def test_impossible_walks_are_refused(arguments, named):
    with pytest.raises(InputError, match=named):
        random_walk(GRID, *arguments)


def test_a_shuffled_walk_keeps_the_counts_and_loses_the_edges():
    clean, mixed = (trials_of(GRID, name, 1)[0].walks[0] for name in ("clean", "shuffled"))
    assert sorted(clean) == sorted(mixed)
    assert GRID.adjacency[clean[16:-1], clean[17:]].all()
    assert GRID.adjacency[mixed[16:-1], mixed[17:]].mean() < 0.3


def test_more_placements_leave_the_first_ones_alone():
    few, many = trials_of(GRID, "clean", 2), trials_of(GRID, "clean", 4)
    assert [as_text(trial) for trial in few] == [as_text(trial) for trial in many[:2]]
    assert many[0].words == GRID.words
    assert len({trial.words for trial in many}) == 4


def test_only_the_default_length_shrinks_to_fit(caplog):
    assert fitting_length("auto", load_graph("complete-16"), 8191) == 2560
    assert fitting_length("auto", load_graph("complete-400"), 8191) == 4001
    assert fitting_length("auto", load_graph("complete-16"), 1023, "gpt2") == 1023
    assert "gpt2 reads at most 1023" in caplog.text
    with pytest.raises(InputError, match=r"walk\.length.*at most 1023"):
        fitting_length(2000, load_graph("complete-16"), 1023)
    with pytest.raises(InputError, match="smaller graph"):
        fitting_length("auto", load_graph("complete-600"), 1023)


def test_too_few_different_words_are_refused():
    with pytest.raises(InputError, match=r"walk\.words"):
        plain_words(WEIGHTED, ["a", "b", "b", "c"])


def test_an_exported_walk_is_read_back_with_its_placement(tmp_path):
    trial = trials_of(GRID, "clean", 3)[2]
    words = as_text(trial).split()
    np.savez(tmp_path / "s.npz", activations=np.ones((len(words), 2)), words=words)
    ((placed, walk, _),) = read_states(tmp_path / "s.npz", GRID).replicates
    assert placed == trial.words
    np.testing.assert_array_equal(walk, trial.walks[0])


def test_imported_states_are_averaged_by_word():
    walk, states = np.array([0, 1, 0, 2, 0]), np.arange(20.0).reshape(2, 5, 2)
    record = record_of_states(tuple("abcd"), walk, states, np.array([[1, 5]]))
    np.testing.assert_allclose(record.word_means[1, 0, 0], states[1, [2, 4]].mean(axis=0))
    assert np.isnan(record.word_means[:, 0, 3]).all()


def test_pooled_walks_start_at_each_word_and_pairs_are_independent_edges():
    ring = load_graph("ring-10")
    (trial,) = trials_by(emergence.design, ring, length=400, walks="all", window=50, pairs=True)
    assert sorted(trial.walks[:, 0]) == list(range(10))
    linked = ring.adjacency[trial.walks[:, :-1], trial.walks[:, 1:]]
    assert linked[:, ::2].all()
    assert linked[:, 1::2].mean() == pytest.approx(0.2, abs=0.04)


def test_appended_words_cover_the_graph_evenly():
    clean, mixed = trials_by(off_walk.design, GRID, length=400)
    start, stop = clean.windows[-1]
    assert (np.bincount(clean.walks[0, start:stop]) == 4).all()
    np.testing.assert_array_equal(clean.walks[0, start:], mixed.walks[0, start:])


@pytest.mark.parametrize("placement", range(4))
def test_no_day_is_next_to_its_usual_neighbour(placement):
    ring = load_graph("ring-7")
    places = np.array(
        [ring.words.index(w) for w in trials_by(semantic_prior.design, ring, placement)[0].words]
    )
    assert sorted(places) == list(range(7))
    assert set((places - np.roll(places, 1)) % 7) <= {2, 3}


def test_each_noise_level_has_its_share_of_jumps():
    for trial, share in zip(
        trials_by(noise_sweep.design, GRID, levels=[0.0, 0.5]), (0, 0.4), strict=True
    ):
        walk = trial.walks[0, 16:]
        assert 1 - GRID.adjacency[walk[:-1], walk[1:]].mean() == pytest.approx(share, abs=0.06)
