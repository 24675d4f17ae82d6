"""A step that holds other steps."""

import attrs
from attrs.validators import ge

from ident_engine.toolkit import Context, Regressor, Step, Study, run_on
from ident_plugins.structure.sizing import ALLOWANCES, FEW, MANY


@attrs.frozen(kw_only=True)
class Repeat:
    """Runs `steps` on each target until a round ends on regressors that it has had before, at
    most `rounds` times (once at quick effort). If the last step of the last round changed the
    regressors, the first step runs once more."""

    steps: tuple[Step, ...]
    rounds: int = attrs.field(default=3, validator=ge(1))

    def run(self, study: Study, context: Context) -> Study:
        for target in study.states:
            seen: list[frozenset[Regressor]] = []
            for _ in range(1 if study.settings.effort == "quick" else self.rounds):
                first = frozenset(study.states[target].regressors)
                study = run_on(study, target, self.steps[:-1], context)
                before = frozenset(study.states[target].regressors)
                study = run_on(study, target, self.steps[-1:], context)
                settled = before == frozenset(study.states[target].regressors)
                confirmed = settled and (first == before or len(before) > FEW)
                sprawls = len(before) > MANY * (1 if seen else 2) or _is_no_short_law(study, target)
                if confirmed or before in seen or sprawls:
                    break
                seen.append(before)
            if not settled and not _is_no_short_law(study, target):
                study = run_on(study, target, self.steps[:1], context)
        return study


def _is_no_short_law(study: Study, target: str) -> bool:
    """Whether the model has more than a few regressors, and has used up its parameters too.
    Further rounds would then cost much and settle nothing."""
    fit, most = study.states[target].fit, ALLOWANCES[study.settings.effort].parameters
    return fit is not None and len(fit.problem.regressors) > FEW and fit.freedom > 0.9 * most
