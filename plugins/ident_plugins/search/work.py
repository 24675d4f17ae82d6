"""The cost of a search, in a unit of about one second on one present-day core.

These are formulas and not clocks, so that a search is the same on every run.
"""

from collections.abc import Sequence

from ident_engine.toolkit import Fit, is_linear_in_parameters

_SETUP_ITERATIONS = 3  # what preparing a training costs


def iteration_work(parameters: int, rows: int, targets: int, *, free_run: bool) -> float:
    """One iteration of training."""
    per_row = parameters**2 / 4.5e10 + parameters * 2.5e-9
    if free_run:
        per_row = targets * (per_row + parameters * 4.5e-9 + 9e-8)
    return (3e-4 * targets if free_run else 8e-5) + parameters**3 / 4e10 + rows * per_row


def training_work(fits: Sequence[Fit]) -> float:
    """The training that gave these fits, together."""
    parameters, first = sum(len(fit.net.parameters) for fit in fits), fits[0]
    each = iteration_work(parameters, first.rows, len(fits), free_run=first.horizon > 1)
    robust = first.problem.loss != "squared"
    return (first.iterations + _SETUP_ITERATIONS) * each * (1.5 if robust else 1.0)


def start_work(fit: Fit) -> float:
    """The cold start before that training, which is dear where it chooses terms."""
    if not fit.net.units or not is_linear_in_parameters(fit.problem.family):
        return 1e-3
    size = min(len(fit.problem.regressors), 12) / 12
    return 1e-3 + size**2 * (0.01 + 3e-5 * min(fit.rows, 20_000))


def run_work(parameters: int, rows: int, data_rows: int) -> float:
    """A free run over `rows` of data that has `data_rows` in all."""
    return 4e-4 + 3e-8 * data_rows + rows * (4e-8 + 1.5e-9 * parameters)
