"""How a part is asked for, and how two such requests combine.

A specification is a table with `name` and options, the same as text ('ldrt:level=0.05'), or a
ready object.
"""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ident_engine.errors import RecipeError

_DEEPEST_PATH = 30


def as_table(specification: Any) -> dict[str, Any]:
    """A specification as a new table."""
    if isinstance(specification, Mapping):
        return {option_key(key): value for key, value in specification.items()}
    if not isinstance(specification, str):
        return {} if specification is None else {"name": specification}
    name, _, options = specification.partition(":")
    assignments = map(parse_assignment, _split_at_outer_commas(options))
    return assigned({"name": name.strip()}, [(key.split("."), value) for key, value in assignments])


def names_a_part(specification: Any) -> bool:
    """False for a table with no name, which only changes the options of a part named elsewhere."""
    return not isinstance(specification, Mapping) or bool({"name", "use"} & specification.keys())


def step_id(table: Mapping[str, Any]) -> str:
    """A step's `id`, which defaults to its name, or to the class of a ready object."""
    name = table.get("use", table.get("name"))
    if name is None or not isinstance(table.get("id", ""), str):
        raise RecipeError('Each step needs use = "NAME", and its id, if it has one, is text.')
    default = name.rpartition("/")[2] if isinstance(name, str) else type(name).__name__
    return str(table.get("id", default))


def merged(base: Any, override: Any) -> Any:
    """`override` in place of `base`, but a table with no name only changes the base's options."""
    if names_a_part(override):
        return override
    table = as_table(base)
    return table | {key: merged(table.get(key), value) for key, value in as_table(override).items()}


def assigned(
    table: Mapping[str, Any], values: Iterable[tuple[Sequence[str], Any]]
) -> dict[str, Any]:
    """The table with each value at its path, such as ["test", "level"].

    Parts are set before their options, so that naming a part drops no option given earlier.
    """
    changed = dict(table)
    for path, value in sorted(values, key=lambda pair: len(pair[0])):
        if len(path) > _DEEPEST_PATH:
            raise RecipeError(f"No option lies as deep as {'.'.join(path):.60}...")
        key = option_key(path[0])
        if path[1:]:
            changed[key] = assigned(as_table(changed.get(key)), [(path[1:], value)])
        else:
            changed[key] = merged(changed.get(key), value)
    return changed


def parse_assignment(text: str) -> tuple[str, Any]:
    """Read `key=value`, where the value is TOML or else a bare word."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise RecipeError(f"Cannot read {text!r}. Write KEY=VALUE, such as size.test=gcv.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except ValueError, RecursionError:
        return key.strip(), value.strip()


def option_key(key: str) -> str:
    """Options may be written with hyphens or underscores."""
    return key.replace("-", "_")


def _split_at_outer_commas(text: str) -> list[str]:
    pieces, depth = [""], 0
    for token in re.findall(r""""[^"]*"|'[^']*'|.""", text, re.DOTALL):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and not depth:
            pieces.append("")
        else:
            pieces[-1] += token
    return [piece for piece in pieces if piece.strip()]
