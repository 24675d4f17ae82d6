"""What `identify` returns."""

from typing import Any

import attrs

from ident_engine.files import PathLike
from ident_engine.model.model import Model
from ident_engine.procedure.study import Study
from ident_engine.procedure.trail import Trail
from ident_engine.report import notebook


@attrs.frozen(eq=False)
class Result:
    """The model, and the last study of the procedure that chose it.

    `resumed` counts the steps that were taken from a checkpoint, and not run again.
    """

    model: Model
    study: Study = attrs.field(repr=False)
    resumed: int = attrs.field(default=0, kw_only=True)

    @property
    def trail(self) -> Trail:
        """Each decision with its evidence."""
        return self.model.trail

    def report(self, path: PathLike, command: str | None = None) -> None:
        """Write one self-contained HTML page. `command` is shown as the way to reproduce it."""
        from ident_engine.analysis.validation import validate

        validate(self.model, self.study.data, unseen=False).report(path, command)

    def to_dict(self) -> dict[str, Any]:
        """What `fit --json` prints."""
        return self.model.to_dict()

    def __str__(self) -> str:
        return str(self.model)

    def _repr_html_(self) -> str:
        return notebook.preformatted(str(self.model)) + self.trail._repr_html_()
