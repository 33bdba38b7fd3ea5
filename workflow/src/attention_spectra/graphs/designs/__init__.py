"""Walks for the further experiments: each module's `trials` makes one placement's."""
