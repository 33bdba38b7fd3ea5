"""Each fast path beside its baseline: `python -m benchmarks`."""

import sys
from pathlib import Path

# A machine with a GPU may have PyTorch and transformers, but not this package.
sys.path.append(str(Path(__file__).resolve().parents[1] / "workflow" / "src"))
