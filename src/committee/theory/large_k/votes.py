"""From overlaps of weight vectors to correlations of vote sums.

Two sign units with overlap x agree with correlation (2/π) arcsin x. The theory splits this into a
linear part A x, which every pair of units contributes, and the remainder g(x), which only
specialized pairs do. As K → ∞ the vote sums become Gaussian, so their correlations fix all errors.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from committee.numerics.arrays import Floats

A = 2 / math.pi
B = 1 - A

# Below this, three terms of the series for arcsin x − x beat the subtraction (both err by 1e-12).
_SERIES_LIMIT = 0.01


@dataclass(frozen=True)
class Overlap:
    """An overlap x in [0, 1] together with its gap 1 − x, so that both ends keep their digits."""

    value: Floats
    gap: Floats

    @classmethod
    def from_logit(cls, logit: Floats) -> Self:
        return cls(expit(logit), expit(-logit))

    def sqrt(self) -> "Overlap":
        root = np.sqrt(self.value)
        return Overlap(root, self.gap / (1 + root))

    @property
    def one_minus_square(self) -> Floats:
        return self.gap * (1 + self.value)

    @property
    def g(self) -> Floats:
        """g(x) = A (arcsin x − x), which rises from 0 to B."""
        x = self.value
        series = x**3 / 6 * (1 + 9 / 20 * x**2 + 15 / 56 * x**4)
        direct = np.arctan2(x, np.sqrt(self.one_minus_square)) - x
        return A * np.where(x < _SERIES_LIMIT, series, direct)

    @property
    def g_gap(self) -> Floats:
        """B − g(x)."""
        arccos: Floats = 2 * np.arcsin(np.sqrt(self.gap / 2))
        return A * (arccos - self.gap)

    @property
    def g_slope(self) -> Floats:
        """g'(x)."""
        root: Floats = np.sqrt(self.one_minus_square)
        return A * self.value**2 / (root * (1 + root))


@dataclass(frozen=True)
class VoteSum:
    """A student's vote sum, scaled to unit variance, as three independent parts.

    R is its correlation with the teacher's sum, and Q that with a second student's.
    """

    signal: Floats
    """R, the amplitude of the part that follows the teacher."""
    frozen: Floats
    """Q − R², the variance that all students of one training set share, but not the teacher."""
    thermal: Floats
    """1 − Q, the variance from student to student."""

    @classmethod
    def without_replicas(cls, signal: Floats, noise: Floats) -> Self:
        """For a single student, of whom only R and `noise` = 1 − R² are defined."""
        return cls(signal, np.zeros_like(noise), noise)

    @property
    def shared(self) -> Floats:
        """Q."""
        return self.signal**2 + self.frozen

    @property
    def noise(self) -> Floats:
        """1 − R²."""
        return self.frozen + self.thermal

    @property
    def generalization_error(self) -> Floats:
        """arccos(R)/π (Winther, Lautrup and Zhang 1997, Eq. 12)."""
        return np.arctan2(np.sqrt(self.noise), self.signal) / np.pi


CHANCE = VoteSum(signal=np.zeros(1), frozen=np.full(1, 1e-300), thermal=np.ones(1))
"""A student who knows nothing. Q is not quite zero, since the replica integrals divide by it."""


def vote_variance(m: Floats) -> Floats:
    """C = B + A m², for a committee whose summed weights are m times the teacher's."""
    return B + A * m**2


def aligned_vote_sum(delta: Overlap, m_excess: Floats) -> VoteSum:
    """One student with specialization Δ, whose summed weights are m = 1 + `m_excess` times the
    teacher's. Then R = (A m + g(Δ))/√C; 1 − R² is expanded so that nothing cancels as R → 1.
    """
    m, gap = 1 + m_excess, delta.g_gap
    variance = vote_variance(m)
    noise = (A * B * m_excess**2 + gap * (2 * (A * m + B) - gap)) / variance
    return VoteSum.without_replicas((A * m + delta.g) / np.sqrt(variance), noise)
