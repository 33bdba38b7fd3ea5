"""The training graphs, the walks on them, and the two simple learners."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from attention_spectra.training import data
from attention_spectra.training.learners import bayes_loss, bigram_loss


@pytest.mark.parametrize("family", ["random", "geometric"])
@pytest.mark.parametrize("loops", [0, 0.2, 1])
def test_graphs_are_connected_and_have_the_stated_edges_and_loops(family, loops):
    rng = np.random.default_rng(0)
    graphs = np.array([data.random_graph(rng, family, loops) for _ in range(200)])
    assert all(connected_components(graph)[0] == 1 for graph in graphs)
    assert (graphs == graphs.mT).all()
    assert set(np.triu(graphs, 1).sum(axis=(1, 2))) == set(range(20, 33))
    assert np.diagonal(graphs, axis1=1, axis2=2).mean() == pytest.approx(loops, abs=0.03)


def test_a_walk_takes_each_edge_of_its_own_graph_equally_often():
    rng = np.random.default_rng(1)
    graphs = [data.random_graph(rng, "random", 0.2) for _ in range(2)]
    walks = data.walks_on_new_graphs(np.random.default_rng(1), 2, 30_000, "random", 0.2)
    for graph, walk in zip(graphs, walks, strict=True):
        counts = np.zeros(graph.shape)
        np.add.at(counts, (walk[:-1], walk[1:]), 1)
        assert ((counts > 0) == graph).all()
        shares = counts / counts.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(shares, graph / graph.sum(axis=1, keepdims=True), atol=0.06)


@pytest.mark.parametrize("loops", [0, 0.2, 1])
def test_the_bayes_learner_lies_between_the_truth_and_the_bigram_counter(loops):
    rng = np.random.default_rng(2)
    graphs = [data.random_graph(rng, "random", loops) for _ in range(16)]
    walks = data.walks_on_new_graphs(np.random.default_rng(2), 16, 256, "random", loops)
    pairs = zip(graphs, walks, strict=True)
    truth = np.mean([np.log(graph.sum(axis=1))[walk[:-1]] for graph, walk in pairs])
    bayes, bigram = (np.mean([loss(w, loops) for w in walks]) for loss in (bayes_loss, bigram_loss))
    assert truth + 0.1 < bayes < bigram - 0.2 < np.log(16)
