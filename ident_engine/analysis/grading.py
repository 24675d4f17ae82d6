"""One target's scores and checks, and the grade and the verdict that they earn."""

from collections.abc import Mapping
from typing import Literal

import attrs

from ident_engine.analysis.residuals import Check
from ident_engine.model.scores import Score
from ident_engine.text import Cell, listing

COLUMNS = (
    "",
    "RMSE",
    "fit %",
    "R^2",
    "in 95% interval",
    "linear RMSE",
    "linear fit %",
    "linear R^2",
)
_NAMES = {"one-step": "one-step prediction", "free-run": "free run", "prediction": "prediction"}
_POOR_FIT = 50.0  # percent
_CLEARLY_WORSE = 2.0  # points of fit


@attrs.frozen(kw_only=True)
class Scores:
    """One way of running: the model's score and the linear baseline's, each None if that run
    diverged, and the share of the measurements inside the model's 95% interval."""

    model: Score | None
    linear: Score | None
    coverage: float | None

    def cells(self) -> list[Cell]:
        """A row under `COLUMNS`, less its name."""
        coverage = None if self.coverage is None else f"{self.coverage:.1%}"
        return [*_cells(self.model), coverage, *_cells(self.linear)]


def _cells(score: Score | None) -> list[Cell]:
    if score is None:
        return ["diverged", None, None]
    return [score.rmse, round(score.fit, 1), round(score.r2, 4)]


@attrs.frozen(kw_only=True, eq=False)
class TargetValidation:
    """`scores` goes from "one-step" to "free-run"; a static model has only "prediction".

    The verdict is on `judged`: the free run, or one step where there is no input to drive a run.
    """

    scores: Mapping[str, Scores]
    judged: str
    checks: tuple[Check, ...]

    @property
    def failed(self) -> tuple[str, ...]:
        """The names of the residual checks that fail."""
        return tuple(check.name for check in self.checks if check.status == "fail")

    @property
    def rows(self) -> list[list[Cell]]:
        """The scores under `COLUMNS`."""
        return [[name, *each.cells()] for name, each in self.scores.items()]

    @property
    def grade(self) -> Literal["good", "usable", "doubtful", "poor"]:
        """Poor if the run diverges or does no better than the mean. Doubtful if it fits under
        50% or clearly worse than the linear baseline. Else good, or usable if a check fails."""
        judged = self.scores[self.judged]
        if judged.model is None or judged.model.fit <= 0:
            return "poor"
        beaten = judged.linear is not None and judged.linear.fit > judged.model.fit + _CLEARLY_WORSE
        if beaten or judged.model.fit < _POOR_FIT:
            return "doubtful"
        return "usable" if self.failed else "good"

    @property
    def verdict(self) -> str:
        """The main score and the outcome of the checks, in two sentences."""
        judged, text = self.scores[self.judged], f"The {_NAMES[self.judged]} "
        if judged.model is None:
            text += "diverges."
        else:
            linear = f"fits {judged.linear.fit:.1f}%" if judged.linear else "diverges"
            text += f"fits {judged.model.fit:.1f}% (RMSE {judged.model.rmse:.4g}); "
            text += f"a linear model on the same regressors {linear}."
        if self.failed:
            return f"{text} The errors hold more than noise; failed checks: {listing(self.failed)}."
        if all(check.status == "skipped" for check in self.checks):
            return f"{text} No residual check could be made."
        return f"{text} No residual check fails."
