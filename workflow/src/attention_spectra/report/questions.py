"""The parts of the question "Is attention a spectral method?", for the report and the terminal."""

# Each part of the question, with every claim that bears on it. The most direct come first.
QUESTIONS = {
    "Do the words of a random walk come to lie like the graph's eigenvectors?": [
        "graph-geometry",
        "periphery-compressed",
        "emergence",
        "rival-operators",
    ],
    "Is the graph stored in each word, and not just an echo of the word before?": [
        "stored-graph",
        "off-walk",
    ],
    "Does the model act as a low-pass filter, which keeps the smoothest eigenvectors most?": [
        "low-pass",
        "energy-split",
        "energy-as-printed",
        "layer-rate",
    ],
    "Is it attention that puts the graph there, in the way that the paper says?": [
        "attention-writes-graph",
        "theory-predicts-blocks",
        "attention-reflects",
        "context-rate",
        "attention-nice",
        "attention-types",
        "neighbour-share",
        "ideal-attention",
        "neighbour-attention-needed",
        "filter-response",
        "filter-strength",
        "filter-by-layer",
    ],
    "Does training produce that attention, and with it a low-pass filter?": [
        "heads-learn-neighbours",
        "trained-low-pass",
        "depth-repeats-filter",
    ],
    "Does the model use those eigenvectors to predict the next word?": ["low-modes-used"],
    "Does one trained attention head find its data's leading eigenvector?": [
        "softmax-recovers-pc",
        "linear-recovers-pc",
        "wishart-recovers-spike",
        "recovery-across-dimensions",
        "encoding-law",
    ],
}
