"""Small transformers that are trained on walks over random graphs."""
