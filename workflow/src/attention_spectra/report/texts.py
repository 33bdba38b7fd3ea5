"""The prose that ships with the package: captions and errata."""

import re
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Caption:
    title: str
    says: str  # what the paper says, or the question asked
    drawn: list[str]


def _paragraphs(text: str) -> list[str]:
    return [" ".join(block.split()) for block in re.split(r"\n\s*\n", text.strip())]


def read_caption(figure: str) -> Caption:
    text = (FOLDER / "captions" / f"{figure}.rst").read_text(encoding="utf-8")
    title, says, *drawn = _paragraphs(text)
    return Caption(title, says, drawn)


def read_errata() -> dict[str, list[str]]:
    """The numbered items under each second-level heading of `errata.md`."""
    _, *papers = (FOLDER / "errata.md").read_text(encoding="utf-8").split("\n## ")
    split = (re.split(r"\n\d+\. ", paper) for paper in papers)
    return {head.strip(): [" ".join(item.split()) for item in items] for head, *items in split}
