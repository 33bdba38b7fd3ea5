"""Keeps `report.html` under a size limit, however many models and graphs a run has.

The template passes every piece of HTML that grows with the run to `Budget.offer`, and gets a
placeholder back. `Budget.fill` then inserts the parts in order of importance while they fit, and
reports what it left out.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from markupsafe import Markup

MAX_BYTES = 20_000_000
OMISSION_LIST_BYTES = 20_000  # reserved for the list of what is left out
_PLACEHOLDER = re.compile(r"<!--part (\d+)-->")  # cannot occur in users' text, whose `<` is escaped


@dataclass(frozen=True)
class Kind:
    """A kind of part, such as a picture or a verdict."""

    rank: int  # lower ranks are inserted first; a part ranks after any part that encloses it
    where: str  # where the reader finds such a part if the page leaves it out


KINDS = {
    "sentences of the answer": Kind(0, "claims.tsv"),
    "claims": Kind(0, "claims.tsv"),
    "captions": Kind(0, "each finding's file"),
    "parts of the provenance": Kind(0, "provenance.json"),
    "verdicts": Kind(1, "claims.tsv"),
    "figures": Kind(1, "figures/"),
    "notices": Kind(1, "logs/"),
    "verdicts under figures": Kind(2, "claims.tsv"),
    "subjects' further tables": Kind(2, "figures/"),
    "pictures": Kind(3, "the links in their place, which lead into figures/"),
    "explorer subjects": Kind(3, "explorer.tsv in each subject's folder of tables under cache/"),
    "lists of words": Kind(4, "words.tsv under figures/"),
    "downloads": Kind(4, "the links in their place, which lead to the files"),
}


@dataclass(frozen=True)
class Part:
    """A piece of the page that may be left out. Its HTML may hold other parts' placeholders."""

    kind: str  # a key of `KINDS`
    order: int  # within a rank, lower orders are inserted first
    html: str | None  # None if the part could never fit, and so was not rendered
    fallback: str  # the HTML that is shown if the part is left out


@dataclass(frozen=True)
class Omission:
    """Says that `count` of the `total` parts of one kind were left out, and where to find them."""

    kind: str
    count: int
    total: int
    where: str


class Budget:
    """Collects the parts of one page as it is rendered, and then chooses those that fit."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self._parts: list[Part] = []

    def offer(
        self,
        kind: str,
        caller: Callable[[], str],
        order: int = 0,
        fallback: str = "",
        min_bytes: int = 0,
    ) -> Markup:
        """Register a part, and return its placeholder.

        Templates use this in a `{% call %}` block, whose body Jinja passes as `caller`. The body
        is not rendered if `min_bytes`, a lower bound on its size, already reaches the limit.
        """
        html = caller() if min_bytes < self.max_bytes else None
        self._parts.append(Part(kind, order, html, fallback))
        return Markup(f"<!--part {len(self._parts) - 1}-->")

    def fill(self, page: str) -> tuple[str, list[Omission]]:
        """Return the page with its placeholders replaced, and a list of what was left out."""
        included = self._choose(page)
        omissions = []
        for name, kind in KINDS.items():
            offered = {index for index, part in enumerate(self._parts) if part.kind == name}
            if left_out := offered - included:
                omissions.append(Omission(name, len(left_out), len(offered), kind.where))
        return self._expand(page, included), omissions

    def _choose(self, page: str) -> set[int]:
        """Return the indices of the parts that fit, trying them by rank, order and then size."""
        candidates = [
            (KINDS[part.kind].rank, part.order, self._size(part.html), index, part.html)
            for index, part in enumerate(self._parts)
            if part.html is not None
        ]
        free_bytes = self.max_bytes - OMISSION_LIST_BYTES - self._size(page)
        reachable = _placeholders(page)  # a nested part needs the part that encloses it
        included = set()
        for _rank, _order, size, index, html in sorted(candidates):
            extra_bytes = size - len(self._parts[index].fallback.encode())
            if index in reachable and extra_bytes <= free_bytes:
                included.add(index)
                free_bytes -= extra_bytes
                reachable |= _placeholders(html)
        return included

    def _size(self, html: str) -> int:
        """Return the bytes that this HTML takes if every part inside it is left out."""
        return len(self._expand(html, included=()).encode())

    def _expand(self, html: str, included: Collection[int]) -> str:
        """Replace each placeholder by its part if that is included, or else by its fallback."""

        def replacement(placeholder: re.Match[str]) -> str:
            index = int(placeholder[1])
            part = self._parts[index]
            if index in included and part.html is not None:
                return self._expand(part.html, included)
            return self._expand(part.fallback, included)

        return _PLACEHOLDER.sub(replacement, html)


def _placeholders(html: str) -> set[int]:
    """Return the indices of the parts whose placeholders are in this HTML."""
    return {int(index) for index in _PLACEHOLDER.findall(html)}
