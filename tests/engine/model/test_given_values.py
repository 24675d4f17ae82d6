import numpy as np
import pytest

import ident_engine as ie


@pytest.mark.parametrize("value", ["high", {}, np.inf])
def test_a_value_that_is_no_finite_number_is_a_typed_error_with_its_channel(engine, arx, value):
    model = engine.identify(arx, steps=["train:family=linear"], max_lag=1).model
    with pytest.raises(ie.InputError, match="history of 'y' must be finite"):
        model.stepper({"y": value})
    with pytest.raises(ie.InputError, match="finite values, not u = "):
        model.linearize({"u": value})
