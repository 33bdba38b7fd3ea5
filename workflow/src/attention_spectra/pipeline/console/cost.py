"""`Cost`: what one job is expected to take. The defaults are those of a job that does little."""

from dataclasses import dataclass
from pathlib import Path

# What a job takes before it does any work, without and with importing PyTorch.
START_SECONDS, TORCH_START_SECONDS = 1.0, 4.0
PROCESS_BYTES, TORCH_BYTES = 2e8, 5e8


@dataclass(frozen=True)
class Cost:
    seconds: float = START_SECONDS
    memory: float = PROCESS_BYTES
    disk: float = 1e5  # in bytes, like `memory`
    grows_with: str = ""  # the config keys to lower, for messages
    threads: int = 1
    # The progress bar counts the new records in `store`, of which it expects `records`.
    store: Path | None = None
    records: int = 0
