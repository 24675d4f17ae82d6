"""The search for the model that simulates best."""

import attrs
import numpy as np

from ident_engine.errors import JobError, RecipeError
from ident_engine.toolkit import (
    Context,
    Family,
    RegressorGenerator,
    Study,
    Trainer,
    TrainsJointly,
    families_to_try,
    lags_of,
    offers,
    part,
    robust_spread,
    stretches,
)
from ident_plugins.search.candidate import Fits, Workshop, moved
from ident_plugins.search.deepening import choose_terms_again, deepen
from ident_plugins.search.exploring import Explorer
from ident_plugins.search.finals import finals
from ident_plugins.search.folds import folds_of
from ident_plugins.search.incumbent import Incumbent
from ident_plugins.search.judging import Judge
from ident_plugins.search.layouts import Layout, Past
from ident_plugins.search.moves import Moves
from ident_plugins.search.plan import MEDIUM, Plan
from ident_plugins.search.runs import run_errors
from ident_plugins.search.stability import stays_bounded, stress_values
from ident_plugins.search.telling import told_standing, told_winner

_FALLBACKS = 6


@attrs.frozen(kw_only=True)
class Search:
    """Keeps the selected structure if the data bears it out. Otherwise it searches `families`,
    lag ranges, sizes and training horizons by free runs on held-out blocks, and refits the winner
    on all rows. Setting `family` leaves only that one. `work` multiplies the effort's budget.
    """

    families: tuple[Family, ...] = part(
        [
            "linear",
            {"name": "polynomial", "most_terms": 80},
            "mlp",
            {"name": "polynomial", "degree": 5, "most_terms": 80},
        ]
    )
    family: Family | None = None
    lag_generator: RegressorGenerator = part({"name": "lags", "reach": 64})
    trainer: Trainer = part({"name": "levenberg-marquardt", "restarts": 1})
    refiner: Trainer = part("simulation-error")
    work: float = attrs.field(default=1.0, validator=attrs.validators.gt(0))

    def __attrs_post_init__(self) -> None:
        if not offers(self.refiner, TrainsJointly):
            raise ValueError("its refiner must train on free runs, as simulation-error does")
        families_to_try(self.trainer, self.families, self.family)

    def run(self, study: Study, context: Context) -> Study:
        selected = tuple(state.fit for state in study.states.values() if state.fit)
        if len(selected) < len(study.states):
            raise RecipeError("The step 'search' needs a model. Put choose-family before it.")
        # The structure steps may have used scattered rows, and free runs need stretches.
        selected = moved(selected, stretches(study.data, np.arange(len(study.data)), MEDIUM))
        explorer = self._explorer(study, selected, context)
        incumbent = Incumbent(selected, explorer)
        if _stands(incumbent, explorer):
            return told_standing(study, explorer, incumbent.finished)
        allowance = max(explorer.left(1.0), 0.1 * explorer.budget)
        for outcome in incumbent.rivals()[:_FALLBACKS]:
            if outcome is incumbent.outcome:
                if incumbent.is_steady_enough():
                    return told_standing(study, explorer, incumbent.finished)
                continue
            for fits in finals(outcome, explorer.judge, allowance, context):
                if explorer.judge.is_as_steady(fits, outcome):
                    return told_winner(study, explorer, outcome, fits, incumbent.filters_noise())
            allowance /= 2
        for fit in _without_feedback(explorer):
            remark = "Every model with feedback diverged, so this one has none."
            study = study.with_fit(fit).remarking(fit.problem.target, remark)
        return study

    def _explorer(self, study: Study, selected: Fits, context: Context) -> Explorer:
        assert offers(self.refiner, TrainsJointly)
        data, past = study.data, self._past(study, selected)
        plan = Plan(data=data, effort=study.settings.effort, feedback=past.under_feedback)
        folds = folds_of(data, plan.folds, context.rng())
        spreads = np.array([fit.problem.scaling.y_scale for fit in selected])
        judge = Judge(
            plan=plan,
            workshop=Workshop(
                past=past, selected=selected, trainer=self.trainer, refiner=self.refiner
            ),
            folds=folds,
            judged=np.any([fold.test for fold in folds], axis=0),
            spreads=spreads,
            stress=stress_values(data),
            ceilings=_ceilings(selected, spreads),
        )
        moves = Moves(families=families_to_try(self.trainer, self.families, self.family), plan=plan)
        return Explorer(judge=judge, moves=moves, context=context, budget=plan.budget * self.work)

    def _past(self, study: Study, selected: Fits) -> Past:
        data, settings = study.data, study.settings
        allowed = {
            target: sorted(
                {
                    *lags_of(self.lag_generator.candidates(data, target, settings).regressors),
                    *lags_of(state.pool or ()),
                }
            )
            for target, state in study.states.items()
        }
        chosen = {f.problem.target: (f.problem.regressors, f.problem.offset) for f in selected}
        return Past(data=data, settings=settings, allowed=allowed, selected=chosen)


def _stands(incumbent: Incumbent, explorer: Explorer) -> bool:
    """Search until the selected structure has clearly won, or else to the end of the budget.

    Each stage ends when the given share of the budget is spent.
    """
    plan = explorer.judge.plan
    if incumbent.stands_at_once():
        return True
    near = [incumbent.candidate, *incumbent.remakes(), *incumbent.lower_orders()]
    explorer.try_all([*near, *explorer.moves.openings()], 0.3 if plan.deepens else 0.4)
    if not (plan.data.static or plan.patient) and incumbent.outruns(by=0.05):
        return True
    if explorer.has_chance(explorer.moves.openings()[0]):  # the best linear model is the yardstick
        explorer.climb(explorer.spent / explorer.budget + 0.03, linear=True)
    if plan.deepens:
        explorer.climb(0.3 if plan.long else 0.45)
        choose_terms_again(explorer, 0.8)
        deepen(explorer, 0.85)
    explorer.climb(0.72)
    explorer.average(0.88)
    return incumbent.outruns(by=0.0)


def _without_feedback(explorer: Explorer) -> Fits:
    """The last resort: a model of the inputs alone cannot diverge."""
    judge, moves = explorer.judge, explorer.moves
    rows = np.arange(len(judge.plan.data))
    layout = Layout("lags", 0, min(len(rows) // 20, 8), narrow=False)
    candidate = moves.of(moves.families[0], layout)
    problems = judge.workshop.problems(candidate, rows)
    fits = next(judge.stages(candidate, problems, explorer.context.rng())).fits
    if not stays_bounded(fits):
        raise JobError("Every model with the given lags diverges on the training inputs.")
    return fits


def _ceilings(selected: Fits, spreads: np.ndarray) -> np.ndarray:
    """The largest relative error that counts in full. Outliers, where there are any, do not."""
    ceilings = np.full(len(selected), 5.0)
    if any(fit.problem.loss != "squared" for fit in selected):
        for place, errors in enumerate((run_errors(selected, None) / spreads).T):
            known = errors[np.isfinite(errors)]
            if selected[place].problem.loss != "squared" and len(known):
                ceilings[place] = min(6 * robust_spread(known) + 1e-6, 5.0)
    return ceilings
