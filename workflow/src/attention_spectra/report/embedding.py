"""Embeds pictures and downloads in the report as data URLs, so that it is one complete file."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

MEDIA_TYPES = {".pdf": "application/pdf", ".tsv": "text/tab-separated-values"}
PIXELS_PER_CSS_PIXEL = 1.7  # the figures' 7.5 pt labels come out at about 13 px


def data_url(content: bytes, media_type: str) -> str:
    """Return a `data:` URL that holds these bytes."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@dataclass(frozen=True)
class Download:
    """A file that the report offers: embedded if there is room, or else as a link."""

    file: Path  # in the cache
    folder: str = ""  # where it is published under `figures/`, or "" if it is beside the report

    @property
    def saved_name(self) -> str:
        """The name for the browser to save. It includes the folder, so that two models differ."""
        return f"{self.folder}/{self.file.name}".strip("/").replace("/", "_")

    @property
    def published_path(self) -> str:
        """The path of the published copy, relative to the report."""
        return f"figures/{self.folder}/{self.file.name}" if self.folder else self.file.name

    @property
    def size(self) -> int:
        """The file's size in bytes."""
        return self.file.stat().st_size

    def url(self) -> str:
        """Read the file, and return it as a data URL."""
        return data_url(self.file.read_bytes(), MEDIA_TYPES.get(self.file.suffix, "text/plain"))


@dataclass(frozen=True)
class Picture:
    """An embedded image, with its size in CSS pixels."""

    url: str
    width: int
    height: int


def embed_picture(png: Path) -> Picture:
    """Embed a PNG as WebP, which is a third of its size. The figure's PDF keeps the exact lines."""
    webp = io.BytesIO()
    with Image.open(png) as image:
        image.convert("RGB").save(webp, "WEBP", quality=90, method=2)
        width = round(image.width / PIXELS_PER_CSS_PIXEL)
        height = round(image.height / PIXELS_PER_CSS_PIXEL)
    return Picture(data_url(webp.getvalue(), "image/webp"), width, height)
