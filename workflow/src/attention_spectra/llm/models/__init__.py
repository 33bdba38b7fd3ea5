"""Finding, downloading and loading a language model."""
