"""What a producer is asked to read."""

from dataclasses import dataclass

from attention_spectra.core.arrays import Ints


@dataclass(frozen=True, eq=False)
class Trial:
    """Walks under one condition and one placement of words on nodes. It yields one record."""

    condition: str
    placement: int
    words: tuple[str, ...]  # the word at each node
    walks: Ints  # (walk, position)
    windows: Ints
    sample_positions: Ints
    sample_every_layer: bool = False

    @property
    def file_name(self) -> str:
        """Its record is stored under the same name."""
        return f"{self.condition}.{self.placement}.npz"
