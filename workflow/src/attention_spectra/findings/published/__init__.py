"""Findings that only the published results of Llama-3.1-8B allow."""
