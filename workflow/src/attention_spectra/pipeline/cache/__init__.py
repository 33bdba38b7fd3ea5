"""Looking after the results folder: look-up, publishing, pruning, locks and repair."""
