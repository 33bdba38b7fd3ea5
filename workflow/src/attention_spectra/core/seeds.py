"""Seeds that depend on what a computation is, never on its place in a list."""

import hashlib
import json


def derive_seed(seed: int, *identity: str | int | float) -> int:
    """A 63-bit seed for the computation that `identity` names."""
    digest = hashlib.sha256(json.dumps([seed, *identity]).encode()).digest()
    return int.from_bytes(digest[:8], "big") >> 1
