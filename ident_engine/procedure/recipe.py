"""Recipes: TOML files, and the same words on the command line."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any, Self

import attrs

from ident_engine import limits
from ident_engine.contracts import Step
from ident_engine.errors import RecipeError, suggestion
from ident_engine.files import read_limited
from ident_engine.registry.builder import Builder
from ident_engine.registry.changes import Change, Changes
from ident_engine.registry.registry import Registry
from ident_engine.registry.specification import as_table, step_id

_SECTIONS = ("defaults", "step")


@attrs.frozen(kw_only=True)
class Recipe:
    """`steps` are tables with `use`; `defaults` serve all that have the option."""

    steps: tuple[Mapping[str, Any], ...]
    defaults: Mapping[str, Any] = attrs.field(factory=dict)
    changes: tuple[Change, ...] = ()

    @classmethod
    def find(cls, procedure: str | os.PathLike[str], registry: Registry) -> Self:
        """The recipe of a named procedure, or of a TOML file."""
        name = os.fspath(procedure)
        named = isinstance(procedure, str) and not name.lower().endswith(".toml")
        if named and (registry.named(name, "procedure") or not os.path.isfile(name)):  # noqa: PTH113
            listing = registry.find(name, "procedure")
            document = registry.as_written_by(listing.provider, _document(str(listing.source)))
        else:
            document = _document(name)
        steps = tuple(map(as_table, document["step"]))
        return cls(steps=steps, defaults=as_table(document.get("defaults")))

    @classmethod
    def of_steps(cls, steps: Iterable[Any]) -> Self:
        """A recipe from texts such as 'prune-inputs:test=ldrt', from tables, or from steps."""
        return cls(steps=tuple(map(as_table, steps)))

    @property
    def ids(self) -> list[str]:
        """Each step's `id`, which defaults to its name."""
        return list(map(step_id, self.steps))

    def setting(self, path: str, value: Any) -> Self:
        """The recipe with one option changed: `STEP.key` in that step, or `key` in the defaults."""
        head, *rest = path.split(".")
        if rest and self.ids.count(head) > 1:
            raise RecipeError(f"Several steps are called {head!r}. Give each its own id.")
        return attrs.evolve(self, changes=(*self.changes, Change((head, *rest), value)))

    def build(self, registry: Registry) -> list[tuple[str, Step]]:
        """Each step's id and configured object. Every mistake shows here, before any training."""
        changes = Changes(self.changes, self.ids)
        builder = Builder(registry, changes.defaults(self.defaults), changes)
        try:
            steps = [builder.build("step", step) for step in self.steps]
        except RecursionError:
            raise RecipeError("The recipe's parts hold each other without end.") from None
        changes.require_effect(self.defaults)
        return list(zip(self.ids, steps, strict=True))


def recipe_text(path: str) -> str:
    """The text of a recipe file."""
    content = read_limited(path, limits.RECIPE_FILE_BYTES, RecipeError)
    try:
        return content.decode("utf-8-sig")
    except ValueError as error:
        raise RecipeError(f"{path} is not a TOML recipe: {error}") from None


def _document(path: str) -> dict[str, Any]:
    text = recipe_text(path)
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise RecipeError(f"{path} is not a TOML recipe: {error}") from None
    if unknown := sorted(document.keys() - _SECTIONS):
        hint = suggestion(unknown[0], _SECTIONS)
        raise RecipeError(f"{path} has a section {unknown[0]!r}. {hint}")
    steps = document.get("step")
    if not (steps and isinstance(steps, list) and all(isinstance(step, dict) for step in steps)):
        raise RecipeError(f'{path} needs one or more [[step]] tables, each with use = "NAME".')
    if not isinstance(document.get("defaults", {}), dict):
        raise RecipeError(f"In {path}, defaults must be a table: [defaults].")
    return document
