"""Which kind of model explains the current regressors best."""

import attrs
import numpy as np

from ident_engine.toolkit import (
    Context,
    Family,
    Fit,
    Fitter,
    Net,
    Problem,
    SizesItself,
    Study,
    complete_rows,
    evenly,
    families_to_try,
    has_units,
    is_linear_in_parameters,
    offers,
    part,
    part_name,
    size_text,
)
from ident_plugins.structure.sizing import ALLOWANCES, FEW, MANY, StructureStep


@attrs.frozen(kw_only=True)
class ChooseFamily(StructureStep):
    """Fits each of `families` at its best size, and takes the best by `criterion`.

    Families come simplest first, and a later one must win by `margin`. Setting `family` leaves
    only that one.
    """

    families: tuple[Family, ...] = part(["linear", "polynomial", "mlp"])
    family: Family | None = None
    margin: float = 6.0

    def __attrs_post_init__(self) -> None:
        families_to_try(self.trainer, self.families, self.family)

    def run_target(self, study: Study, target: str, context: Context) -> Study:
        state = study.states[target]
        families = families_to_try(self.trainer, self.families, self.family)
        rows = complete_rows(study.data, target, [*state.regressors, state.offset])
        problem = Problem.build(
            study.data,
            target,
            state.regressors,
            families[0],
            offset=state.offset,
            rows=evenly(rows, ALLOWANCES[study.settings.effort].rows),
            loss=state.loss,
        )
        starts = [_starts(attrs.evolve(problem, family=family), study) for family in families]
        tasks = [(*start, self.fitter(study, context), study) for each in starts for start in each]
        sized = iter(context.map(self._sized, tasks[::-1], f"{target}, sizing each family")[::-1])
        fits = [min((next(sized) for _ in each), key=self.criterion.score) for each in starts]
        scores = [self.criterion.score(fit) for fit in fits]
        chosen = int(np.argmin(scores + self.margin * np.arange(len(fits))))
        table = [
            {
                "family": part_name(fit.problem.family),
                "regressors": len(fit.problem.regressors),
                "units": fit.net.units,
                "parameters": fit.freedom,
                "RMSE": (fit.sse / fit.rows) ** 0.5,
                part_name(self.criterion): score,
                "model": "chosen" if fit is fits[chosen] else "",
            }
            for fit, score in zip(fits, scores, strict=True)
        ]
        decision = f"{table[chosen]['family']} fits best, with {size_text(fits[chosen])}"
        return study.with_fit(fits[chosen]).noting(target, decision, table, topic="models")

    def _sized(
        self, problem: Problem, start: Net | int | None, fitter: Fitter, study: Study
    ) -> Fit:
        fit = fitter.warm(problem, start) if isinstance(start, Net) else fitter.cold(problem, start)
        return self.resized(fit, fitter, study)


def _starts(problem: Problem, study: Study) -> list[tuple[Problem, Net | int | None]]:
    """Where to size a family from: each a problem, with a net or a number of units."""
    family, count = problem.family, len(problem.regressors)
    if offers(family, SizesItself) or not has_units(family) or is_linear_in_parameters(family):
        return [(problem, None)]
    current = study.states[problem.target].fit
    if current is not None and current.problem.family == family:
        return [(attrs.evolve(current.problem, data=study.data).on_rows(problem.rows), current.net)]
    counts = {min(count, max(most, len(study.settings.keep))) for most in (FEW, MANY)}
    return [(problem.select(_leading(problem, study, k)), 0) for k in sorted(counts)]


def _leading(problem: Problem, study: Study, count: int) -> list[int]:
    """The places of the protected regressors, and then of the first others."""
    places = range(len(problem.regressors))
    return sorted(places, key=lambda k: problem.regressors[k] not in study.settings.keep)[:count]
