"""What a model's run gives."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ident_engine.arrays import Array, Mask
from ident_engine.data.dataset import Dataset
from ident_engine.errors import DataError, InputError, suggestion
from ident_engine.model.csv_text import csv_text
from ident_engine.model.extrapolation import Extrapolation
from ident_engine.model.scores import Score, score

if TYPE_CHECKING:
    import pandas as pd

    from ident_engine.report.canvas import Picture


@attrs.frozen(kw_only=True, eq=False)
class Outputs:
    """`values` is (rows of `data`, targets), with NaN where there is no prediction.

    An interval of probability `level`, if one was asked for, is `values` give or take `reach`.
    """

    data: Dataset = attrs.field(repr=False)
    targets: tuple[str, ...]
    values: Array
    reach: Array | None = attrs.field(default=None, repr=False)
    level: float | None = None
    extrapolation: Extrapolation
    notes: tuple[str, ...] = ()

    def __getitem__(self, target: str) -> Array:
        if target not in self.targets:
            raise DataError(f"There is no target {target!r}. {suggestion(target, self.targets)}")
        return self.values[:, self.targets.index(target)]

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype, copy=copy)

    def scores(self) -> dict[str, Score]:
        """Each measured target's score, over the rows that have a prediction."""
        measured = [name for name in self.targets if self.data.find(name)]
        scores = {name: score(self.data.column(name), self[name]) for name in measured}
        return {name: each for name, each in scores.items() if each.rows}

    def interval(self, target: str) -> tuple[Array, Array]:
        """The low and the high end of a target's interval at each row."""
        centre = self[target]
        if self.reach is None:
            raise InputError("This run has no intervals. Ask for them with interval=0.95.")
        reach = self.reach[:, self.targets.index(target)]
        return centre - reach, centre + reach

    def coverage(self, target: str, rows: Mask | bool = True) -> float:
        """The share of the measurements, among `rows`, that lie in their interval; NaN of none."""
        (low, high), measured = self.interval(target), self.data.column(target)
        both = ~np.isnan(low) & ~np.isnan(measured) & rows
        inside = (low <= measured) & (measured <= high)
        return float(inside[both].mean()) if both.any() else np.nan

    def to_frame(self) -> pd.DataFrame:
        """A column per target, then any TARGET_low and TARGET_high after each. There is one row
        per row of the source: none for a skipped sample."""
        import pandas as pd

        names, values = self._table()
        return pd.DataFrame(values, columns=names)

    def to_csv(self) -> str:
        """The text of `to_frame`, with an empty cell where there is no prediction."""
        return csv_text(*self._table())

    def plot(self, target: str | None = None) -> Picture:
        """A target (by default the first) against its measurements, and the error."""
        from ident_engine.report import plots

        return plots.outputs(self, target or self.targets[0])

    def _table(self) -> tuple[list[str], Array]:
        names, columns = [], []
        for target in self.targets:
            names.append(target)
            columns.append(self[target])
            if self.reach is not None:
                names += [f"{target}_low", f"{target}_high"]
                columns += self.interval(target)
        present = [
            np.ones(len(record.values), dtype=bool) if record.present is None else record.present
            for record in self.data.records
        ]
        return names, np.column_stack(columns)[np.concatenate(present)]

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=12)
