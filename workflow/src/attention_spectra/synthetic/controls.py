"""Controls that learn no graph.

The previous-token control adds the previous word's random embedding to each word's, which is
enough to draw the graph. The bigram counter predicts the next word from the transitions so far.
The edge counter does so as a Bayesian would, with a probability for every word.
"""

import numpy as np

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.pooling import Sums, windows_of
from attention_spectra.core.record import Record, keeps_log_probabilities
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph

DIMENSION, FADING_DIMENSION = 512, 128
CHUNK = 4096


def bigram_predictions(graph: Graph, walk: Ints) -> tuple[Floats, Ints]:
    """Predict each position's next word from the transitions so far out of its word.

    Returns the share of those transitions that went to neighbours, and their commonest target.
    The list of all words that opens the context is not a walk, and is not counted.
    """
    words = len(graph.words)
    counts = np.zeros((words, words))
    probability, predictions = np.zeros(len(walk)), np.full(len(walk), -1)
    for position in range(words + 1, len(walk)):
        counts[walk[position - 1], walk[position]] += 1
        seen = counts[walk[position]]
        if seen.any():
            probability[position] = seen[graph.steps[walk[position]]].sum() / seen.sum()
            predictions[position] = seen.argmax()
    return probability, predictions


def edge_counter_log_probabilities(graph: Graph, walk: Ints) -> Floats:
    """The (position, word) log-probabilities of an ideal learner that counts the edges it has seen.

    They are the posterior means under a Dirichlet prior of one observation, spread over all words.
    It knows whether the graph is directed: if not, a step also counts for the way back.
    """
    words = len(graph.words)
    counts = np.full((words, words), 1 / words)
    logs = np.empty((len(walk), words), np.float16)
    first_step = words + 1 if len(set(walk[:words])) == words else 1  # after any opening list
    for position, node in enumerate(walk):
        if position >= first_step:
            counts[walk[position - 1], node] += 1
            if not graph.directed:
                counts[node, walk[position - 1]] += 1
        logs[position] = np.log(counts[node] / counts[node].sum())
    return logs


def echo_states(embeddings: Floats, walk: Ints, positions: Ints) -> list[Floats]:
    """Layer 0 is a word's embedding, and layer 1 adds the previous token's."""
    current, previous = embeddings[walk[positions]], embeddings[walk[positions - 1]]
    previous[positions == 0] = 0
    return [current, current + previous]


def fading_echo(record: Record, decay: float, seed: int) -> Floats:
    """The last window's own-word states, where a token adds a fading sum over all earlier words."""
    from scipy.signal import lfilter  # half a second, which only this needs

    words, (start, stop) = len(record.words), record.windows[-1]
    current, heard = np.random.default_rng(seed).standard_normal((2, words, FADING_DIMENSION))
    sums = Sums(windows_of(record.walks, record.windows[-1:], words), 1, FADING_DIMENSION, float)
    first = max(start - round(10 / (1 - decay)), 0)
    for index, walk in enumerate(record.walks[:, first:stop]):
        echo = lfilter([0, 1], [1, -decay], heard[walk], axis=0)
        sums.add([current[walk] + echo], index, first)
    return np.asarray(sums.pooled()["own_means"][0, 0])


def random_embeddings(words: int, seed: int) -> Floats:
    return np.random.default_rng(seed).standard_normal((words, DIMENSION))


def control_record(graph: Graph, trial: Trial, seed: int) -> Record:
    words, walks = len(graph.words), trial.walks
    embeddings = random_embeddings(words, seed)
    sums = Sums(windows_of(walks, trial.windows, words), 2, DIMENSION, np.float64)
    for index, walk in enumerate(walks):
        for start in range(0, len(walk), CHUNK):
            positions = np.arange(start, min(start + CHUNK, len(walk)))
            sums.add(echo_states(embeddings, walk, positions), index, start)
    probability, predictions = zip(*(bigram_predictions(graph, w) for w in walks), strict=True)
    logs = None
    if keeps_log_probabilities(walks, trial.words):
        logs = np.stack([edge_counter_log_probabilities(graph, walk) for walk in walks])
    nothing = np.empty(0, dtype=np.int64)
    return Record(
        trial.words,
        walks,
        trial.windows,
        **sums.pooled(),
        sample_layers=nothing,
        sample_positions=nothing,
        sample_states=np.empty((0, 0, DIMENSION)),
        neighbour_probability=np.stack(probability),
        predictions=np.stack(predictions),
        word_log_probabilities=logs,
    )
