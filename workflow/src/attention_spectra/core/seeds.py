"""Derive a random seed for each computation from the run's seed and the computation's name.

Adding, removing or reordering computations then changes the random numbers of no other.
"""

import hashlib
import json


def derive_seed(seed: int, *identity: str | int | float) -> int:
    """A 63-bit seed for the computation that `identity` names, such as ("placement", 3)."""
    digest = hashlib.sha256(json.dumps([seed, *identity]).encode()).digest()
    return int.from_bytes(digest[:8], "big") >> 1
