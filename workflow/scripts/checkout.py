"""Importing this puts the checkout's library on the path, ahead of any installed copy."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))
