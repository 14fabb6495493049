"""Which problems a built-in learner can take. This module loads no compiled code."""

import math

from committee.errors import InputError
from committee.model.problem import Problem

# The kernels choose a weight from 32 random bits, which is fair to 2% up to here.
MAX_WEIGHTS = 10**8


def why_not_sampled(problem: Problem) -> str | None:
    """The reason why no sampler takes this problem, with the way out; or None if one does."""
    if math.isinf(problem.n_hidden):
        return "n_hidden=inf exists only in theory; a simulation needs a finite, odd number"
    if problem.weights != "binary":
        return "there is no sampler for weights=continuous; a simulation needs weights=binary"
    if problem.n_hidden % 2 == 0:
        return f"n_hidden={problem.n_hidden} can tie a majority vote; a sampler needs an odd number"
    return None


def require_sampler(problem: Problem, n_inputs: int) -> None:
    """Refuse a problem that no sampler takes."""
    if reason := why_not_sampled(problem):
        raise InputError(f"Cannot sample: {reason}.")
    if problem.n_hidden * n_inputs > MAX_WEIGHTS:
        raise InputError(
            f"n_hidden={problem.n_hidden} with n_inputs={n_inputs} exceeds the sampler's limit "
            f"of {MAX_WEIGHTS:,} weights: use a smaller network."
        )
