"""Metropolis with no cache of any kind, on the random stream of the C baseline."""

import math

import numpy as np

from oracles.enumeration import plain_vote

MASK = 2**64 - 1


class SplitMix64:
    def __init__(self, state):
        self.state = state

    def next(self):
        self.state = z = (self.state + 0x9E3779B97F4A7C15) & MASK
        z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & MASK
        z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & MASK
        return z ^ (z >> 31)

    def signs(self, *shape):
        return np.reshape(
            [1.0 if self.next() >> 63 else -1.0 for _ in range(math.prod(shape))], shape
        )


def naive_metropolis(start, X, y, betas, seed):
    """One proposal at each β. Returns the weights, their energy and the accepted flips."""
    random, weights, accepted = SplitMix64(seed), start.copy(), 0
    energy = np.sum(plain_vote(weights, X) != y)
    for beta in betas:
        trial = weights.copy()
        trial.flat[((random.next() >> 32) * weights.size) >> 32] *= -1
        rise = np.sum(plain_vote(trial, X) != y) - energy
        if rise <= 0 or (random.next() >> 11) * 2.0**-53 < math.exp(-beta * rise):
            weights, energy, accepted = trial, energy + rise, accepted + 1
    return weights, energy, accepted
