"""Theory as lines: solid in equilibrium, dashed if metastable, dotted if unstable."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from committee.numerics.arrays import Floats
from committee.plotting.style import NEUTRAL, SMOOTH_POINTS, THRESHOLD_LABELS, Legend
from committee.results.provenance import settings_of
from committee.results.status import NO_ROW

# For each kind of solution: its line style and opacity.
_KINDS = {
    "equilibrium": ("-", 1.0),
    "metastable": ("--", 1.0),
    "unstable": (":", 1.0),
    "negative entropy": ("--", 0.3),
}
_ROOM_FOR_LABELS = 1.18


def draw_branches(
    ax: Axes, legend: Legend, table: xr.Dataset, unit: str, colours: Mapping[str, str]
) -> None:
    """One line for each branch and each quantity in `colours`."""
    thresholds = list(thresholds_in(table, unit).values())
    if settings_of(table)["regime"] == "many-examples" and (table["load"] > 0).any():
        table = table.isel(load=table["load"] > 0)  # the error jumps from ½ at zero
    for name in table["branch"].values:
        branch = table.sel(branch=name).sortby(unit)
        branch = branch.isel(load=~branch["status"].isin([NO_ROW, "failed"]))
        kinds = np.select(
            [branch["status"] == "negative-entropy", branch["equilibrium"], branch["stable"]],
            ["negative entropy", "equilibrium", "metastable"],
            "unstable",
        )
        loads = branch[unit].values
        for kind, stretch in _stretches(loads, kinds.tolist(), thresholds):
            linestyle, alpha = _KINDS[kind]
            style: dict[str, Any] = {"linestyle": linestyle, "alpha": alpha}
            legend.add(3 + list(_KINDS).index(kind), kind, **style)
            dots: dict[str, Any] = {}
            if len(loads) < SMOOTH_POINTS:
                dots = {"marker": ".", "markevery": np.isin(stretch, loads).tolist()}
            for quantity, colour in reversed(list(colours.items())):
                errors = np.interp(stretch, loads, branch[quantity].values)
                ax.plot(stretch, errors, color=colour, **style, **dots)


def thresholds_in(table: xr.Dataset, unit: str) -> dict[str, float]:
    """The finite thresholds that a table stores, in this unit of load."""
    if "threshold_alpha" not in table:
        return {}
    alphas = table["threshold_alpha"].to_series().dropna()
    scale = 1.0 if unit == "alpha" else float(table[unit].max() / table["alpha"].max())
    return {str(name): alpha * scale for name, alpha in alphas.items()}


def mark_thresholds(ax: Axes, marks: Mapping[float, list[str]]) -> None:
    """Vertical lines at the loads, each labelled with the names of its thresholds."""
    left, right = ax.get_xlim()
    visible = {load: names for load, names in marks.items() if left < load < right}
    bottom, top = ax.get_ylim()
    ax.set_ylim(bottom, top * (_ROOM_FOR_LABELS if visible else 1))
    for load, names in visible.items():
        ax.axvline(load, color=NEUTRAL, linewidth=0.6, zorder=1)
        ax.annotate(
            "\n".join(THRESHOLD_LABELS.get(name, name) for name in dict.fromkeys(names)),
            (load, 1),
            (-1, -4) if "spinodal" in names else (3, -4),
            xycoords=("data", "axes fraction"),
            textcoords="offset points",
            rotation=90,
            horizontalalignment="right" if "spinodal" in names else "left",
            verticalalignment="top",
            fontsize="small",
            color=NEUTRAL,
        )


def _stretches(
    loads: Floats, kinds: list[str], thresholds: list[float]
) -> Iterator[tuple[str, Floats]]:
    """Runs of loads of one kind. Neighbouring runs meet at the threshold between them."""

    def border(after: int) -> list[float]:
        if not 0 < after < len(loads):
            return []
        low, high = loads[after - 1], loads[after]
        return [next((each for each in thresholds if low <= each <= high), (low + high) / 2)]

    first = 0
    for kind, run in itertools.groupby(kinds):
        last = first + len(list(run))
        yield kind, np.unique([*border(first), *loads[first:last], *border(last)])
        first = last
