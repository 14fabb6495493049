"""The problem, its networks and its data: what theory and learners both stand on."""
