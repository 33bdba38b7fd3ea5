"""Table in, verdict out."""
