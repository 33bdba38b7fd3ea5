"""The report page and the other summaries of a run."""
