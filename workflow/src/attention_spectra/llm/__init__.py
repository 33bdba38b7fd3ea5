"""Language models. No other package imports transformers."""
