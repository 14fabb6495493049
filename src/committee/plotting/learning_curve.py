"""Errors against load, from any number of theories and simulations."""

import collections
from collections.abc import Sequence

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from committee.errors import InputError
from committee.plotting.simulation_points import draw_points
from committee.plotting.style import (
    COLOURS,
    LOAD_LABELS,
    Legend,
    Settings,
    differing,
    in_words,
    theory_name,
)
from committee.plotting.theory_lines import draw_branches, mark_thresholds, thresholds_in
from committee.results.provenance import settings_of

_QUANTITIES = {
    "generalization_error": r"generalization error $\epsilon_g$",
    "training_error": r"training error $\epsilon_t$",
    "bayes_error": "Bayes rule",
    "optimal_error": "optimal committee",
    "posterior_mean_error": "posterior-mean committee",
}
# Results that differ in these get colours of their own.
_PHYSICS = ("weights", "temperature", "approximation")
# Simulations that differ in these say so beside their markers.
_PROTOCOL = ("n_hidden", "n_inputs", "input_distribution", "sweeps", "anneal")


def draw_learning_curve(ax: Axes, tables: Sequence[xr.Dataset]) -> Legend:
    """Draw tables of `solve` as lines and tables of `simulate` as points."""
    legend, unit = Legend(), _shared_unit(tables)
    theories = [table for table in tables if table.attrs["verb"] == "solve"]
    simulations = [table for table in tables if table.attrs["verb"] == "simulate"]
    palette = _Palette(legend, [settings_of(table) for table in [*theories, *simulations]])

    marks = collections.defaultdict(list)
    one_theory = not differing([settings_of(table) for table in theories], ["approximation"])
    for table in theories:
        heading = theory_name(settings_of(table)) if one_theory else "large-K theories"
        legend.add(2, f"{heading}:", linestyle="")
        draw_branches(ax, legend, table, unit, palette.colours(table))
        for name, load in thresholds_in(table, unit).items():
            marks[float(f"{load:.6g}")].append(name)
    protocol = differing([settings_of(table) for table in simulations], _PROTOCOL)
    captions = [in_words(settings_of(table), protocol) for table in simulations]
    for table, caption in zip(simulations, captions, strict=True):
        number, suffix = list(dict.fromkeys(captions)).index(caption), caption and f", {caption}"
        draw_points(ax, legend, table, unit, palette.colours(table), number=number, caption=suffix)

    loads = np.concatenate([table[unit].values for table in simulations or theories])
    if loads.min() > 0 and np.median(loads) < loads.max() / 8:  # most would crowd at the left
        ax.set_xscale("log")
    else:
        ax.set_xlim(left=-0.02 * ax.get_xlim()[1])
    top = ax.get_ylim()[1]
    ax.set(xlabel=LOAD_LABELS[unit], ylabel=r"error, $\epsilon$", ylim=(-0.035 * top, top))
    mark_thresholds(ax, marks)
    return legend


def _shared_unit(tables: Sequence[xr.Dataset]) -> str:
    """The unit of load that was asked for, or else the one that every table has."""
    asked = [table["load"].attrs["unit"] for table in tables]
    for unit in asked:
        if all(table[unit].notnull().all() for table in tables):
            return str(unit)
    raise InputError(
        "At n_hidden=inf, loads given as alpha and as examples_per_input belong to different "
        "regimes and share no axis: plot them apart."
    )


class _Palette:
    """One colour for each quantity of each physical setting, shared by theory and simulation."""

    def __init__(self, legend: Legend, all_settings: Sequence[Settings]) -> None:
        self._legend, self._all_settings = legend, all_settings
        self._distinguishing = differing(all_settings, _PHYSICS)
        # With one setting, each quantity keeps its usual colour whichever others are drawn.
        self._series = [] if self._distinguishing else [(name, "") for name in _QUANTITIES]

    def colours(self, table: xr.Dataset) -> dict[str, str]:
        settings = settings_of(table)
        # A simulation has no approximation. It takes the colours of the first theory that fits.
        alike = next(each for each in self._all_settings if _agree(each, settings))
        caption = in_words(alike, self._distinguishing)
        colours = {}
        for quantity, name in _worth_drawing(table).items():
            series = (quantity, caption)
            if series not in self._series:
                self._series.append(series)
            colours[quantity] = COLOURS[self._series.index(series) % len(COLOURS)]
            label = f"{name}, {caption}" if caption else name
            self._legend.add(0, label, color=colours[quantity], linewidth=4)
        return colours


def _worth_drawing(table: xr.Dataset) -> dict[str, str]:
    """The quantities, with their names, that are neither always zero nor hidden by another."""
    shown = {
        quantity: name
        for quantity, name in _QUANTITIES.items()
        if quantity == "generalization_error" or (quantity in table and table[quantity].max() > 0)
    }
    if "bayes_error" in shown and table["optimal_error"].equals(table["bayes_error"]):
        shown["bayes_error"] = "Bayes rule and optimal committee"
        del shown["optimal_error"], shown["posterior_mean_error"]
    return shown


def _agree(first: Settings, second: Settings) -> bool:
    return all(first[name] == second[name] for name in _PHYSICS if name in first and name in second)
