"""Options of the form NAME=VALUE and LOW..HIGH."""

from collections.abc import Callable, Sequence

from ident_engine.errors import InputError


def parsed[Value](text: str, read: Callable[[str], Value], flag: str, example: str) -> Value:
    """`read(text)`; where that fails, an error that shows how `flag` is written."""
    try:
        return read(text)
    except ValueError:
        raise InputError(f"Cannot read {flag} {text!r}. Write it as {example!r}.") from None


def by_name[Value](
    texts: Sequence[str] | None, read: Callable[[str], Value], flag: str, example: str
) -> dict[str, Value]:
    """Each NAME=VALUE, with its value read by `read`."""

    def pair(text: str) -> tuple[str, Value]:
        name, value = text.rsplit("=", 1)
        if not name.strip():
            raise ValueError(text)
        return name.strip(), read(value)

    pairs = [parsed(text, pair, flag, example) for text in texts or ()]
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"{flag} names something twice. Give each name once.")
    return dict(pairs)


def span(text: str) -> tuple[float, float]:
    """LOW..HIGH."""
    low, high = text.split("..")
    return float(low), float(high)
