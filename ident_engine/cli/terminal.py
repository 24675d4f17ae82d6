"""Output to the terminal: results on standard output, notes on standard error."""

import json
import math
import shlex
import sys
from collections.abc import Iterable
from typing import Any

from ident_engine.errors import JobError
from ident_engine.text import printable


def say(text: str = "") -> None:
    """Print a result."""
    try:
        print(printable(text), flush=True)
    except BrokenPipeError:
        raise  # the reader has had enough, and typer ends quietly
    except OSError as error:
        raise JobError(f"Cannot write to standard output: {error.strerror}.") from None


def note(text: str) -> None:
    """Print a note or an error."""
    print(printable(text), file=sys.stderr)


def notes(texts: Iterable[object]) -> None:
    """Print each as a note."""
    for text in texts:
        note(f"Note: {text}")


def command_line() -> str:
    """The running command as it could be typed again."""
    return shlex.join(["ident-engine", *sys.argv[1:]])


def say_result(result: Any, *, as_json: bool) -> None:
    """Print a result that has `to_dict`, as JSON or as its text."""
    if as_json:
        say_json(result.to_dict())
    else:
        say(str(result))


def say_json(value: Any) -> None:
    """Print one JSON value, with null for any number that is not finite."""
    say(json.dumps(_finite(value), indent=2))


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
