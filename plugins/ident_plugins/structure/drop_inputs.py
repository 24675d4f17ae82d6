"""Backward selection with the training discipline that a fair comparison needs."""

import attrs
import numpy as np

from ident_engine.toolkit import (
    Cell,
    ComparisonTest,
    Context,
    Fit,
    Fitter,
    Regressor,
    ResizesUnits,
    Study,
    Trial,
    Verdict,
    best_of,
    evidence,
    gradient,
    names,
    offers,
    part,
)
from ident_plugins.structure.sizing import (
    MANY,
    StructureStep,
    alternatives,
    can_afford_more,
    fit_of,
    log_ratio,
    regrown,
)

_PLAIN_COST = 0.2  # of the noise variance
_ATTEMPTS = 4
_SIDE_BY_SIDE = 6
_ECONOMICAL = 60.0  # in the criterion
_OBVIOUS = 2.0  # ln of a ratio of SSEs that more units will not make up


@attrs.frozen(kw_only=True)
class DropInputs(StructureStep):
    """Tries to remove each regressor, the cheapest first.

    The smaller model starts from the larger. Before a regressor is ruled necessary, the smaller
    model spends the freed parameters on more units, or extra lags would stand in for units. If
    it then beats the larger one, that was undertrained, and starts again from the smaller.
    """

    test: ComparisonTest = part("score")

    def run_target(self, study: Study, target: str, context: Context) -> Study:
        fit = fit_of(study, target, "drop-inputs")
        shares = alternatives(study.states[target].pool or ())
        table: list[dict[str, Cell]] = []
        untried = [each for each in fit.problem.regressors if each not in study.settings.keep]
        dropped: list[Regressor] = []
        last_stayed = False
        # Once one has stayed, the dearer ones are likely to, so they are tried side by side.
        while wave := _cheapest_first(fit, untried)[: _SIDE_BY_SIDE if last_stayed else 1]:
            tasks = [
                (fit, each, shares.get(each, 1.0), self.fitter(study, context), study)
                for each in wave
            ]
            what = f"{target} without {names(study, wave)}"
            for regressor, (result, row) in zip(
                wave, context.map(self._tried_without, tasks, what), strict=True
            ):
                untried.remove(regressor)
                table.append({"without": names(study, [regressor]), **row})
                if not (last_stayed := regressor in result.problem.regressors):
                    dropped.append(regressor)
                    fit = result
                    break  # the others were judged beside it
                fit = best_of(fit, result)
        if not table:
            return study
        decision = f"keeps {names(study, fit.problem.regressors)}; drops {names(study, dropped)}"
        return study.with_fit(fit).noting(target, decision, table, topic="inputs")

    def _tried_without(
        self, fit: Fit, regressor: Regressor, share: float, fitter: Fitter, study: Study
    ) -> tuple[Fit, dict[str, Cell]]:
        trial = Trial(fitter=fitter, alternatives=share)
        smaller = fitter.without_input(fit, fit.problem.regressors.index(regressor))
        needed, verdict = self._judged(fit, smaller, trial)
        for attempt in range(_ATTEMPTS if can_afford_more(fit, study) else 1):
            obvious = log_ratio(fit, smaller) > _OBVIOUS / (1 + attempt / 2)
            if not needed or obvious or not offers(fit.problem.family, ResizesUnits):
                break
            # Go on from the smaller model, then afresh: its minimum may be only a local one.
            start = fitter.cold(smaller.problem, smaller.net.units) if attempt % 2 else smaller
            rival = regrown(start, fit.freedom + attempt * len(fit.problem.regressors), fitter)
            smaller = min(smaller, rival, key=lambda each: _charged(each, fit))
            if smaller.deviance < fit.deviance and smaller.freedom <= fit.freedom:
                fit = best_of(fit, fitter.with_input(smaller, regressor))
            needed, verdict = self._judged(fit, smaller, trial)
        row: dict[str, Cell] = {
            "SSE ratio": float(np.exp(min(log_ratio(fit, smaller), 600))),
            **evidence(verdict),
            "regressor": "kept" if needed else "dropped",
        }
        return fit if needed else smaller, row

    def _judged(self, larger: Fit, smaller: Fit, trial: Trial) -> tuple[bool, Verdict]:
        """A regressor is needed if it is decisive, or if it helps and the test asks for it.

        Units can stand in for a true lag too. So where the model with the regressor is by far
        the more economical, the test's level is not divided among the alternatives.
        """
        economy = self.criterion.score(smaller) - self.criterion.score(larger)
        if economy > _ECONOMICAL and smaller.deviance > larger.deviance:
            trial = attrs.evolve(trial, alternatives=1.0)
        verdict = self.test.compare(larger, smaller, trial)
        helps = _charged(smaller, larger) - larger.deviance > np.log(larger.rows)
        return bool(self.is_decisive(larger, smaller) or (verdict.keep_larger and helps)), verdict


def _charged(smaller: Fit, larger: Fit) -> float:
    """The deviance, plus what parameters beyond the larger model's would gain by chance."""
    return smaller.deviance + 2 * max(smaller.freedom - larger.freedom, 0)


def _cheapest_first(fit: Fit, untried: list[Regressor]) -> list[Regressor]:
    """Of very many regressors, only the doubtful ones are worth a training each."""
    costs = _immediate_costs(fit) if untried else {}
    most = _PLAIN_COST * fit.loss.dispersion if len(costs) > MANY else np.inf
    return sorted((each for each in untried if not costs[each] > most), key=costs.__getitem__)


def _immediate_costs(fit: Fit) -> dict[Regressor, float]:
    """The mean square change if each regressor gave way to its regression on the others."""
    x = fit.problem.x - fit.problem.x.mean(axis=0)
    precision = np.linalg.inv(x.T @ x + 1e-12 * len(x) * np.eye(x.shape[1]))
    own = x @ precision / np.diag(precision)
    changes = own * gradient(fit.problem.family, fit.net, fit.problem.x)
    return dict(zip(fit.problem.regressors, (changes**2).mean(axis=0).tolist(), strict=True))
