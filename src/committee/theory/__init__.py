"""Predictions for infinitely many inputs. Nothing here imports a learner."""
