"""The verbs that join theory and simulation."""
