"""What the structure steps share: how much they may do, and growing a fit to its best size."""

import attrs

from ident_engine.errors import RecipeError
from ident_engine.toolkit import (
    Context,
    Criterion,
    Fit,
    Fitter,
    Regressor,
    SizesItself,
    Study,
    TargetStep,
    Trainer,
    best_of,
    has_units,
    memory_of,
    offers,
    part,
)

_DECISIVE = 0.22  # ln of a ratio of SSEs
_DECISIVE_GAIN = 60.0  # in the criterion
FEW = 6  # regressors; so few are cheap to train on, and to test again after a change
MANY = 12  # regressors; with more, a plant has long memory rather than a short structure


@attrs.frozen
class Allowance:
    """The most rows, parameters of a network, and iterations of one training; and up to how
    many rows times regressors a doubtful verdict gets more trainings."""

    rows: int
    parameters: int
    iterations: int
    second_tries: int


ALLOWANCES = {
    "quick": Allowance(1000, 50, 20, 0),
    "normal": Allowance(2000, 100, 50, 6000),
    "thorough": Allowance(6000, 160, 100, 30_000),
}


@attrs.frozen(kw_only=True)
class StructureStep(TargetStep):
    """A step that trains with `trainer` and sizes by `criterion`, as far as the effort allows."""

    trainer: Trainer = part("levenberg-marquardt", carried=True)
    criterion: Criterion = part("bic")

    def fitter(self, study: Study, context: Context) -> Fitter:
        return Fitter(self.trainer, context.rng(), ALLOWANCES[study.settings.effort].iterations)

    def resized(self, fit: Fit, fitter: Fitter, study: Study) -> Fit:
        """The fit with units added, or else removed, for as long as the criterion gains."""
        family, score = fit.problem.family, self.criterion.score
        if offers(family, SizesItself) or not has_units(family) or not fit.problem.regressors:
            return fit
        most = min(ALLOWANCES[study.settings.effort].parameters, fit.rows // 4)
        best = latest = fit
        patience = 3 if can_afford_more(fit, study) else 2
        while latest.net.units < best.net.units + patience and latest.freedom < most:
            units, latest = latest.net.units, fitter.grown(latest)
            if latest.net.units <= units:
                break
            best = min(best, latest, key=score)
        while best.net.units and score(smaller := fitter.shrunk(best)) < score(best):
            best = smaller
        return best

    def is_decisive(self, larger: Fit, smaller: Fit) -> bool:
        """Whether the larger fit is so much better that no test is needed.

        A score test cannot see an effect that is strong at a few rows only; this can.
        """
        gain = self.criterion.score(smaller) - self.criterion.score(larger)
        ratio = log_ratio(larger, smaller)
        return ratio > _DECISIVE and gain > max(ratio * larger.rows / 2, _DECISIVE_GAIN)


def can_afford_more(fit: Fit, study: Study) -> bool:
    """Whether the job is small enough for trainings that only sometimes change a verdict."""
    size = fit.rows * len(study.data.targets) * len(fit.problem.regressors)
    allowance = ALLOWANCES[study.settings.effort]
    return size <= allowance.second_tries and fit.freedom <= 0.8 * allowance.parameters


def log_ratio(larger: Fit, smaller: Fit) -> float:
    """ln(SSE_small / SSE_large), or its like under a robust loss."""
    return (smaller.deviance - larger.deviance) / larger.rows


def regrown(fit: Fit, parameters: int, fitter: Fitter) -> Fit:
    """The fit with units added until it has about that many parameters, at least one."""
    for _ in range(3):
        fit = best_of(fit, fitter.grown(fit))
        if fit.freedom >= parameters:
            break
    return fit


def fit_of(study: Study, target: str, step: str) -> Fit:
    """The current fit, which the step needs."""
    fit = study.states[target].fit
    if fit is None:
        raise RecipeError(f"The step {step!r} needs a model. Put choose-family or train before it.")
    return fit


def alternatives(pool: tuple[Regressor, ...]) -> dict[Regressor, float]:
    """By how much a test's level is divided for each candidate.

    The shares add up to one over the pool, and short lags, being likelier, get the larger ones.
    """
    rarity = {each: max(memory_of([each]), 1) + 2.0 for each in pool}
    total = sum(1 / value for value in rarity.values())
    return {each: value * total for each, value in rarity.items()}
