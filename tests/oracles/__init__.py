"""Slow, plain and independent ways to the same numbers. They import nothing of the package."""
