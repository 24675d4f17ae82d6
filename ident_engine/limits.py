"""Limits on the size of a job, each checked before memory is allocated for it."""

from ident_engine.errors import InputError

LAG = 10_000
CANDIDATES = 5_000
PARAMETERS = 10_000
MODEL_FILE_BYTES = 50_000_000
RECIPE_FILE_BYTES = 1_000_000
MAGNITUDE = 1e150  # of data, and its inverse: beyond them sums of squares overflow or vanish


def require_within(amount: int, limit: int, what: str, remedy: str) -> None:
    """Refuse an `amount` of `what` that is past its `limit`."""
    if amount > limit:
        raise InputError(f"{what}: {amount:,} is past the limit of {limit:,}. {remedy}")
