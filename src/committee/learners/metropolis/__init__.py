"""Gibbs learning with binary weights, by single-flip Metropolis sampling."""
