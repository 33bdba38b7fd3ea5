"""The parts of the question "Is attention a spectral method?", for the report and the terminal."""

# Each part of the question, with the claims that test it most directly.
QUESTIONS = {
    "Do the words of a random walk come to lie like the graph's eigenvectors?": ["graph-geometry"],
    "Is the graph stored in each word, and not just an echo of the word before?": ["stored-graph"],
    "Is it attention that puts the graph there, in the way that the paper says?": [
        "attention-writes-graph",
        "theory-predicts-blocks",
        "ideal-attention",
        "neighbour-attention-needed",
    ],
    "Does the model use those eigenvectors to predict the next word?": ["low-modes-used"],
    "Does one trained attention head find its data's leading eigenvector?": [
        "softmax-recovers-pc",
        "linear-recovers-pc",
        "wishart-recovers-spike",
    ],
}
