"""What one call of a kernel is to do."""

from typing import NamedTuple

import numpy as np

from committee.numerics.arrays import Floats, Integers, Signs

NOT_KEPT = -1


class Stretch(NamedTuple):
    """Some sweeps in a row, and where to keep the states that they reach.

    Kernels keep the states themselves. Returning to Python for each would make threads queue for
    the interpreter.
    """

    betas: Floats
    """1/T of each sweep."""
    n_proposals: int
    """In each sweep."""
    slots: Integers
    """For each sweep, the index at which the state after it is kept, or `NOT_KEPT`."""
    kept_weights: Signs
    """(slots, K · N)."""
    kept_mistakes: Integers
    """(slots,)."""

    @classmethod
    def unrecorded(cls, betas: Floats, n_proposals: int) -> "Stretch":
        nowhere = np.full(len(betas), NOT_KEPT)
        return cls(betas, n_proposals, nowhere, np.empty((0, 0), dtype=np.int8), nowhere[:0])
