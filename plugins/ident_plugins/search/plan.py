"""How to search one data set: what follows from its size, its kind and the effort."""

import attrs

from ident_engine.toolkit import Dataset
from ident_plugins.search.folds import FOLDS
from ident_plugins.search.runs import SERIES_HORIZON

MEDIUM = 6000  # rows times targets, up to which every row is held out once
_SHORT = 1500
_EFFORT = {"quick": 0.11, "normal": 1.0, "thorough": 10.0}
_HORIZONS = (1, 10, 60, 400, 2400)
_FEEDBACK_HORIZON = 60
_FEEDBACK_ORDER = 3
_MOST_ORDER = 64


@attrs.frozen(kw_only=True)
class Plan:
    """The choices that stay fixed during a search.

    Under `feedback` the input holds the controller's answer to each disturbance. A model with many
    lags or units, trained on long runs, learns to read that answer. It then simulates this loop
    better, held-out blocks too, and the plant worse. So all three are kept small.
    """

    data: Dataset
    effort: str
    feedback: bool

    @property
    def size(self) -> int:
        """Rows times targets."""
        return len(self.data) * len(self.data.targets)

    @property
    def hurried(self) -> bool:
        return self.effort == "quick"

    @property
    def patient(self) -> bool:
        """Whether rivals are pursued although the selected structure is well ahead of them."""
        return self.effort == "thorough"

    @property
    def long(self) -> bool:
        """Whether there is so much data that training, not chance, limits a model."""
        return self.size > MEDIUM

    @property
    def budget(self) -> float:
        """The work that the search may spend."""
        normal = min(0.45 * self.size**0.5, 28.0 if self.size < 20_000 else 38.0)
        return float(normal * (0.35 if self.data.static else 1.0) * _EFFORT[self.effort])

    @property
    def folds(self) -> int:
        return FOLDS if self.size <= (_SHORT if self.hurried else MEDIUM) else 1

    @property
    def members(self) -> int:
        """The fits that are averaged to judge a network, where one would be a matter of luck."""
        if self.long or self.hurried:
            return 1
        return (2 if self.size <= _SHORT else 1) * (2 if self.patient else 1)

    @property
    def deepens(self) -> bool:
        """Whether there are rows enough to give the best networks more of everything."""
        return self.size > _SHORT and not self.feedback

    @property
    def rows(self) -> int:
        """The most that a new candidate is trained on. Small models can afford more."""
        return (2500 if self.hurried else 4000) * (5 if self.feedback else 1)

    @property
    def units(self) -> int:
        """Of a first network."""
        return 8 if self.data.static else 2 if self.feedback else 4

    @property
    def decay(self) -> float:
        """Of a first network, as a multiple of the trainers' own."""
        return 1.0 if self.long else 320.0

    @property
    def most_order(self) -> int:
        return _FEEDBACK_ORDER if self.feedback else _MOST_ORDER

    @property
    def size_charge(self) -> float:
        """In log error, per log of the number of parameters."""
        return 0.6 if self.feedback else 0.02

    @property
    def horizons(self) -> tuple[int, ...]:
        """The lengths of the runs that a candidate is trained on, in turn."""
        if self.data.static:
            return (1,)
        if not self.data.inputs:
            return (1, SERIES_HORIZON)
        longest = max(len(record.values) for record in self.data.records)
        most = _FEEDBACK_HORIZON if self.feedback else max(min(longest, 400), longest // 4)
        return tuple(each for each in _HORIZONS if each <= max(min(most, longest), 10))
