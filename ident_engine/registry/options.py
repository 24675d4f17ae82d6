"""What options a part has."""

import inspect
from collections.abc import Collection
from contextlib import suppress
from types import NoneType
from typing import Any, TypeAliasType, Union, get_args, get_origin, get_type_hints

import attrs

from ident_engine.contracts import KIND_OF_CONTRACT
from ident_engine.errors import RecipeError
from ident_engine.registry.registry import Listing


@attrs.frozen
class DefaultPart:
    """The default of an option that holds other parts; the engine builds it by name."""

    specification: Any = attrs.field(hash=False)
    carried: bool = False

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        raise RecipeError(
            f"The default part {self.specification!r} was never built. Pass an object for this "
            "option, or make its owner with Engine().part(kind, name, ...)."
        )


def part(specification: Any, *, carried: bool = False) -> Any:
    """Declare an option's default part by name: `test: ComparisonTest = part("ldrt")`.

    A `carried` option of a step takes, unless it is set, the value that the latest earlier
    step was given.
    """
    return DefaultPart(specification, carried)


@attrs.frozen
class Option:
    """One keyword argument of a part's class."""

    name: str
    type: Any
    default: Any

    @property
    def required(self) -> bool:
        """Whether it has no default."""
        return self.default is inspect.Parameter.empty

    @property
    def carried(self) -> bool:
        """Whether a step takes it over from earlier steps."""
        return isinstance(self.default, DefaultPart) and self.default.carried

    @property
    def holds_parts(self) -> bool:
        """Whether its value is a part, or several."""
        return _names_a_contract(self.type)


def _names_a_contract(annotation: Any) -> bool:
    named = any(annotation is contract for contract in KIND_OF_CONTRACT)
    return named or any(map(_names_a_contract, get_args(annotation)))


def _unaliased(annotation: Any, within: tuple[TypeAliasType, ...] = ()) -> Any:
    """The annotation with its `type` aliases written out; `Any` where one holds itself."""
    if isinstance(annotation, TypeAliasType):
        recurs = annotation in within
        return Any if recurs else _unaliased(annotation.__value__, (*within, annotation))
    origin: Any = get_origin(annotation)
    if origin in (Union, tuple) and (arguments := get_args(annotation)):
        return origin[tuple(_unaliased(each, within) for each in arguments)]
    return annotation


def options_of(cls: Any) -> dict[str, Option]:
    """A part's options by name."""
    hints = get_type_hints(cls) | get_type_hints(cls.__init__)
    return {
        name: Option(name, _unaliased(hints.get(name, Any)), parameter.default)
        for name, parameter in inspect.signature(cls).parameters.items()
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD)
    }


def listed_options(listing: Listing) -> dict[str, Option]:
    """The options of an announced part; a PluginError if they cannot be told."""
    cls = listing.load()
    try:
        return options_of(cls)
    except (NameError, TypeError, ValueError) as error:
        raise listing.failure(error) from error


def kept_options(ready: object) -> dict[str, Option]:
    """The options of a ready object, or none unless it can be made again from its attributes."""
    try:
        options = options_of(type(ready))
    except NameError, TypeError, ValueError:
        return {}
    return options if all(hasattr(ready, name) for name in options) else {}


def mark_unset(step: object, names: Collection[str]) -> None:
    """Record which options of a step are mere defaults, if it has room for that."""
    with suppress(AttributeError):
        object.__setattr__(step, "_unset", frozenset(names))


def is_unset(ready: object, name: str) -> bool:
    """Whether an option of a ready object was left to its default, so that a recipe may fill it."""
    return isinstance(getattr(ready, name), DefaultPart) or name in getattr(ready, "_unset", ())


def optional_of(annotation: Any) -> Any:
    """The X of `X | None`, or None for any other annotation."""
    others = [argument for argument in get_args(annotation) if argument is not NoneType]
    return others[0] if get_origin(annotation) is Union and len(others) == 1 else None
