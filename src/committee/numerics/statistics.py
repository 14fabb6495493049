"""The error of a mean."""

import math

import numpy as np

from committee.numerics.arrays import Floats


def standard_error(values: Floats) -> Floats:
    """Of the mean of independent values along the last axis; NaN if there is only one."""
    count = values.shape[-1]
    if count == 1:
        return np.full(values.shape[:-1], math.nan)
    error: Floats = values.std(axis=-1, ddof=1) / math.sqrt(count)
    return error
