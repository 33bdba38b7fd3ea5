"""Builds the manual, which is the README and the pages under docs/, into a static site."""

from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
