"""Teacher, data, learner and measurement, over independent replicates."""
