"""The user's changes to a recipe's options: which steps each reaches, and whether any does."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import attrs

from ident_engine.errors import RecipeError, suggestion
from ident_engine.registry.specification import assigned, names_a_part, option_key

_GROUP = "steps"  # a step with this option stands for the steps in it
_FIRST_STEP_ONLY = "generator"  # candidates are proposed once, so later steps never use theirs


@attrs.frozen(eq=False)
class Change:
    """One `--set`. Its path starts with a step's id, or else it is one of the recipe's defaults."""

    path: tuple[str, ...]
    value: Any


@attrs.define
class Changes:
    """Follows the building of one recipe's steps, and of the steps inside them."""

    given: Sequence[Change] = ()
    outer_ids: Collection[str] = ()
    _options: dict[str, set[str]] = attrs.field(factory=dict, init=False)  # by step
    _used: set[Change] = attrs.field(factory=set, init=False)
    _overruled: dict[Change, list[str]] = attrs.field(factory=dict, init=False)
    _inside: dict[Change, tuple[str, ...]] = attrs.field(factory=dict, init=False)  # what is left
    _shared: Collection[Change] = attrs.field(default=(), init=False)  # by the steps of a group

    def defaults(self, written: Mapping[str, Any]) -> Mapping[str, Any]:
        """The recipe's defaults, with the changes that name none of its outer steps."""
        return assigned(written, [(each.path, each.value) for each in self._of_defaults()])

    @contextmanager
    def entering(
        self, step: str, options: Collection[str], table: Mapping[str, Any]
    ) -> Iterator[dict[str, Any]]:
        """Gives the step's own `table`, changed. A change that names the step but none of its
        `options` goes on to the steps that are built inside it."""
        before = self._inside, self._shared
        paths = {each: self._inside.get(each, each.path) for each in self.given}
        named = {each: path[1:] for each, path in paths.items() if path[1:] and path[0] == step}
        named |= {each: path[1:] for each, path in named.items() if path[1:] and path[0] == _GROUP}
        aimed = {each: paths[each] for each in self._shared} | named
        own = {each: path for each, path in aimed.items() if option_key(path[0]) in options}
        table = assigned(table, [(path, each.value) for each, path in own.items()])
        self._used.update(own)
        self._follow_defaults(step, options, table)
        self._options.setdefault(step, set()).update(options)
        self._inside = {c: path for c, path in (self._inside | named).items() if c not in own}
        self._shared = [each for each in aimed if each not in own and _GROUP in options]
        yield table
        self._inside, self._shared = before

    def require_effect(self, written: Mapping[str, Any]) -> None:
        """Refuse a change that no step took, and a `written` default that no step has."""
        for change in (each for each in self.given if each not in self._used):
            path = ".".join(change.path)
            if steps := self._overruled.get(change):
                instead = ", ".join(f"{step}.{path}" for step in dict.fromkeys(steps))
                raise RecipeError(
                    f"Setting {path!r} would change nothing: it is a default, and each step that "
                    f"would use it sets its own. Name the step: {instead}."
                )
            raise self._unknown(change.path)
        for key in sorted(written.keys() - self._all_options()):
            raise self._unknown((key,))

    def _of_defaults(self) -> list[Change]:
        return [c for c in self.given if not c.path[1:] or c.path[0] not in self.outer_ids]

    def _all_options(self) -> set[str]:
        return set().union(*self._options.values())

    def _follow_defaults(
        self, step: str, options: Collection[str], table: Mapping[str, Any]
    ) -> None:
        for change in self._of_defaults():
            key = option_key(change.path[0])
            if key not in options or (key == _FIRST_STEP_ONLY and key in self._all_options()):
                continue
            if _overrules(table, change.path):
                self._overruled.setdefault(change, []).append(step)
            else:
                self._used.add(change)

    def _unknown(self, path: Sequence[str]) -> RecipeError:
        step = None
        while path[1:] and path[0] in self._options:
            step, *path = path
        if step is None:
            hint = suggestion(path[0], sorted({*self._options, *self._all_options()}))
            return RecipeError(f"The procedure has no step or option {path[0]!r}. {hint}")
        hint = suggestion(path[0], sorted(self._options[step]))
        return RecipeError(f"The step {step!r} has no option {path[0]!r}. {hint}")


def _overrules(table: Mapping[str, Any], path: Sequence[str]) -> bool:
    """Whether a step's own options leave nothing of a default at `path`."""
    for key in map(option_key, path):
        options = {option_key(name): value for name, value in table.items()}
        if key not in options:
            return False
        if names_a_part(table := options[key]):
            return True
    return False
