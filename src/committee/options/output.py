"""The options that say where a command's result goes."""

from dataclasses import dataclass
from typing import Literal

from committee.validation import Settings, setting

PLOT_SUFFIXES = (".png", ".pdf", ".svg")


@dataclass(frozen=True, kw_only=True)
class Display(Settings):
    """What the terminal shows."""

    format: Literal["table", "csv", "json"] = setting(
        "table",
        "What goes to standard output: a short table, or all columns as csv or json.",
        "table, csv or json",
    )
    quiet: bool = setting(False, "Show no progress.", "true or false")
