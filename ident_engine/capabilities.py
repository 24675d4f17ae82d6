"""What a part may offer beyond its contract. The engine has a fallback for each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeGuard, runtime_checkable

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.random import Generator

    from ident_engine.arrays import Array
    from ident_engine.contracts import Family
    from ident_engine.fitting.fit import Fit
    from ident_engine.fitting.fitter import Fitter
    from ident_engine.fitting.net import Net
    from ident_engine.fitting.problem import Problem


def offers[Capability](
    part: object, capability: Callable[..., Capability]
) -> TypeGuard[Capability]:
    """Whether `part` has all the methods of one of the protocols below."""
    protocol: Any = capability
    return issubclass(type(part), protocol)


def is_linear_in_parameters(family: Family) -> bool:
    """A family says so with `linear_in_parameters = True`."""
    return bool(getattr(family, "linear_in_parameters", False))


def has_units(family: Family) -> bool:
    """A family of one size only says so with `has_units = False`."""
    return bool(getattr(family, "has_units", True))


@runtime_checkable
class HasJacobian(Protocol):
    """A family's derivatives by its parameters. Fallback: finite differences."""

    def jacobian(self, net: Net, x: Array) -> Array:
        """(rows, parameters), in an array that the caller may overwrite."""


@runtime_checkable
class HasGradient(Protocol):
    """A family's derivatives by its inputs. Fallback: finite differences."""

    def gradient(self, net: Net, x: Array) -> Array:
        """(rows, inputs)."""


@runtime_checkable
class HasFormula(Protocol):
    """A family's value for one row. Fallback: free runs loop in Python, and nothing exports.

    It is compiled by numba for free runs, and traced with symbols for equations and exports.
    So it is a static method that only indexes its arguments, does arithmetic, calls NumPy's
    scalar functions, and branches on `shape` alone.
    """

    @staticmethod
    def formula(x: Any, parameters: Any, shape: Any) -> Any:
        """The output at `x`. `shape` is `Net.shape`: inputs, units, then the layout."""


@runtime_checkable
class ResizesUnits(Protocol):
    """A family that changes size by one unit, keeping what it learned. Fallback: a cold start."""

    def add_unit(self, net: Net, x: Array, residuals: Array, rng: Generator) -> Net:
        """A start with one more unit, aimed at the residuals."""

    def drop_unit(self, net: Net, x: Array) -> Net:
        """A start without the unit that is missed least."""


@runtime_checkable
class ResizesInputs(Protocol):
    """A family that changes its inputs, keeping what it learned. Fallback: a cold start."""

    def add_input(self, net: Net, x: Array) -> Net:
        """Nearly the same function, with the last column of `x` as a further input."""

    def drop_input(self, net: Net, x: Array, index: int) -> Net:
        """Nearly the same function on the rows of `x`, without the column `index`."""


@runtime_checkable
class SizesItself(Protocol):
    """A family that can choose its own size as it starts. Fallback: a default size."""

    def sized_start(self, x: Array, y: Array, rng: Generator) -> Net:
        """A start with as many units as the data supports."""


@runtime_checkable
class Merges(Protocol):
    """A family whose average is one wider net. Fallback: the best single fit."""

    def merge(self, nets: Sequence[Net]) -> Net:
        """The mean of nets on the same inputs."""


@runtime_checkable
class Reframes(Protocol):
    """A family that stays itself under linear changes of its inputs and output. Fallback: only
    fits on the same regressors are averaged."""

    def reframe(self, net: Net, inputs: Array, scale: float, added: Array) -> Net:
        """The net of `scale * f([1, z] @ inputs) + [1, z] @ added` on new inputs z."""


@runtime_checkable
class Trims(Protocol):
    """A sparse family that can shed the inputs it does not use. Fallback: they stay listed."""

    def trim(self, net: Net) -> tuple[Net, list[int]]:
        """The same function of fewer inputs, and their places among the old ones."""


@runtime_checkable
class Penalised(Protocol):
    """A family that says which parameters weight decay acts on. Fallback: none."""

    def penalty(self, net: Net) -> Array:
        """The weight of each parameter's square: (parameters,)."""


@runtime_checkable
class ChecksFamily(Protocol):
    """A trainer that cannot serve every family. Fallback: it serves all."""

    def check(self, family: Family) -> None:
        """Raise a ValueError that gives the reason, if the pairing makes no sense."""


@runtime_checkable
class TrainsJointly(Protocol):
    """A trainer whose problem spans a whole model. Fallback: one target at a time."""

    def train_jointly(
        self,
        fits: Sequence[Fit],
        weights: Sequence[float] | None = None,
        *,
        horizons: Sequence[int] | None = None,
        iterations: int | None = None,
    ) -> tuple[Fit, ...]:
        """The fits trained together, each target's errors multiplied by its weight."""


@runtime_checkable
class Measures(Protocol):
    """A test that compares by a number per fit. Fallback: fits are compared in pairs."""

    def measure(self, fit: Fit, fitter: Fitter) -> float:
        """The fit's number; lower is better."""


@runtime_checkable
class Scans(Protocol):
    """A test that can judge inputs that a fit lacks. Fallback: a larger fit is trained for each."""

    def scan(self, fit: Fit, columns: Array) -> Array:
        """The p-value of each column of (rows, candidates), which may have gaps."""


@runtime_checkable
class Blinds(Protocol):
    """A sensitivity that can be tested on held-out rows. Fallback: its spread over the refits."""

    def blinded(self, problem: Problem, index: int) -> Problem:
        """The problem without what only the regressor `index` tells."""
