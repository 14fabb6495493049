"""Gaussian tails, and a quadrature rule for integrands with a sharp step at the origin."""

import math

import numpy as np
from scipy.special import log_ndtr, ndtr

from committee.numerics.arrays import Floats

_LOG_SQRT_TWO_PI = 0.5 * math.log(2 * math.pi)


def log_density(z: Floats) -> Floats:
    """Logarithm of the standard normal density."""
    return -0.5 * z**2 - _LOG_SQRT_TWO_PI


def tail(z: Floats) -> Floats:
    """H(z), the chance that a standard normal variable exceeds z."""
    return ndtr(-z)


def log_tail(z: Floats) -> Floats:
    """ln H(z), accurate far into both tails."""
    return log_ndtr(-z)


def sinh_rule(low: Floats, high: Floats, finest: Floats, step: float) -> tuple[Floats, Floats]:
    """Nodes and weights for Gaussian averages of functions that vanish outside (low, high).

    This is the trapezoid rule in u, with t = finest * sinh(u). The nodes lie `step * finest`
    apart near zero and spread out geometrically, so one rule resolves many scales, and its
    error falls exponentially with 1/step. Each argument holds one value for each average; the
    results have one more axis, along which to sum.
    """
    start, stop = np.arcsinh(low / finest), np.arcsinh(high / finest)
    span = stop - start
    n_steps = math.ceil(np.max(span, where=np.isfinite(span), initial=1.0) / step)
    spacing = (span / n_steps)[..., None]
    u = start[..., None] + spacing * np.arange(n_steps + 1)
    nodes = finest[..., None] * np.sinh(u)
    return nodes, spacing * finest[..., None] * np.cosh(u) * np.exp(log_density(nodes))
