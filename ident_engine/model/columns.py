"""A data set as a model reads it."""

from typing import TYPE_CHECKING

import numpy as np

from ident_engine.arrays import Array
from ident_engine.data.dataset import Dataset, same_sample_time
from ident_engine.errors import DataError

if TYPE_CHECKING:
    from ident_engine.model.model import Model


def model_columns(model: Model, data: Dataset) -> Array:
    """The data in the order of the model's channels, with NaN for a target that it lacks."""
    if not model.static and not same_sample_time(model.sample_time, data.sample_time):
        raise DataError(
            f"The model has a sample time of {model.sample_time:g} and the data of "
            f"{data.sample_time:g}. Use --resample {model.sample_time:g}, or fit a model at "
            "the data's rate."
        )
    values = np.full((len(data), len(model.channels)), np.nan)
    for column, name in enumerate(model.channels):
        if name in model.inputs or data.find(name):
            values[:, column] = data.column(name)
    return values
