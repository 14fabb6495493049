"""From branches to a table: pick the equilibrium, and judge each solution."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from committee.results.layout import text_array
from committee.results.status import NO_ROW, OK
from committee.theory.large_k import phases
from committee.theory.large_k.energy import Energy, has_replicas, is_bayesian

# Entropies are computed to about this, so a value this close to zero is not yet negative.
_ENTROPY_ROUNDING = 1e-13

MESSAGES = {
    "negative-entropy": (
        "The entropy of this solution is negative, which binary weights cannot have. "
        "Do not use it: the true metastable state is a glass that this theory does not describe."
    ),
    "failed": "The solver did not converge here. Try a slightly different load or temperature.",
}


def threshold_variables(found: phases.Thresholds) -> dict[str, Any]:
    """The thresholds as a table stores them beside its rows, so that its plot can mark them."""
    loads = dataclasses.asdict(found)
    return {
        "threshold": ("threshold", text_array(list(loads))),
        "threshold_alpha": ("threshold", list(loads.values())),
    }


def branch_table(
    branches: Sequence[phases.Branch], energy: Energy, *, counts_states: bool
) -> xr.Dataset:
    """The branches side by side, along the dimensions `load` and `branch`."""
    states = [branch.state.where(branch.exists).as_dict() for branch in branches]
    columns: dict[str, Any] = {
        name: np.stack([state[name] for state in states], axis=1) + 0.0  # never −0.0
        for name in states[0]
    }
    exists = np.stack([branch.exists for branch in branches], axis=1)
    stable = exists & [branch.stable for branch in branches]
    failed = exists & np.isnan(columns["free_entropy"])
    unphysical = counts_states & (columns["entropy"] < -_ENTROPY_ROUNDING)

    # A NaN wins the argmax, so no equilibrium is named where a stable branch failed.
    highest = np.argmax(np.where(stable, columns["free_entropy"], -np.inf), axis=1)
    equilibrium = (np.arange(len(branches)) == highest[:, None]) & ~failed

    status = np.select([~exists, failed, unphysical], [NO_ROW, "failed", "negative-entropy"], OK)
    symmetry = np.select(
        [~exists | (not has_replicas(energy)), unphysical],
        ["", "broken"],
        "exact" if is_bayesian(energy) else "assumed",
    )
    columns = {
        "stable": stable,
        "equilibrium": equilibrium,
        "replica_symmetry": text_array(symmetry),
        **columns,
        "status": text_array(status),
        "message": text_array([[MESSAGES.get(each, "") for each in row] for row in status]),
    }
    return xr.Dataset(
        {name: (("load", "branch"), values) for name, values in columns.items()},
        coords={"branch": text_array([branch.name for branch in branches])},
    )
