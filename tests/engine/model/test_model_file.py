import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import ident_engine as ie


@pytest.fixture
def model(engine, arx):
    return engine.identify(arx, steps=["train:units=2"], lags={"y": [1, 4], "u": [0, 1]}).model


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "model.json")
    return tmp_path / "model.json"


def test_a_loaded_model_is_the_same_and_saves_the_same_bytes(model, path, arx):
    loaded, text = ie.load(path), path.read_text()
    for copy in (loaded, pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.simulate(arx).values, model.simulate(arx).values)
        assert copy.to_dict() == model.to_dict()
    loaded.save(path)
    assert path.read_text() == text
    assert "ident_plugins" not in text


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda document: document.update(version=2), "newer ident-engine"),
        (lambda document: document.update(format="other"), "not a model file"),
        (lambda document: document.pop("channels"), "'channels' is missing"),
        (lambda document: document["targets"][0]["parameters"].pop(), "parameters"),
        (lambda document: document["targets"][0]["parameters"].append(1.0), "parameters"),
        (lambda document: document["targets"][0].update(units=3), "parameters"),
        (lambda document: document["targets"][0].update(y_scale=float("nan")), "finite"),
        (lambda document: document["targets"][0].update(y_center=-1e308), "too large"),
        (lambda document: document["channels"]["y"].update(high=1e308), "too large"),
        (lambda document: document["targets"][0].update(x_scale=[1e-308] * 4), "divides by zero"),
        (lambda document: document["targets"][0]["x_scale"].pop(), "scaling"),
        (lambda document: document["targets"][0]["regressors"][0][0].update(lag=-1), "negative"),
        (lambda document: document["targets"][0]["regressors"][0][0].update(lag=10**9), "limit"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(path, damage, message):
    damage(document := json.loads(path.read_text()))
    path.write_text(json.dumps(document))
    with pytest.raises(ie.ModelFileError, match=message):
        ie.load(path)


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_a_model_in_extreme_units_loads_and_gets_the_same_checks(
    engine, arx_columns, tmp_path, unit
):
    def correlations(unit):
        columns = {name: unit * values for name, values in arx_columns.items()}
        data = ie.Dataset.from_arrays(columns, targets="y")
        engine.identify(data, steps=["train:family=linear"], max_lag=1).model.save(tmp_path / "m")
        checks = engine.load(tmp_path / "m").validate(data).targets["y"].checks
        return [check.worst.excess for check in checks]

    for found, wanted in zip(correlations(unit), correlations(1.0), strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_a_truncated_file_is_refused(cli, path):
    path.write_text(path.read_text()[:500])
    run = cli("show", path)
    assert run.status == 2
    assert "model.json is damaged" in run.err


def test_a_file_of_format_1_still_means_what_the_manual_says(arx):
    """Never write this file again: it stands for the models that users have saved."""
    path = Path(__file__).with_name("format_1.json")
    (stored,) = json.loads(path.read_text())["targets"]

    def summed(terms):
        return sum(t["weight"] * np.roll(arx.column(t["channel"]), t["lag"]) for t in terms)

    x = np.column_stack([summed(terms) for terms in stored["regressors"]])
    x = (x - stored["x_center"]) / stored["x_scale"]
    b, w, v, c, hidden = np.split(np.array(stored["parameters"]), [1, 4, 6, 8])
    output = b + x @ w + np.tanh(c + x @ hidden.reshape(2, 3).T) @ v
    wanted = summed(stored["offset"]) + stored["y_center"] + stored["y_scale"] * output
    predicted = ie.load(path).predict(arx, interval=0.9)
    np.testing.assert_allclose(predicted["y"][2:], wanted[2:], atol=1e-10)
