"""Bases for steps: they supply what earlier steps have not, so any step can come first."""

from collections.abc import Iterable

import attrs

from ident_engine import limits
from ident_engine.capabilities import ChecksFamily, offers
from ident_engine.contracts import Family, RegressorGenerator, Step, Trainer
from ident_engine.fitting.fit import Fit
from ident_engine.fitting.fitter import Fitter
from ident_engine.fitting.problem import Problem
from ident_engine.procedure.context import Context
from ident_engine.procedure.study import Study
from ident_engine.registry.options import DefaultPart, part


@attrs.frozen(kw_only=True)
class TargetStep:
    """A step that treats each target alone. `generator` proposes regressors if none has yet."""

    generator: RegressorGenerator = part("lags", carried=True)
    # Room for `mark_unset`: a step made by `Engine.part` then serves as it would by name.
    _unset: frozenset[str] = attrs.field(default=frozenset(), init=False, eq=False, repr=False)

    def run(self, study: Study, context: Context) -> Study:
        """Run `run_target` for each target."""
        for target in study.states:
            context.report(target)
            if study.states[target].pool is None:
                study = proposed(study, target, self.generator)
            study = self.run_target(study, target, context)
        return study

    def run_target(self, study: Study, target: str, context: Context) -> Study:
        """The study after this step's work on one target."""
        raise NotImplementedError


@attrs.frozen(kw_only=True)
class ModelStep(TargetStep):
    """A step that works on the current fit, and trains one of `family` if there is none."""

    family: Family = part("mlp", carried=True)
    trainer: Trainer = part("levenberg-marquardt", carried=True)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.family, DefaultPart):
            require_pairing(self.trainer, [self.family])

    def fitter(self, context: Context) -> Fitter:
        """This step's trainer, with a new random generator."""
        return Fitter(self.trainer, context.rng())

    def current_fit(self, study: Study, target: str, fitter: Fitter) -> Fit:
        """The study's fit if it is of this step's family; otherwise a new one."""
        fit = study.states[target].fit
        if fit is not None and type(fit.problem.family) is type(self.family):
            return fit
        return fitter.cold(current_problem(study, target, self.family))


def run_on(study: Study, target: str, steps: Iterable[Step], context: Context) -> Study:
    """The study after `steps` have worked on one target alone."""
    alone = attrs.evolve(study, states={target: study.states[target]})
    for step in steps:
        alone = step.run(alone, context)
    return attrs.evolve(alone, states={**study.states, **alone.states})


def require_pairing(trainer: Trainer, families: Iterable[Family]) -> None:
    """Refuse a trainer that cannot train one of the families."""
    if offers(trainer, ChecksFamily):
        for family in families:
            trainer.check(family)


def families_to_try(
    trainer: Trainer, families: tuple[Family, ...], only: Family | None
) -> tuple[Family, ...]:
    """A step's `families`, or the `only` one that was set, once the trainer has accepted them."""
    if not families:
        raise ValueError("it needs at least one family")
    chosen = (only,) if only else families
    require_pairing(trainer, chosen)
    return chosen


def proposed(study: Study, target: str, generator: RegressorGenerator) -> Study:
    """The study with the generator's candidates as the target's pool and regressors."""
    candidates = generator.candidates(study.data, target, study.settings)
    pool = tuple(dict.fromkeys([*candidates.regressors, *study.settings.keep]))
    limits.require_within(
        len(pool), limits.CANDIDATES, "Candidate regressors", "Lower --max-lag, or name inputs."
    )
    for note in candidates.notes:
        study = study.remarking(target, note)
    return study.updated(target, pool=pool, regressors=pool, offset=candidates.offset, fit=None)


def current_problem(study: Study, target: str, family: Family) -> Problem:
    """The problem of the target's current regressors, on all their complete rows."""
    state = study.states[target]
    return Problem.build(
        study.data, target, state.regressors, family, offset=state.offset, loss=state.loss
    )
