"""The default procedure on plants of known structure."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

import ident_engine as ie
from ident_engine.plants import urbani_record

ROWS = 1000


def identified(columns, static=False, **options):
    data = ie.Dataset.from_arrays(columns, targets="y", static=static)
    return ie.identify(data, jobs=1, options={"search.work": 0.05}, **options).model


def driven(drive, rng, noise=0.02, pole=0.6):
    return lfilter([1], [1, -pole], drive + rng.normal(0, noise, len(drive)))


def test_the_first_papers_process_needs_no_small_signal_experiment():
    model = identified(urbani_record(ROWS, 0.1, np.random.default_rng(0)))
    assert model.regressors() == ("y(t-1)", "y(t-2)", "u(t-1)")
    assert model.facts["y"].rmse["one-step, training"] < 0.11


def test_a_linear_plant_gives_a_linear_model_with_its_equation(arx_columns):
    model = identified(arx_columns)
    assert model.facts["y"].family_name == "linear"
    assert "y(t) = 0.70" in str(model) or "y(t) = 0.69" in str(model)


def test_pure_noise_gives_a_constant_and_says_so():
    u, y = np.random.default_rng(1).normal(size=(2, ROWS))
    model = identified({"u": u, "y": y + 3})
    assert model.to_dict()["targets"]["y"]["coefficients"] == {"1": pytest.approx(y.mean() + 3)}
    assert "pure noise" in str(model)


def test_a_far_lag_that_acts_only_through_its_square_is_found_unless_capped():
    rng = np.random.default_rng(2)
    u = rng.uniform(-1, 1, ROWS)
    columns = {"u": u, "y": driven(np.roll(u, 1) + np.roll(u, 70) ** 2, rng)}
    assert identified(columns).regressors() == ("y(t-1)", "u(t-1)", "u(t-70)")
    assert identified(columns, max_lag=20).memory <= 20


def test_static_inputs_are_selected_and_each_gets_a_reason():
    rng = np.random.default_rng(3)
    a, b, c = rng.uniform(-1, 1, (3, 500))
    model = identified({"a": a, "b": b, "c": c, "y": a * b + rng.normal(0, 0.05, 500)}, static=True)
    (reasons,) = (entry for entry in model.trail if entry.topic == "reasons")
    verdicts = {row["input"]: row["verdict"] for row in reasons.table}
    assert verdicts == {"a": "kept", "b": "kept", "c": "dropped"}


def test_kept_and_given_lags_are_honoured(arx_columns):
    model = identified(arx_columns, keep=["u(t-9)"], lags={"y": "1..2"})
    assert model.regressors() == ("y(t-1)", "u(t-1)", "u(t-9)")


@pytest.mark.parametrize("where", ["equation", "sensor"])
def test_outliers_switch_to_a_robust_loss(where):
    rng = np.random.default_rng(4)
    u = rng.uniform(-1, 1, ROWS)
    spikes = (rng.random(ROWS) < 0.02) * rng.normal(0, 5, ROWS)
    y = driven(np.roll(u, 1) + spikes * (where == "equation"), rng) + spikes * (where == "sensor")
    model = identified({"u": u, "y": y})
    found = model.to_dict()["targets"]["y"]
    assert found["loss"] == "cauchy"
    assert "outliers" in str(model.trail)
    assert found["regressors"] == ["y(t-1)", "u(t-1)"]
    assert found["coefficients"]["y(t-1)"] == pytest.approx(0.6, abs=0.01)


@pytest.mark.parametrize("fault", ["step edges", "saturation"])
def test_lack_of_fit_is_not_taken_for_outliers(fault):
    rng = np.random.default_rng(5)
    u = np.repeat(rng.uniform(-1, 1, ROWS), 25)[:ROWS]
    edges = np.abs(np.diff(u, prepend=u[0]))
    drive = u + edges if fault == "step edges" else np.minimum(u, 0.75)
    data = ie.Dataset.from_arrays({"u": u, "y": driven(drive, rng, 0.005)}, targets="y")
    steps = ["train:family=linear", "check-outliers"]
    model = ie.identify(data, steps=steps, lags={"y": "1", "u": "0"}).model
    assert model.facts["y"].loss == "squared"
    assert "lack of fit" in str(model.trail)


def test_mildly_heavy_tails_keep_least_squares():
    rng = np.random.default_rng(6)
    u = rng.uniform(-1, 1, 5000)
    y = lfilter([1], [1, -0.6], np.roll(u, 1) + 0.02 * rng.standard_t(5, 5000))
    data = ie.Dataset.from_arrays({"u": u, "y": y}, targets="y")
    steps = ["train:family=linear", "check-outliers"]
    model = ie.identify(data, steps=steps, lags={"y": "1", "u": "1"}).model
    assert model.facts["y"].loss == "squared"


def test_it_says_what_the_data_cannot_decide():
    rng = np.random.default_rng(6)
    u, rare = rng.uniform(-1, 1, 500), np.repeat([0.0, 1.0], 250)
    twin = u + rng.normal(0, 1e-3, 500)
    text = str(identified({"u": u, "twin": twin, "rare": rare, "y": driven(u + rare, rng)}))
    assert "nearly twins" in text
    assert "too little excitation" in text


def _plain_columns():
    rng = np.random.default_rng(7)
    u, v, w = rng.uniform(-1, 1, (3, 300))
    return {"u": u, "v": v, "w": w, "y": driven(np.roll(u, 1) * (1 + np.roll(v, 2)), rng)}


@pytest.fixture(scope="module")
def plain_structure():
    return _structure(_plain_columns())


def _structure(columns):
    found = identified(columns).to_dict()["targets"]["y"]
    return found["family"], found["units"], found["regressors"]


@settings(max_examples=8)
@given(
    order=st.permutations(list("uvwy")),
    channel=st.sampled_from("uvwy"),
    scale=st.sampled_from([-1.0, 1e-9, 3.7, 1e9]),
    shift=st.floats(-1e4, 1e4),
)
def test_units_and_column_order_leave_the_structure_unchanged(
    plain_structure, order, channel, scale, shift
):
    columns = _plain_columns()
    columns[channel] = scale * (columns[channel] + shift)
    assert plain_structure[2] == ["y(t-1)", "u(t-1)", "v(t-2)"]
    assert _structure({name: columns[name] for name in order}) == plain_structure


def test_a_target_logged_every_third_row_gets_a_model_of_the_lags_that_exist():
    rng = np.random.default_rng(8)
    u = rng.uniform(-1, 1, 1500)
    y = np.where(np.arange(1500) % 3, np.nan, driven(np.roll(u, 1), rng, 0.005))
    assert identified({"u": u, "y": y}).regressors() == ("y(t-3)", "u(t-1)", "u(t-2)", "u(t-3)")


def test_sensor_spikes_become_gaps_in_a_long_record_too():
    rng = np.random.default_rng(9)
    u = rng.uniform(-1, 1, 8000)
    y = driven(np.roll(u, 1), rng) + (rng.random(8000) < 0.01) * rng.choice([-5, 5], 8000)
    model = identified({"u": u, "y": y})
    assert model.regressors() == ("y(t-1)", "u(t-1)")
    assert "count as gaps" in str(model)
