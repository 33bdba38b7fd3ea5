"""Experiments beyond the two papers. Like scripts, they join producers to metrics.

Each module's `measure(sources, settings)` returns two tables: its figure's, and its claims'.
"""
