"""Labelled results: their provenance, their rows, and their files."""
