"""Builds a run's summaries from its findings: the HTML report, LaTeX macros and provenance."""
