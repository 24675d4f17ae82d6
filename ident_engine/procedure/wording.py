"""The words and columns that steps share in the trail."""

from collections.abc import Iterable

from ident_engine.contracts import Verdict
from ident_engine.data.regressors import Regressor
from ident_engine.fitting.fit import Fit
from ident_engine.procedure.study import Study
from ident_engine.text import Cell, counted, listing


def names(study: Study, regressors: Iterable[Regressor]) -> str:
    """Regressors as a list in a sentence."""
    return listing(regressor.label(study.data.static) for regressor in regressors)


def size_text(fit: Fit) -> str:
    """Such as '4 units, 24 parameters'."""
    return f"{counted(fit.net.units, 'unit')}, {counted(len(fit.net.parameters), 'parameter')}"


def part_name(part: object) -> str:
    """What to call a part in the trail: its `name`, or else its class."""
    return str(getattr(part, "name", type(part).__name__.lower()))


def evidence(verdict: Verdict) -> dict[str, Cell]:
    """A verdict's columns in a table of the trail."""
    cells = {"statistic": verdict.statistic, "threshold": verdict.threshold, "p": verdict.p_value}
    return {heading: value for heading, value in cells.items() if value is not None}
