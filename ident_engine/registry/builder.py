"""Turns specifications into configured parts, and parts back into specifications."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, get_args

import attrs
import cattrs

from ident_engine.contracts import KIND_OF_CONTRACT, missing_methods
from ident_engine.errors import PluginError, RecipeError, suggestion
from ident_engine.fitting.judges import CriterionTest, SchemeTest
from ident_engine.registry.options import (
    DefaultPart,
    Option,
    listed_options,
    optional_of,
    options_of,
)
from ident_engine.registry.registry import Listing, Registry
from ident_engine.registry.specification import as_table, merged
from ident_engine.strict import as_list, is_list_type, strict_converter

_AS_TEST = {"criterion": CriterionTest, "scheme": SchemeTest}


@attrs.define
class Builder:
    """Builds the parts of one recipe. `defaults` serve every step that has such an option."""

    registry: Registry
    defaults: Mapping[str, Any] = attrs.field(factory=dict)
    step_options: set[str] = attrs.field(factory=set, init=False)
    _carried: dict[str, Any] = attrs.field(factory=dict, init=False)
    _converter: cattrs.Converter = attrs.field(factory=strict_converter, init=False)

    def build(self, kind: str, specification: Any) -> Any:
        """The part of `kind` that a name, a table or an object specifies."""
        kinds = (kind, *_AS_TEST) if kind == "test" else (kind,)
        name = None
        if isinstance(specification, str | Mapping):
            table = as_table(specification)
            name = table.pop("use" if "use" in table else "name", None)
            if not isinstance(name, str):
                raise RecipeError(f"A {kind} needs a name, but got {specification!r:.80}.")
            listing = self.registry.find(name, *kinds)
            name, kinds = listing.name, (listing.kind,)
            specification = self._configured(listing, table)
        for actual in kinds:
            if not missing_methods(specification, actual):
                if actual == kind:
                    return specification
                return _AS_TEST[actual](specification, name or type(specification).__name__)
        lacking = ", ".join(missing_methods(specification, kinds[0]))
        if name:
            raise PluginError(f"The {kinds[0]} {name!r} is broken: it has no method {lacking}.")
        raise RecipeError(f"{specification!r:.80} is no {kind}: it has no method {lacking}.")

    def _configured(self, listing: Listing, table: dict[str, Any]) -> Any:
        cls, called = listing.load(), f"The {listing.kind} {listing.name!r}"
        options = listed_options(listing)
        if unknown := table.keys() - options.keys():
            key = min(unknown)
            hint = suggestion(key, options) if options else "It takes none."
            raise RecipeError(f"{called} has no option {key!r}. {hint}")
        values = {}
        for option in options.values():
            if layers := self._layers(listing, option, table):
                values[option.name] = self._value(listing, option, reduce(merged, layers, None))
            elif option.required:
                raise RecipeError(f"{called} needs the option {option.name!r}.")
        try:
            return cls(**values)
        except ValueError as error:  # attrs' validators put the attribute after the message
            raise RecipeError(f"{called}: {(*error.args, 'a wrong option')[0]}") from error
        except Exception as error:
            raise listing.failure(error) from error

    def _layers(self, listing: Listing, option: Option, table: dict[str, Any]) -> list[Any]:
        """The specifications of an option, from the weakest to the strongest."""
        default = option.default
        sources: list[Mapping[str, Any]] = [table]
        if listing.kind == "step":
            self.step_options.add(option.name)
            carried = isinstance(default, DefaultPart) and default.carried
            sources = [self._carried if carried else {}, self.defaults, table]
        layers = [source[option.name] for source in sources if option.name in source]
        if isinstance(default, DefaultPart):
            layers.insert(0, self.registry.as_written_by(listing.provider, default.specification))
        if listing.kind == "step" and option.name in table:
            self._carried[option.name] = reduce(merged, layers, None)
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
