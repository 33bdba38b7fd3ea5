"""The findings about transformers that were trained on walks."""
