"""The hooks through which plugins announce their parts. Importing this loads no NumPy."""

from collections.abc import Iterable

import attrs
import pluggy

ENTRY_POINT_GROUP = "ident_engine"
hookimpl = pluggy.HookimplMarker(ENTRY_POINT_GROUP)
_hookspec = pluggy.HookspecMarker(ENTRY_POINT_GROUP)


@attrs.frozen
class Part:
    """One announcement: a name, a one-line summary, and where the part comes from.

    `source` is a class, or "module:Class" so that it is imported only when used. Its keyword
    arguments are the part's options. For a procedure it is the path of a TOML recipe.
    """

    name: str
    summary: str
    source: object


type Parts = Iterable[Part]


class HookSpecs:
    """One hook per kind of part. Each returns the plugin's parts of that kind."""

    @_hookspec
    def ident_families(self) -> Parts:
        """Model families."""
        raise NotImplementedError

    @_hookspec
    def ident_generators(self) -> Parts:
        """Regressor generators."""
        raise NotImplementedError

    @_hookspec
    def ident_trainers(self) -> Parts:
        """Trainers."""
        raise NotImplementedError

    @_hookspec
    def ident_tests(self) -> Parts:
        """Comparison tests."""
        raise NotImplementedError

    @_hookspec
    def ident_schemes(self) -> Parts:
        """Resampling schemes."""
        raise NotImplementedError

    @_hookspec
    def ident_criteria(self) -> Parts:
        """Criteria."""
        raise NotImplementedError

    @_hookspec
    def ident_orderings(self) -> Parts:
        """Orderings of a dictionary's columns."""
        raise NotImplementedError

    @_hookspec
    def ident_sensitivities(self) -> Parts:
        """Sensitivity measures."""
        raise NotImplementedError

    @_hookspec
    def ident_steps(self) -> Parts:
        """Steps."""
        raise NotImplementedError

    @_hookspec
    def ident_procedures(self) -> Parts:
        """Procedures."""
        raise NotImplementedError

    @_hookspec
    def ident_exporters(self) -> Parts:
        """Exporters."""
        raise NotImplementedError


HOOK_OF_KIND = {
    "family": "ident_families",
    "generator": "ident_generators",
    "trainer": "ident_trainers",
    "test": "ident_tests",
    "scheme": "ident_schemes",
    "criterion": "ident_criteria",
    "ordering": "ident_orderings",
    "sensitivity": "ident_sensitivities",
    "step": "ident_steps",
    "procedure": "ident_procedures",
    "exporter": "ident_exporters",
}
