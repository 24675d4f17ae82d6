"""`ident-engine plugins`."""

from typing import Annotated

import attrs
from typer import Argument, Option

from ident_engine.cli.parameters import AsJson
from ident_engine.cli.terminal import note, say, say_json
from ident_engine.hooks import HOOK_OF_KIND
from ident_engine.registry.registry import Registry
from ident_engine.text import table

_COLUMNS = ("kind", "name", "provider", "summary")


def plugins(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="A part, a procedure, or a package of them.")
    ] = None,
    as_json: AsJson = False,
    markdown: Annotated[bool, Option("--markdown", help="Print a page on all parts.")] = False,
) -> None:
    """List the installed parts and any broken plugin, or describe one part."""
    registry = Registry.discover()
    if name is None and not markdown:
        _list(registry, as_json)
        return
    if name is not None and not registry.named(name, *HOOK_OF_KIND):
        provided = registry.of_provider(name)
        if provided.listings or provided.broken:
            _list(provided, as_json)
            return
    from ident_engine.registry.description import Description, reference_page

    if name is None:
        say(reference_page(registry))
        return
    described = [Description.of(listing) for listing in registry.all_named(name)]
    if as_json:
        say_json({"parts": [attrs.asdict(each) for each in described]})
    else:
        say("\n\n".join(map(str, described)))


def _list(registry: Registry, as_json: bool) -> None:
    rows = [
        [getattr(listing, column) for column in _COLUMNS]
        for kind in HOOK_OF_KIND
        for listing in registry.of_kind(kind)
    ]
    if as_json:
        parts = [dict(zip(_COLUMNS, row, strict=True)) for row in rows]
        say_json({"parts": parts, "broken": list(map(str, registry.broken))})
        return
    say(table(_COLUMNS, rows))
    for plugin in registry.broken:
        note(str(plugin))
