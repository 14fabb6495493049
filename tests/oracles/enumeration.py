"""Tiny binary committees, by listing every state."""

import itertools

import numpy as np


def plain_vote(weights, X):
    """Labels (..., P) of committees (..., K, N). A field of zero votes +1."""
    return np.sign(np.where(weights @ X.T >= 0, 1, -1).sum(axis=-2))


def all_states(n_hidden, n_inputs):
    states = itertools.product([-1.0, 1.0], repeat=n_hidden * n_inputs)
    return np.array(list(states)).reshape(-1, n_hidden, n_inputs)


def gibbs_distribution(n_hidden, X, y, temperature):
    """Every state, its energy on the original inputs and labels, and its probability."""
    states = all_states(n_hidden, X.shape[1])
    energies = (plain_vote(states, X) != y).sum(axis=1)
    factors = np.exp(-energies / temperature) if temperature else 1.0 * (energies == 0)
    return states, energies, factors / factors.sum()
