"""Solutions of small systems of equations that depend on one parameter."""

from collections.abc import Callable

import numpy as np

from committee.numerics.arrays import Floats

Residual = Callable[[Floats, Floats], Floats]
"""From unknowns (n_unknowns, n_points) and parameters (n_points,) to residuals like the first."""

# The unknowns are logarithms or logits, so absolute scales suit all of them.
_DIFFERENCE_STEP = 1e-7
_LONGEST_STEP = 1.0
# Convergence is quadratic: after a step this short, only rounding error is left.
_FINAL_STEP = 1e-9
_MAX_ITERATIONS = 60


def newton(residual: Residual, guess: Floats, parameters: Floats) -> Floats:
    """Solve one system for each parameter, all at once. A system that fails to converge gets NaN.

    SciPy's solvers take one system at a time, which would cost a Python call for each point.
    """
    unknowns = np.array(guess, dtype=np.float64)
    solutions = np.full_like(unknowns, np.nan)
    active = np.arange(parameters.size)
    for _ in range(_MAX_ITERATIONS):
        if active.size == 0:
            break
        step = _newton_step(residual, unknowns[:, active], parameters[active])
        length = np.abs(step).max(axis=0)
        unknowns[:, active] += step / np.maximum(1, length / _LONGEST_STEP)
        done = active[length <= _FINAL_STEP]
        solutions[:, done] = unknowns[:, done]
        active = active[length > _FINAL_STEP]  # NaN fails both tests, and so drops out
    return solutions


def _newton_step(residual: Residual, unknowns: Floats, parameters: Floats) -> Floats:
    n_unknowns, n_points = unknowns.shape
    shifts = _DIFFERENCE_STEP * np.eye(n_unknowns, n_unknowns + 1, k=1)
    probes = (unknowns[:, None, :] + shifts[:, :, None]).reshape(n_unknowns, -1)
    values = residual(probes, np.tile(parameters, n_unknowns + 1))
    values = values.reshape(n_unknowns, n_unknowns + 1, n_points).transpose(2, 0, 1)
    at_point = values[:, :, :1]
    jacobian = (values[:, :, 1:] - at_point) / _DIFFERENCE_STEP

    solvable = np.asarray(np.isfinite(jacobian).all(axis=(1, 2)))
    solvable[solvable] = np.linalg.det(jacobian[solvable]) != 0
    step = np.full((n_points, n_unknowns), np.nan)
    step[solvable] = -np.linalg.solve(jacobian[solvable], at_point[solvable])[:, :, 0]
    return step.T


def follow(residual: Residual, first_guess: Floats, parameters: Floats) -> Floats:
    """Follow one solution along evenly spaced parameters, each step predicted from the last two.

    Returns an array of shape (n_unknowns, n_parameters), with NaN from where it was lost.
    """
    path: list[Floats] = []
    guess = first_guess
    for parameter in parameters:
        path.append(newton(residual, guess[:, None], np.array([parameter]))[:, 0])
        guess = path[-1] if len(path) == 1 else 2 * path[-1] - path[-2]
    return np.stack(path, axis=1)


def interpolate(parameters: Floats, known_parameters: Floats, known: Floats) -> Floats:
    """Guesses at new parameters, on straight lines between the known solutions."""
    return np.stack([np.interp(parameters, known_parameters, unknown) for unknown in known])
