"""Turns specifications into configured parts, and parts back into specifications."""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import reduce
from typing import Any, get_args

import attrs
import cattrs

from ident_engine.contracts import KIND_OF_CONTRACT, missing_methods
from ident_engine.errors import PluginError, RecipeError, suggestion
from ident_engine.fitting.judges import CriterionTest, SchemeTest
from ident_engine.registry.changes import Changes
from ident_engine.registry.options import (
    DefaultPart,
    Option,
    is_unset,
    kept_options,
    listed_options,
    mark_unset,
    optional_of,
    options_of,
)
from ident_engine.registry.registry import Listing, Registry
from ident_engine.registry.specification import as_table, merged, step_id
from ident_engine.strict import as_list, is_list_type, strict_converter

_AS_TEST = {"criterion": CriterionTest, "scheme": SchemeTest}


@attrs.define
class Builder:
    """Builds the parts of one recipe. `defaults` serve every step that has such an option."""

    registry: Registry
    defaults: Mapping[str, Any] = attrs.field(factory=dict)
    changes: Changes = attrs.field(factory=Changes)
    _carried: dict[str, Any] = attrs.field(factory=dict, init=False)
    _converter: cattrs.Converter = attrs.field(factory=strict_converter, init=False)

    def build(self, kind: str, specification: Any) -> Any:
        """The part of `kind` that a name, a table or an object specifies."""
        kinds = (kind, *_AS_TEST) if kind == "test" else (kind,)
        table = as_table(specification)
        step = step_id(table) if kind == "step" else None
        given = table.pop("use" if "use" in table else "name", None)
        if step is not None:
            table.pop("id", None)
        if isinstance(given, str):
            listing = self.registry.find(given, *kinds)
            made = self._configured(listing, listed_options(listing), table, step)
            if lacking := ", ".join(missing_methods(made, listing.kind)):
                raise PluginError(
                    f"The {listing.kind} {listing.name!r} is broken: it has no method {lacking}."
                )
        elif given is None:
            raise RecipeError(f"A {kind} needs a name, but got {specification!r:.80}.")
        else:
            listing = self._listing_of_object(given, kinds)
            made = self._configured(listing, kept_options(given), table, step, given)
        return made if listing.kind == kind else _AS_TEST[listing.kind](made, listing.name)

    def _listing_of_object(self, ready: Any, kinds: tuple[str, ...]) -> Listing:
        if isinstance(ready, type):
            raise RecipeError(
                f"{ready.__name__} is a class. As a {kinds[0]}, pass an object: {ready.__name__}()."
            )
        cls, announced = type(ready), self.registry.listing_of(ready)
        provider = announced.provider if announced else cls.__module__
        for kind in kinds:
            if not missing_methods(ready, kind):
                return Listing(
                    kind=kind, name=cls.__name__, summary="", provider=provider, source=cls
                )
        lacking = ", ".join(missing_methods(ready, kinds[0]))
        raise RecipeError(f"{ready!r:.80} is no {kinds[0]}: it has no method {lacking}.")

    def _configured(
        self,
        listing: Listing,
        options: Mapping[str, Option],
        table: dict[str, Any],
        step: str | None,
        ready: Any = None,
    ) -> Any:
        """A new part; or the `ready` one, made again only if one of its options must change."""
        called = f"The {listing.kind} {listing.name!r}"
        if unknown := table.keys() - options.keys():
            key = min(unknown)
            hint = suggestion(key, options) if options else "It takes none."
            raise RecipeError(f"{called} has no option {key!r}. {hint}")
        held = {} if ready is None else {name: getattr(ready, name) for name in options}
        own = {name: value for name, value in held.items() if not is_unset(ready, name)}
        own |= {name: merged(own.get(name), value) for name, value in table.items()}
        values = {}
        with nullcontext(own) if step is None else self.changes.entering(step, options, own) as own:
            for name, option in options.items():
                layers = self._layers(listing, option, own, held)
                if not layers and option.required:
                    raise RecipeError(f"{called} needs the option {name!r}.")
                if name in held and layers[-1] is held[name] and not option.holds_parts:
                    values[name] = held[name]
                elif layers:
                    values[name] = self._value(listing, option, reduce(merged, layers, None))
        if ready is not None and all(_same(values[name], held[name]) for name in held):
            return ready
        cls = listing.load()
        try:
            made = cls(**values)
        except ValueError as error:  # attrs' validators put the attribute after the message
            raise RecipeError(f"{called}: {(*error.args, 'a wrong option')[0]}") from error
        except Exception as error:
            raise listing.failure(error) from error
        if step is not None:
            mark_unset(made, options.keys() - own.keys())
        return made

    def _layers(
        self, listing: Listing, option: Option, own: Mapping[str, Any], held: Mapping[str, Any]
    ) -> list[Any]:
        """The specifications of an option, from the weakest to the strongest."""
        name, sources = option.name, [own]
        if listing.kind == "step":
            sources = [self._carried if option.carried else {}, self.defaults, own]
        layers = [source[name] for source in sources if name in source]
        default = held.get(name, option.default)
        if isinstance(default, DefaultPart):
            layers.insert(0, self.registry.as_written_by(listing.provider, default.specification))
        elif name in held:
            layers.insert(0, default)
        if listing.kind == "step" and name in own and (option.carried or not held):
            self._carried[name] = reduce(merged, layers, None)
        return layers

    def _value(self, listing: Listing, option: Option, specification: Any) -> Any:
        try:
            return self._structured(specification, option.type)
        except PluginError:
            raise
        except cattrs.StructureHandlerNotFoundError:
            return specification  # a type that no recipe can spell: Python callers pass objects
        except (ValueError, TypeError, OverflowError, cattrs.ForbiddenExtraKeysError) as error:
            raise RecipeError(f"{listing.name}.{option.name}: {error}") from error

    def _structured(self, value: Any, annotation: Any) -> Any:
        if inner := optional_of(annotation):
            absent = value is None or (isinstance(value, str) and value == "none")
            return None if absent else self._structured(value, inner)
        if is_list_type(annotation):
            items = [value] if isinstance(value, str | Mapping) else as_list(value)
            return tuple(self._structured(item, get_args(annotation)[0]) for item in items)
        if annotation in KIND_OF_CONTRACT:
            return self.build(KIND_OF_CONTRACT[annotation], value)
        return self._converter.structure(value, annotation)


def _same(value: Any, other: Any) -> bool:
    """Whether they are one object, or lists of the same objects."""
    if isinstance(value, tuple) and isinstance(other, list | tuple) and len(value) == len(other):
        return all(map(_same, value, other, strict=True))
    return value is other


def specification_of(value: Any, registry: Registry) -> Any:
    """Plain data from which `Builder.build` makes the same part again."""
    if isinstance(value, list | tuple):
        return [specification_of(item, registry) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    listing = registry.listing_of(value)
    options = {
        name: specification_of(getattr(value, name), registry)
        for name in options_of(type(value))
        if hasattr(value, name)
    }
    return {"name": listing.full_name if listing else type(value).__name__, **options}
