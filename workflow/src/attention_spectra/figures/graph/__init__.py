"""Figures of the random-walk study."""
