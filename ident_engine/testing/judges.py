"""Checks of the parts that judge fits: tests, criteria, schemes and sensitivities."""

import math
from collections.abc import Sequence

import attrs
import numpy as np
from scipy.special import bdtrc

from ident_engine.contracts import (
    ComparisonTest,
    Criterion,
    Scheme,
    Sensitivity,
    Split,
    Trial,
    Verdict,
)
from ident_engine.engine import Engine
from ident_engine.fitting.fit import Fit
from ident_engine.fitting.judges import SchemeTest
from ident_engine.testing.bench import (
    linear_fitter,
    nested_fits,
    plant,
    problem_of,
    require,
    require_close,
)

_TRIALS = 200
_LEVEL_IF_NONE = 0.2  # AIC keeps one useless parameter 16% of the time
_BAD_LUCK = 1e-3


def _verdict(
    test: ComparisonTest, larger: Fit, smaller: Fit, engine: Engine, seed: int = 0
) -> Verdict:
    verdict = test.compare(larger, smaller, Trial(fitter=linear_fitter(engine, seed)))
    require(isinstance(verdict, Verdict), "compare must return a Verdict")
    return verdict


def detects_a_missing_input(test: ComparisonTest, engine: Engine) -> None:
    """It keeps an input that matters, on well-formed and repeatable evidence."""
    lacking, exact, _ = nested_fits(engine)
    verdict, again = (_verdict(test, exact, lacking, engine) for _ in range(2))
    require(verdict.keep_larger, "it drops an input that explains most of the target")
    require(verdict.p_value is None or 0 <= verdict.p_value <= 1, "p_value is outside 0 to 1")
    require(verdict == again, "the same comparison gives two verdicts")


def holds_its_false_alarm_rate(test: ComparisonTest, engine: Engine) -> None:
    """It keeps a useless input no more often than its `level` allows."""
    level, alarms = getattr(test, "level", _LEVEL_IF_NONE), 0
    for seed in range(_TRIALS):
        _, exact, padded = nested_fits(engine, seed)
        alarms += _verdict(test, padded, exact, engine, seed).keep_larger
    require(
        not alarms or bdtrc(alarms - 1, _TRIALS, level) > _BAD_LUCK,
        f"{alarms} false alarms in {_TRIALS} trials are too many for a level of {level}",
    )


def prefers_the_true_model(criterion: Criterion, engine: Engine) -> None:
    """Always to one that lacks an input, and mostly to one with a useless input."""
    scores = np.array([list(map(criterion.score, nested_fits(engine, s))) for s in range(20)])
    lacking, exact, padded = scores.T
    require(np.isfinite(scores).all(), "a score is not finite")
    require((exact < lacking).all(), "lower must be better")
    require((exact < padded).mean() > 0.5, "it does not charge for a useless parameter")
    require_close(list(map(criterion.score, nested_fits(engine))), scores[0], "a score changed", 0)


def _splits(scheme: Scheme, engine: Engine) -> Sequence[Split]:
    return scheme.splits(problem_of(engine, plant()), np.random.default_rng(0))


def splits_without_leaks(scheme: Scheme, engine: Engine) -> None:
    """No row is both trained on and tested on, and none holds a sample of the other side."""
    problem, splits = problem_of(engine, plant()), _splits(scheme, engine)
    rows = len(problem.rows)
    require(len(splits), "there is no split")
    for split in splits:
        for side in (split.train, split.test):
            valid = len(side) and side.dtype.kind in "iu" and 0 <= side.min() <= side.max() < rows
            require(valid, "each side of a split must hold indices of the problem's rows")
        require(not np.isin(split.test, split.train).any(), "a test row is also a training row")
        gap = np.abs(problem.rows[split.test, None] - problem.rows[split.train]).min()
        require(gap > problem.memory, "a test row and a training row share a lagged sample")


def splits_repeatably(scheme: Scheme, engine: Engine) -> None:
    """All randomness comes from the generator that it is given."""
    first, second = (
        [(split.train.tolist(), split.test.tolist()) for split in _splits(scheme, engine)]
        for _ in range(2)
    )
    require(first == second, "two sets of splits from the same seed differ")


def estimates_the_noise(scheme: Scheme, engine: Engine) -> None:
    """The risk of the true model is near the plant's noise variance."""
    risk = SchemeTest(scheme, "").measure(nested_fits(engine)[1], linear_fitter(engine))
    require(0.005 < risk < 0.02, f"the risk is {risk:.3g} where the noise variance is 0.01")


def sees_only_inputs_that_act(sensitivity: Sensitivity, engine: Engine) -> None:
    """Zero for an input with no weight, and not for one that matters."""
    fit = nested_fits(engine)[2]
    fit = attrs.evolve(fit, net=fit.net.at(np.append(fit.net.parameters[:-1], 0.0)))
    active, again, idle = (sensitivity.measure(fit, index) for index in (1, 1, 2))
    require(math.isfinite(active) and active, f"it is {active} for an input that matters")
    require(active == again, "the same fit gives two measures")
    require(abs(idle) <= 1e-6 * abs(active), f"it is {idle:.3g} for an input that the fit ignores")
