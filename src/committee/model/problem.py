"""What is to be learned, and by whom."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from committee.errors import InputError
from committee.validation import NonNegative, Settings, Whole, refusal, setting

MAX_HIDDEN = 100_000
MAX_TEMPERATURE = 1e6

if TYPE_CHECKING:
    HiddenUnits = float
else:
    HiddenUnits = (
        Annotated[Whole, Field(ge=1, le=MAX_HIDDEN)] | Annotated[float, Field(ge=math.inf)]
    )


@dataclass(frozen=True, kw_only=True)
class Problem(Settings):
    """A student committee that learns from a teacher committee of the same shape.

    A problem has no load: a learning curve is one problem at many loads. Make a changed copy with
    `problem.replace(weights="binary")`.

    Parameters
    ----------
    n_hidden : int or math.inf
        K, the number of perceptrons that vote. Infinity selects the large-K theory.
    weights : {"continuous", "binary"}
        Each unit lies on the sphere of radius √N, or has weights ±1.
    input_distribution : {"binary", "gaussian"}, optional
        By default binary for binary weights, and Gaussian otherwise. The theory is the same.
    temperature : float or "matched"
        T ≥ 0. A student with E mistakes has the weight exp(−E/T). At the matched temperature this
        is the true posterior, so with noise-free labels "matched" means 0.
    """

    n_hidden: HiddenUnits = setting(
        3,
        "K, the number of hidden units; inf selects the large-K theory.",
        f"a whole number from 1 to {MAX_HIDDEN:,}, or inf",
    )
    weights: Literal["continuous", "binary"] = setting(
        "continuous", "continuous (on a sphere) or binary (±1).", "continuous or binary"
    )
    input_distribution: Literal["binary", "gaussian"] | None = setting(
        None, "binary (±1) or gaussian; by default as the weights.", "binary or gaussian"
    )
    temperature: Annotated[NonNegative, Field(le=MAX_TEMPERATURE)] | Literal["matched"] = setting(
        "matched",
        "T ≥ 0; matched is that of Bayesian learning, which is 0.",
        f"a number from 0 to {MAX_TEMPERATURE:,.0f}, or matched",
    )

    @property
    def effective_temperature(self) -> float:
        """T as a number."""
        return 0.0 if self.temperature == "matched" else abs(self.temperature)  # never −0.0

    @property
    def effective_input_distribution(self) -> str:
        """The distribution of the inputs, with the default filled in."""
        return self.input_distribution or ("binary" if self.weights == "binary" else "gaussian")

    @property
    def beta(self) -> float:
        """1/T, which is infinite at T = 0."""
        return 1 / self.effective_temperature if self.effective_temperature else math.inf

    def described(self) -> dict[str, float | str]:
        """The settings as results record them, with every default filled in."""
        return {
            "n_hidden": self.n_hidden,
            "weights": self.weights,
            "input_distribution": self.effective_input_distribution,
            "temperature": self.effective_temperature,
        }


def require_problem(problem: object) -> None:
    """Refuse a first argument that is not a `Problem`."""
    if not isinstance(problem, Problem):
        raise refusal("problem", problem, "give a committee.Problem")


def finite_hidden(problem: Problem) -> int:
    """K, for work that needs a real network."""
    require_problem(problem)
    if math.isinf(problem.n_hidden):
        raise InputError("n_hidden=inf exists only in theory: give a finite number of units.")
    return int(problem.n_hidden)
