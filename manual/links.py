"""Checks that every link in a built site leads somewhere, and that no page needs another host."""

from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit


class PageLinks(HTMLParser):
    """The ids in one HTML file, the addresses that it links to, and those that it loads."""

    def __init__(self, page: Path) -> None:
        super().__init__()
        self.ids: set[str] = set()
        self.linked: set[str] = set()
        self.loaded: set[str] = set()
        self.feed(page.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if value is None:
                continue
            if name == "id":
                self.ids.add(value)
            elif name == "href" and tag == "a":
                self.linked.add(value)
            elif name in ("href", "src"):
                self.loaded.add(value)


def broken_links(site: Path) -> list[str]:
    """Return a line for each fault. Links to other sites are not followed."""
    site = site.resolve()
    pages = {page: PageLinks(page) for page in sorted(site.rglob("*.html"))}
    faults = []
    for page, links in pages.items():
        name = page.relative_to(site)
        for address in sorted(links.linked | links.loaded):
            parts = urlsplit(address)
            if parts.netloc and address in links.loaded:
                faults.append(f"{name} loads {address} from an outside host")
            if parts.netloc or parts.scheme:
                continue
            target = (page.parent / unquote(parts.path)).resolve() if parts.path else page
            anchor = unquote(parts.fragment)
            if not target.is_file() or not target.is_relative_to(site):
                faults.append(f"{name}: {address} does not exist")
            elif anchor and target in pages and anchor not in pages[target].ids:
                faults.append(f"{name}: {address} names no part of that page")
    return faults
