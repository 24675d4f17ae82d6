"""What the user asked of a search, whichever procedure runs it."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, Self, get_args

import attrs

from ident_engine import limits
from ident_engine.data.dataset import Dataset
from ident_engine.data.regressors import Lag
from ident_engine.errors import InputError, suggestion

type Effort = Literal["quick", "normal", "thorough"]
type LagRanges = Mapping[str, str | int | Iterable[int]]


@attrs.frozen(kw_only=True)
class Settings:
    """`max_lag` caps automatic lag ranges, `lags` fixes a channel's, and `keep` always stays."""

    max_lag: int | None = None
    lags: Mapping[str, tuple[int, ...]] = attrs.field(factory=dict)
    keep: tuple[Lag, ...] = ()
    effort: Effort = "normal"

    @classmethod
    def checked(
        cls,
        data: Dataset,
        *,
        max_lag: int | None,
        lags: LagRanges,
        keep: Iterable[str | Lag],
        effort: Effort,
    ) -> Self:
        """Settings in the data's own names; an error for any that the data cannot meet."""
        if effort not in (efforts := get_args(Effort.__value__)):
            raise InputError(f"There is no effort {effort!r}. {suggestion(effort, efforts)}")
        if max_lag is not None:
            if max_lag < 0:
                raise InputError(f"The longest lag cannot be negative, as {max_lag} is.")
            limits.require_within(max_lag, limits.LAG, "The longest lag", "Try --resample.")
        ranges = {data.resolve(name): _lag_list(name, given) for name, given in lags.items()}
        kept = [_kept_lag(data, each) for each in ([keep] if isinstance(keep, str) else keep)]
        for lag in [*kept, *(Lag(name, k) for name, ks in ranges.items() for k in ks)]:
            _require_usable(data, lag)
        return cls(max_lag=max_lag, lags=ranges, keep=tuple(dict.fromkeys(kept)), effort=effort)


def _kept_lag(data: Dataset, given: str | Lag) -> Lag:
    if isinstance(given, str):
        given = Lag(given) if given in data.channels else Lag.parse(given)
    return Lag(data.resolve(given.channel), given.lag)


def _lag_list(name: str, given: str | int | Iterable[int]) -> tuple[int, ...]:
    """Read `3..6`, `1,2,7`, `1..3,24` or `none`."""
    if not isinstance(given, str):
        given = ",".join(map(str, given)) if isinstance(given, Iterable) else str(given)
    lags: set[int] = set()
    for item in [] if given.strip() in ("", "none") else given.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:\.\.\s*(\d{1,9})\s*)?", item)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise InputError(
                f"Cannot read the lags {given!r} of {name!r}. Write them as 3..6, 1,2,7 or none."
            )
        last = Lag(name, int(match[2] or match[1]))
        lags.update(range(int(match[1]), last.lag + 1))
    return tuple(sorted(lags))


def _require_usable(data: Dataset, lag: Lag) -> None:
    if lag.channel not in (*data.inputs, *data.targets):
        raise InputError(f"{lag.channel!r} is not an input. Name it with -u to use its lags.")
    if lag.channel in data.targets and not lag.lag:
        raise InputError(f"{lag} is a target, so it cannot be a regressor. Its lags start at 1.")
    if data.static and lag.lag:
        raise InputError(f"Static data has no lags, so {lag} cannot be used.")
