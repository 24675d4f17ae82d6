"""The parts that plugins announce, as a frozen value that the caller owns."""

import re
from annotationlib import Format
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import entry_points
from inspect import signature
from pkgutil import resolve_name
from typing import Any, Self

import attrs
import pluggy

from ident_engine.errors import PluginError, RecipeError, suggestion
from ident_engine.hooks import ENTRY_POINT_GROUP, HOOK_OF_KIND, HookSpecs, Part


@attrs.frozen(kw_only=True)
class Listing:
    """An announced part, with its kind and the distribution that provides it."""

    kind: str
    name: str
    summary: str
    provider: str
    source: object

    @property
    def full_name(self) -> str:
        """The name that stays unambiguous when two providers use the same one."""
        return f"{self.provider}/{self.name}"

    def load(self) -> Any:
        """The part's class, imported now."""
        if not isinstance(self.source, str):
            return self.source
        try:
            return resolve_name(self.source)
        except (Exception, SystemExit) as error:
            raise self.failure(error) from error

    def failure(self, cause: BaseException) -> PluginError:
        """The error that names this part and what it raised."""
        return PluginError(
            f"The {self.kind} {self.name!r} of {self.provider} is broken: {_reason(cause)}"
        )


@attrs.frozen(kw_only=True)
class BrokenPlugin:
    """A plugin that could not be loaded."""

    provider: str
    name: str
    reason: str

    def __str__(self) -> str:
        return f"The plugin {self.name!r} of {self.provider} is broken: {self.reason}"


@attrs.frozen
class Registry:
    """Every known part, and every plugin that failed to load."""

    listings: tuple[Listing, ...] = ()
    broken: tuple[BrokenPlugin, ...] = ()

    @classmethod
    def discover(cls) -> Self:
        """The installed plugins, each loaded alone so that a broken one harms no other."""
        registry = cls()
        for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda e: e.value):
            provider = entry.dist.name if entry.dist else entry.name
            registry = registry._with_loaded(entry.load, entry.name, provider)
        return registry

    def with_plugins(self, plugins: Mapping[str, object]) -> Self:
        """A registry that also has `plugins`: modules or objects with hooks, by provider."""
        added = [_announced(plugin, provider) for provider, plugin in plugins.items()]
        return attrs.evolve(self, listings=sum(added, self.listings))

    def _with_loaded(self, load: Callable[[], object], name: str, provider: str) -> Self:
        try:
            return self.with_plugins({provider: load()})
        except (Exception, SystemExit) as error:
            failure = BrokenPlugin(provider=provider, name=name, reason=_reason(error))
            return attrs.evolve(self, broken=(*self.broken, failure))

    def of_kind(self, *kinds: str) -> tuple[Listing, ...]:
        """The parts of the given kinds."""
        return tuple(listing for listing in self.listings if listing.kind in kinds)

    def of_provider(self, provider: str) -> Self:
        """The parts and the broken plugins of one provider, in any spelling that pip accepts."""
        wanted = _normalised(provider)
        return attrs.evolve(
            self,
            listings=tuple(each for each in self.listings if _normalised(each.provider) == wanted),
            broken=tuple(each for each in self.broken if _normalised(each.provider) == wanted),
        )

    def named(self, name: str, *kinds: str) -> tuple[Listing, ...]:
        """The parts of the given kinds that are called `name` or `provider/name`."""
        return tuple(each for each in self.of_kind(*kinds) if name in (each.name, each.full_name))

    def find(self, name: str, *kinds: str) -> Listing:
        """The one part called `name`; an error if there is none, or more than one."""
        found = self.named(name, *kinds)
        if len(found) > 1:
            choices = " or ".join(repr(listing.full_name) for listing in found)
            raise PluginError(f"The {kinds[0]} name {name!r} is ambiguous. Write {choices}.")
        if not found:
            raise self._unknown(kinds[0], name, self.of_kind(*kinds))
        return found[0]

    def all_named(self, name: str) -> tuple[Listing, ...]:
        """The parts of any kind that are called `name`; an error if there is none."""
        if found := self.named(name, *HOOK_OF_KIND):
            return found
        raise self._unknown("part", name, self.listings)

    def _unknown(self, what: str, name: str, known: tuple[Listing, ...]) -> RecipeError:
        hint = suggestion(name, (each.full_name if "/" in name else each.name for each in known))
        broken = "".join(f" {plugin}." for plugin in self.broken)
        return RecipeError(f"There is no {what} {name!r}. {hint}{broken}")

    def as_written_by(self, provider: str, specification: Any) -> Any:
        """A provider's own recipe or default, in which a name that others also use is its own.

        So installing a plugin never changes or breaks another's procedures.
        """
        if isinstance(specification, Mapping):
            return {
                key: value if key == "id" else self.as_written_by(provider, value)
                for key, value in specification.items()
            }
        if isinstance(specification, list | tuple):
            return [self.as_written_by(provider, item) for item in specification]
        if isinstance(specification, str):
            providers = {each.provider for each in self.listings if each.name == specification}
            if providers > {provider}:
                return f"{provider}/{specification}"
        return specification

    def listing_of(self, part: object) -> Listing | None:
        """The announcement of a part's class, if there is one."""
        cls = type(part)
        for listing in self.listings:
            source = listing.source
            named_alike = isinstance(source, str) and source.endswith(f":{cls.__name__}")
            in_package = str(source).split(":")[0].split(".")[0] == cls.__module__.split(".")[0]
            if source is cls or (named_alike and in_package and listing.load() is cls):
                return listing
        return None


def _announced(plugin: object, provider: str) -> tuple[Listing, ...]:
    """Call the hooks of one plugin, on a manager of its own."""
    manager = pluggy.PluginManager(ENTRY_POINT_GROUP)
    manager.add_hookspecs(HookSpecs)
    try:
        manager.register(plugin, name=provider)
        manager.check_pending()
    except pluggy.PluginValidationError as error:
        raise PluginError(str(error)) from error
    _require_marked_hooks(plugin, provider, manager)
    listings = []
    for kind, hook in HOOK_OF_KIND.items():
        for parts in getattr(manager.hook, hook)():
            if not isinstance(parts, Iterable):
                raise PluginError(f"{hook} of {provider} must return a list of Part values.")
            for part in parts:
                if not isinstance(part, Part) or not isinstance(part.name, str):
                    raise PluginError(f"{hook} of {provider} must return Part values, not {part!r}")
                fields = attrs.asdict(part, recurse=False)
                listings.append(Listing(kind=kind, provider=provider, **fields))
    return tuple(listings)


def _require_marked_hooks(plugin: object, provider: str, manager: pluggy.PluginManager) -> None:
    """pluggy passes over a hook without its mark in silence."""
    present = [hook for hook in HOOK_OF_KIND.values() if hasattr(plugin, hook)]
    for hook in present:
        if manager.parse_hookimpl_opts(plugin, hook) is None:
            raise PluginError(f"{hook} of {provider} lacks the decorator @hookimpl.")
        if isinstance(plugin, type):
            declared = signature(getattr(plugin, hook), annotation_format=Format.FORWARDREF)
            if "self" in declared.parameters:
                raise PluginError(f"The plugin {provider} is a class. Pass {plugin.__name__}().")
    if not manager.get_hookcallers(plugin):
        raise PluginError(
            f"The plugin {provider} has no hook: a function such as ident_families, with the "
            "decorator @hookimpl."
        )


def _normalised(provider: str) -> str:
    return re.sub(r"[-_.]+", "-", provider).casefold()


def _reason(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
