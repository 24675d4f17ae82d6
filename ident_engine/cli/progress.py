"""Progress of long work, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ident_engine.cli.terminal import note
from ident_engine.text import printable

if TYPE_CHECKING:
    from ident_engine.procedure.context import Progress, ProgressCallback

_SECONDS_BETWEEN_LINES = 5.0


@contextmanager
def shown_progress() -> Iterator[ProgressCallback]:
    """A status line on a terminal; elsewhere, a line every few seconds."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status("") as status:
            yield lambda progress: status.update(Text(printable(_line(progress))))
        return
    last = time.monotonic()

    def now_and_then(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            note(_line(progress))

    yield now_and_then


def _line(progress: Progress) -> str:
    return f"Step {progress.number} of {progress.total}, {progress.step}: {progress.message}"
