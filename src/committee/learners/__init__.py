"""Algorithms that learn from examples. Nothing here imports the theory."""
