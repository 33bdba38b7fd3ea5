"""Record in, table out."""
