"""Random streams that follow from what a task is, never from its place in a queue."""

import hashlib
import json
import secrets
from dataclasses import dataclass

import numpy as np


def fresh_seed() -> int:
    """A seed that is short enough to retype, and to survive a spreadsheet."""
    return secrets.randbelow(2**32)


@dataclass(frozen=True)
class Stream:
    """A named source of random numbers. Streams with different names are independent."""

    seed: int
    name: str = ""

    def child(self, **identity: int | str) -> "Stream":
        """The stream of one part of this task. The order of the keywords does not matter."""
        return Stream(self.seed, self.name + json.dumps(identity, sort_keys=True))

    def generator(self) -> np.random.Generator:
        """A new generator at the start of the stream."""
        key = int.from_bytes(hashlib.sha256(self.name.encode()).digest())
        sequence = np.random.SeedSequence(self.seed, spawn_key=(key,))
        return np.random.Generator(np.random.PCG64(sequence))
