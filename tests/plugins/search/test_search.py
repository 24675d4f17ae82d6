import numpy as np
import pytest
from scipy.signal import lfilter

import ident_engine as ie
from ident_engine.plants import urbani_record
from ident_engine.toolkit import Fitter, Predictor, Problem, Simulator, increments_of
from ident_plugins.search.blending import blended, on_lags
from ident_plugins.search.folds import folds_of
from ident_plugins.search.incumbent import Incumbent
from ident_plugins.search.moves import Moves
from ident_plugins.search.runs import echo, telling_rows
from ident_plugins.trainers.free_run import FreeRun
from ident_plugins.trainers.objective import NormalSums

ENGINE = ie.Engine()


def steps(rng, rows=600):
    return np.repeat(rng.uniform(-1, 1, rows), rng.integers(1, 20, rows))[:rows]


def quickly(columns, targets="y", **options):
    data = ie.Dataset.from_arrays(columns, targets=targets)
    return ENGINE.identify(data, effort="quick", jobs=1, **options)


def test_noise_on_the_output_leaves_the_gain_unbiased():
    rng = np.random.default_rng(0)
    u = steps(rng)
    clean = lfilter([0, 0.2], [1, -0.9], u)
    model = quickly({"u": u, "y": clean + rng.normal(0, 0.1 * clean.std(), len(u))}).model
    fresh = steps(rng)
    new = ie.Dataset.from_arrays({"u": fresh, "y": lfilter([0, 0.2], [1, -0.9], fresh)})
    assert model.simulate(new).scores()["y"].fit > 97
    assert "free-run RMSE (held-out)" in str(model)


def test_an_unstable_plant_in_a_loop_still_gives_a_model_that_stays_bounded():
    rng = np.random.default_rng(1)
    setpoint, u, y = rng.uniform(-1, 1, 400), np.zeros(400), np.zeros(400)
    for t in range(1, 400):
        y[t] = 1.2 * y[t - 1] + u[t - 1] + 0.01 * rng.normal()
        u[t] = setpoint[t] - 0.7 * y[t]
    result = quickly({"u": u, "y": y})
    assert np.nanmax(np.abs(result.model.simulate(result.study.data)["y"])) < 6 * np.ptp(y)


def test_a_non_linear_winner_is_set_beside_the_best_linear_model():
    rng = np.random.default_rng(2)
    u = steps(rng)
    clean = lfilter([0, 0.2], [1, -0.8], np.tanh(4 * u))
    model = quickly({"u": u, "y": clean + rng.normal(0, 0.03, len(u))}).model
    assert model.facts["y"].family_name != "linear"
    assert "best linear model" in str(model)


@pytest.mark.parametrize(("rows", "count"), [(100, 4), (1000, 4), (200_000, 1)])
def test_no_row_is_both_trained_on_and_judged(rows, count):
    data = ie.Dataset.from_arrays({"y": np.random.default_rng(0).normal(size=rows)}, targets="y")
    folds = folds_of(data, count, np.random.default_rng(0))
    assert not any(fold.test[fold.train].any() for fold in folds)
    assert sum(fold.test.sum() for fold in folds) == min(rows, 24_000)


def coupled_fits(family, gaps=False):
    rng = np.random.default_rng(3)
    records = []
    for rows in (60, 90):
        u = rng.uniform(-1, 1, rows)
        a = lfilter([0, 1], [1, -0.5], np.tanh(u)) + rng.normal(0, 0.05, rows)
        b = lfilter([0, 1], [1, -0.3], a) + rng.normal(0, 0.05, rows)
        b[20] = np.nan if gaps else b[20]
        records.append({"u": u, "a": a, "b": b})
    data = ie.Dataset.from_arrays(records, targets=["a", "b"])
    lags = [ie.Lag("a", 1), ie.Lag("b", 2), ie.Lag("u", 1)]
    fitter = Fitter(ENGINE.part("trainer", "levenberg-marquardt", iterations=3), rng)
    return [
        fitter.cold(Problem.build(data, name, lags, ENGINE.part("family", family)), 2)
        for name in "ab"
    ]


@pytest.mark.parametrize("family", ["linear", "polynomial", "mlp", "wavelet"])
def test_forward_sensitivities_match_finite_differences(family):
    objective = FreeRun(coupled_fits(family, gaps=True), [1.0, 2.0], horizon=25)
    start, nudges = objective.start, 1e-6 * np.eye(len(objective.start))
    jacobian = np.column_stack(
        [(objective.residuals(start - d) - objective.residuals(start + d)) / 2e-6 for d in nudges]
    )
    errors = objective.residuals(start)
    sums = NormalSums(len(start))
    objective.add_rows(sums, start, None)
    curvature, descent = sums.curvature, sums.descent
    assert descent == pytest.approx(errors @ jacobian, rel=1e-4, abs=1e-5)
    assert np.tril(curvature) == pytest.approx(np.tril(jacobian.T @ jacobian), rel=1e-4, abs=1e-4)


def test_free_run_training_never_reads_held_out_targets():
    rng = np.random.default_rng(4)
    u = steps(rng, 300)
    y = lfilter([0, 0.2], [1, -0.9], u) + rng.normal(0, 0.05, 300)
    found = []
    for spoilt in (0.0, 0.3):
        changed = y + spoilt * ((np.arange(300) >= 100) & (np.arange(300) < 190))
        data = ie.Dataset.from_arrays({"u": u, "y": changed}, targets="y")
        lags, family = [ie.Lag("y", 1), ie.Lag("u", 1)], ENGINE.part("family", "linear")
        problem = Problem.build(data, "y", lags, family, rows=np.r_[0:100, 200:300])
        fit = Fitter(ENGINE.part("trainer", "simulation-error"), rng).cold(problem)
        found.append(fit.net.parameters)
    np.testing.assert_allclose(*found, rtol=1e-9)


def test_refine_removes_the_bias_of_one_step_training():
    rng = np.random.default_rng(5)
    u = rng.uniform(-1, 1, 2000)
    y = lfilter([0, 0.2], [1, -0.9], u) + rng.normal(0, 0.1, 2000)
    data, poles = ie.Dataset.from_arrays({"u": u, "y": y}, targets="y"), []
    for procedure in (["train:family=linear"], ["train:family=linear", "refine"]):
        result = ENGINE.identify(data, steps=procedure, lags={"y": "1", "u": "1"})
        poles.append(result.to_dict()["targets"]["y"]["coefficients"]["y(t-1)"])
    assert poles[0] < 0.83
    assert poles[1] == pytest.approx(0.9, abs=0.005)


def test_a_blend_is_the_mean_of_networks_on_different_regressors(arx_columns):
    data, rng = ie.Dataset.from_arrays(arx_columns, targets="y"), np.random.default_rng(6)
    fitter = Fitter(ENGINE.part("trainer", "levenberg-marquardt", iterations=2), rng)
    y1, y2, u1 = ie.Lag("y", 1), ie.Lag("y", 2), ie.Lag("u", 1)
    mlp, rows = ENGINE.part("family", "mlp"), np.arange(2, 300)
    problems = [
        Problem.build(data, "y", [y1, u1], mlp, rows=rows),
        Problem.build(data, "y", increments_of([y1, y2]), mlp, offset=y1, rows=rows),
    ]
    fits = [fitter.cold(problem, 2) for problem in problems]
    (blend,) = blended([(fit,) for fit in fits])
    first, second, both = (fit.residuals * fit.problem.scaling.y_scale for fit in (*fits, blend))
    assert both == pytest.approx((first + second) / 2, abs=1e-10)


def test_a_true_law_whose_free_run_is_poor_keeps_its_lags():
    rng = np.random.default_rng(7)
    u, y = rng.normal(size=1000), np.zeros(1000)
    for t in range(2, 1000):  # a lightly damped pendulum
        y[t] = 1.7 * y[t - 1] - 0.7 * y[t - 2] - 0.35 * np.sin(y[t - 2]) + 0.15 * u[t - 2]
        y[t] += 0.02 * rng.normal()
    assert quickly({"u": u, "y": y}).model.regressors() == ("y(t-1)", "y(t-2)", "u(t-2)")


def test_coloured_noise_on_the_output_adds_no_lags_to_filter_it():
    rng = np.random.default_rng(8)
    u = steps(rng, 1000)
    clean, noise = lfilter([0, 0.2], [1, -0.9], u), lfilter([1], [1, -0.7], rng.normal(size=1000))
    model = quickly({"u": u, "y": clean + 0.1 * clean.std() / noise.std() * noise}).model
    found = model.to_dict()["targets"]["y"]
    assert found["regressors"] == ["y(t-1)", "u(t-1)"]
    assert found["coefficients"]["y(t-1)"] == pytest.approx(0.9, abs=0.005)


def test_under_feedback_no_candidate_has_lags_enough_to_learn_the_controller():
    rng = np.random.default_rng(9)
    setpoint, u, state, y = steps(rng, 1000), np.zeros(1000), 0.0, np.zeros(1000)
    for t in range(1, 1000):
        state = 0.9 * state + 0.2 * np.tanh(u[t - 1])
        y[t] = state + 0.03 * rng.normal()
        u[t] = 2 * (setpoint[t] - y[t])
    (predictor,) = quickly({"u": u, "y": y}).model.predictors
    assert {lag.lag for lag in predictor.lags} <= {1, 2, 3}


def test_a_run_made_again_with_other_parameters_is_that_of_a_fresh_trace():
    fits = coupled_fits("mlp")
    data = fits[0].problem.data
    simulator = Simulator([Predictor.of(fit) for fit in fits], data.channels)
    segments, values = np.array([[2, 30], [70, 120]]), data.values
    used, fresh = np.zeros((2, 78, simulator.width))
    simulator.run(values, segments, trace=used)
    other = 0.9 * np.concatenate([fit.net.parameters for fit in fits])
    again = simulator.run(values, segments, parameters=other, trace=used, again=True)
    assert (again == simulator.run(values, segments, parameters=other, trace=fresh)).all()
    assert (used == fresh).all()


def first_order_fit(fitted, disturbance):
    """A linear fit to a first-order plant whose output has `disturbance` added."""
    u = np.random.default_rng(10).uniform(-1, 1, len(disturbance))
    columns = {"u": u, "y": lfilter([0, 1], [1, -0.5], u) + disturbance}
    lags = [ie.Lag("y", 1), ie.Lag("u", 1)]
    return fitted(ie.Dataset.from_arrays(columns, targets="y"), regressors=lags)


def test_further_training_gets_the_rare_stretch_that_fits_badly(fitted):
    rare = np.arange(7350, 7500)
    fit = first_order_fit(fitted, 0.3 * np.isin(np.arange(20_000), rare))
    rows = telling_rows((fit,), np.arange(20_000), 4000)
    assert len(rows) <= 4000
    assert np.isin(rare, rows).all()
    assert all(np.histogram(rows, bins=3, range=(0, 20_000))[0] > 300)


@pytest.mark.parametrize("pole", [0.0, 0.8])
def test_the_echo_is_that_of_the_noise_on_the_output(fitted, pole):
    noise = lfilter([0.01], [1, -pole], np.random.default_rng(11).normal(size=5000))
    fit = first_order_fit(fitted, noise)
    assert echo((fit,), 400) == pytest.approx((1 + pole) / (1 - pole), rel=0.2)


def test_a_network_given_further_lags_is_the_same_function():
    fit = coupled_fits("mlp")[0]
    old = fit.problem
    lags = [*old.regressors, ie.Lag("u", 2), ie.Lag("a", 2)]
    longer = Problem.build(old.data, "a", lags, old.family, rows=old.rows)
    net = on_lags(Predictor.of(fit), longer)
    errors = (longer.y - old.family.value(net, longer.x)) * longer.scaling.y_scale
    assert errors == pytest.approx(fit.residuals * old.scaling.y_scale, abs=1e-10)


def test_a_true_structure_whose_own_fit_is_unsteady_gets_other_fits(monkeypatch):
    monkeypatch.setattr(Incumbent, "is_steady", lambda _: False)
    result = quickly(urbani_record(1000, 0.1, np.random.default_rng(0)))
    assert result.model.regressors() == ("y(t-1)", "y(t-2)", "u(t-1)")
    tried = [row for entry in result.trail if entry.topic == "models" for row in entry.table]
    assert sum(row["regressors"] == "selected" and row["units"] > 4 for row in tried) > 2


def pendulum(rng, rows=1000):
    u, y = rng.normal(size=rows), np.zeros(rows)
    for t in range(2, rows):
        swing = 1.7 * y[t - 1] - 0.7 * y[t - 2] - 0.35 * np.sin(y[t - 2])
        y[t] = swing + 0.15 * u[t - 2] + 0.02 * rng.normal()
    return {"u": u, "y": y}


def test_a_true_law_is_kept_where_the_plant_itself_can_run_away():
    result = quickly(pendulum(np.random.default_rng(0)))
    assert result.model.regressors() == ("y(t-1)", "y(t-2)", "u(t-2)")
    assert result.model.predict(result.study.data).scores()["y"].rmse < 1.1 * 0.02


def test_thorough_effort_goes_on_though_the_selected_structure_is_far_ahead(monkeypatch):
    monkeypatch.setattr(Incumbent, "stands_at_once", lambda _: False)
    climbed, around = [], Moves.around
    monkeypatch.setattr(Moves, "around", lambda *of: climbed.append(of[1]) or around(*of))
    rng = np.random.default_rng(0)
    u, y = rng.normal(size=300), np.zeros(300)
    for t in range(5, 300):
        y[t] = 0.5 * y[t - 1] + u[t - 2] * u[t - 5] + 0.01 * rng.normal()
    data = ie.Dataset.from_arrays({"u": u, "y": y}, targets="y")
    result = ENGINE.identify(data, effort="thorough", jobs=1, options={"search.work": 0.1})
    assert not all(candidate.as_selected for candidate in climbed)
    assert result.model.regressors() == ("y(t-1)", "u(t-2)", "u(t-5)")
