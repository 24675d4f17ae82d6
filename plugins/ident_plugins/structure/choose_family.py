"""Which kind of model explains the current regressors best."""

import attrs
import numpy as np

from ident_engine.toolkit import (
    Context,
    Family,
    Fit,
    Fitter,
    Problem,
    SizesItself,
    Study,
    complete_rows,
    evenly,
    has_units,
    is_linear_in_parameters,
    offers,
    part,
    part_name,
    require_pairing,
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
        if not self.families:
            raise ValueError("it needs at least one family")
        require_pairing(self.trainer, [self.family] if self.family else self.families)

    def run_target(self, study: Study, target: str, context: Context) -> Study:
        state = study.states[target]
        families = (self.family,) if self.family else self.families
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
        fits = []
        for family in families:
            context.report(f"{target}, {part_name(family)}")
            each = attrs.evolve(problem, family=family)
            fits.append(self._best(each, study, self.fitter(study, context)))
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

    def _best(self, problem: Problem, study: Study, fitter: Fitter) -> Fit:
        family, count = problem.family, len(problem.regressors)
        if offers(family, SizesItself) or not has_units(family) or is_linear_in_parameters(family):
            return self.resized(fitter.cold(problem), fitter, study)
        current = study.states[problem.target].fit
        if current is not None and current.problem.family == family:
            warm = fitter.warm(
                attrs.evolve(current.problem, data=study.data).on_rows(problem.rows), current.net
            )
            return self.resized(warm, fitter, study)
        needed = len(study.settings.keep)
        counts = {min(count, max(most, needed)) for most in (FEW, MANY)}
        starts = [
            fitter.cold(problem.select(_leading(problem, study, k)), 0) for k in sorted(counts)
        ]
        fits = [self.resized(start, fitter, study) for start in starts]
        return min(fits, key=self.criterion.score)


def _leading(problem: Problem, study: Study, count: int) -> list[int]:
    """The places of the protected regressors, and then of the first others."""
    places = range(len(problem.regressors))
    return sorted(places, key=lambda k: problem.regressors[k] not in study.settings.keep)[:count]
