"""How much of a long record the calibration of intervals and the residual checks look at."""

import numpy as np

from ident_engine.simulation.predictor import Predictor

MOST_ROWS = 16_000
WORK = 8_000_000  # rows times parameters, for each pass over the data
STRETCHES = 20  # in which those rows are taken


def affordable_rows(predictor: Predictor) -> int:
    """How many rows one pass of calibration may take."""
    return int(np.clip(WORK // max(len(predictor.net.parameters), 1), 4000, MOST_ROWS))
