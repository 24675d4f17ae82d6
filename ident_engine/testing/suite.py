"""Which checks apply to which parts."""

import pickle
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import attrs

from ident_engine.engine import Engine
from ident_engine.errors import InputError, PluginError, suggestion
from ident_engine.numerics.threads import one_blas_thread
from ident_engine.registry.options import options_of
from ident_engine.registry.registry import Listing
from ident_engine.testing import builders, families, judges
from ident_engine.testing.bench import ConformanceError, require

type Rule = Callable[[Any, Engine], None]


def can_be_sent_and_saved(part: object, engine: Engine) -> None:
    """Workers get a pickled part, and a model file holds the attributes named like its options."""
    for name in options_of(type(part)):
        require(hasattr(part, name), f"the option {name!r} must be kept as an attribute")
    try:
        pickle.loads(pickle.dumps(part))
    except (pickle.PickleError, AttributeError, TypeError) as error:
        raise ConformanceError(f"it cannot be pickled for workers: {error}") from error


_RULES: Mapping[str, tuple[Rule, ...]] = {
    "family": (
        families.starts_at_any_size,
        families.is_deterministic,
        families.treats_rows_alone,
        *families.APPLIES,
        families.saves_and_loads,
    ),
    "generator": (builders.proposes_only_what_is_known,),
    "trainer": (builders.improves_a_start,),
    "test": (judges.detects_a_missing_input, judges.holds_its_false_alarm_rate),
    "scheme": (judges.splits_without_leaks, judges.splits_repeatably, judges.estimates_the_noise),
    "criterion": (judges.prefers_the_true_model,),
    "ordering": (builders.ranks_true_columns_first,),
    "sensitivity": (judges.sees_only_inputs_that_act,),
    "step": (builders.makes_the_next_study,),
    "procedure": (builders.identifies_a_plain_plant,),
    "exporter": (builders.writes_the_model,),
}


@attrs.frozen
class Check:
    """One rule for one part. Calling it raises ConformanceError if the part breaks the rule."""

    listing: Listing
    rule: Rule
    engine: Engine = attrs.field(repr=False)
    options: Mapping[str, Any]

    def __call__(self) -> None:
        kind, name = self.listing.kind, self.listing.full_name
        if kind == "procedure":
            part = partial(self.engine.identify, procedure=name, options=self.options)
        else:
            part = self.engine.part(kind, name, **self.options)
        try:
            with one_blas_thread():
                self.rule(part, self.engine)
        except (ConformanceError, PluginError) as error:
            raise ConformanceError(f"The {kind} {self.listing.name!r}: {error}") from error

    def __str__(self) -> str:
        return f"{self.listing.kind}-{self.listing.name}-{self.rule.__name__}"


def checks(
    provider: str,
    *,
    engine: Engine | None = None,
    options: Mapping[str, Mapping[str, Any]] | None = None,
) -> list[Check]:
    """Every check of every part of the distribution `provider`, or of that key of `with_plugins`.

    Parts have their default options, but for those given in `options` under their names. A
    family gets no check of an optional method that it lacks.
    """
    engine = engine or Engine()
    registry = engine.registry
    for plugin in registry.broken:
        if plugin.provider == provider:
            raise PluginError(str(plugin))
    listings = [listing for listing in registry.listings if listing.provider == provider]
    if not listings:
        hint = suggestion(provider, (listing.provider for listing in registry.listings))
        raise PluginError(f"{provider!r} provides no part. Is it installed? {hint}")
    found = [
        Check(listing, rule, engine, (options or {}).get(listing.name, {}))
        for listing in listings
        for rule in _rules(listing.kind)
    ]
    return list(filter(_applies, found))


def _rules(kind: str) -> tuple[Rule, ...]:
    return _RULES[kind] if kind == "procedure" else (*_RULES[kind], can_be_sent_and_saved)


def _applies(check: Check) -> bool:
    if check.rule not in families.APPLIES:
        return True
    try:
        family = check.engine.part("family", check.listing.full_name, **check.options)
    except InputError:
        return False  # its other checks report why, and the other parts' checks still run
    return families.APPLIES[check.rule](family)
