"""Turning a walk's words into the tokens that a model reads."""
