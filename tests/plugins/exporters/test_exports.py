"""Each export is built and run, and must equal `simulate`."""

import ctypes
import pickle
import shutil
import subprocess

import attrs
import numpy as np
import pytest

import ident_engine as ie
from ident_engine.toolkit import Combination, Lag, Net

NAMES = ['lev*/el "1" ??/', "温度\\ $p\n#x'''", "import os; %s {0} */"]
BUILT_IN = [
    e.name for e in ie.Registry.discover().of_kind("family") if e.provider == "ident-engine"
]


def coupled(static=False):
    rng = np.random.default_rng(0)
    u, a, b = rng.uniform(-1, 1, 300), np.zeros(300), np.zeros(300)
    for t in range(3, 300):
        a[t] = 0.5 * a[t - 1] + 0.2 * b[t - 2] + np.tanh(2 * u[t - 3]) + 0.3 * u[t]
        b[t] = 0.6 * b[t - 1] + 0.5 * u[t - 1] ** 2 - 0.1 * a[t - 1] + 0.01 * rng.normal()
    data = ie.Dataset.from_arrays({"a": 100 + a, "b": b, "u": u}, targets=["a", "b"], static=static)
    return attrs.evolve(data, channels=tuple(NAMES), targets=tuple(NAMES[:2]), inputs=(NAMES[2],))


def module_of(model, exporter):
    module = {}
    exec(model.export(exporter), module)
    return module


def history(model, data):
    return {name: data.column(name)[: model.memory] for name in model.channels}


def inputs_of(model, data):
    return np.array([data.column(name) for name in model.inputs]).reshape(-1, len(data)).T.copy()


def run_python(model, data, folder):
    outputs = module_of(model, "python")["simulate"]({n: data.column(n) for n in data.channels})
    return np.column_stack([outputs[name] for name in model.targets])[model.memory :]


def run_casadi(model, data, folder):
    pytest.importorskip("casadi")
    module, outputs = module_of(model, "casadi"), []
    x = module["initial_state"](history(model, data))
    for u in inputs_of(model, data)[model.memory :]:
        x, y = module["step"](x, u)
        outputs.append(y.full().ravel())
    return np.array(outputs)


def run_c(model, data, folder):
    if not shutil.which("cc"):
        pytest.skip("no C compiler")
    source = model.export({"name": "c", "prefix": "tank"})
    assert "alloc" not in source
    (folder / "m.c").write_text(source)
    flags = "-std=c99 -pedantic -Wall -Wextra -Werror -O1 -shared -fPIC m.c -o m.so -lm"
    subprocess.run(["cc", *flags.split()], cwd=folder, check=True)
    library, state = ctypes.CDLL(str(folder / "m.so")), np.full(len(model.state) + 1, np.nan)
    assert ctypes.c_char_p.in_dll(library, "tank_output_names").value.decode() == model.targets[0]
    u, y = inputs_of(model, data), np.column_stack([data.column(n) for n in model.targets])
    y[model.memory :] = np.nan
    library.tank_init(state.ctypes, u[0].ctypes, y[0].ctypes)
    for row in range(len(data)):
        function = library.tank_push if row < model.memory else library.tank_step
        function(state.ctypes, u[row].ctypes, y[row].ctypes)
    return y[model.memory :]


each_export = pytest.mark.parametrize("run", [run_c, run_python, run_casadi])


def assert_matches(run, model, data, folder):
    expected = model.simulate(data).values[model.memory :]
    assert (np.abs(run(model, data, folder) - expected) <= 1e-9 * np.ptp(expected, axis=0)).all()


@pytest.fixture(scope="module", params=BUILT_IN)
def model(request, engine):
    return engine.identify(coupled(), steps=[f"train:family={request.param},units=4"]).model


@each_export
def test_every_family_exports_whatever_the_columns_are_called(model, run, tmp_path):
    assert_matches(run, model, coupled(), tmp_path)


@each_export
def test_a_static_model_exports(engine, run, tmp_path):
    data = coupled(static=True)
    assert_matches(run, engine.identify(data, steps=["train:units=2"]).model, data, tmp_path)


@each_export
def test_a_model_with_no_input_exports(engine, arx_columns, run, tmp_path):
    data = ie.Dataset.from_arrays({"y": arx_columns["y"]}, targets="y")
    assert_matches(run, engine.identify(data, steps=["train:family=linear"]).model, data, tmp_path)


class Unusual:
    def start(self, x, y, units, rng):
        return Net(inputs=x.shape[1], units=0, parameters=np.array([0.1, -0.2]))

    def value(self, net, x):
        return self.formula(x.T, net.parameters, net.shape)

    @staticmethod
    def formula(x, p, shape):
        a = p[1] - (x[0] - -0.5) / (2 + np.cos(x[1]) * np.abs(x[0])) - (-np.sin(x[1])) ** 3
        return p[0] * (a - (np.sqrt(np.exp(-x[0] * x[0])) - 1 / 2 ** np.log(1 + x[1] ** 2)))


class Branching(Unusual):
    @staticmethod
    def formula(x, p, shape):
        return p[0] * np.maximum(x[0], 0.0)


class NoFormula:
    start = Unusual.start

    def value(self, net, x):
        return x[:, :2] @ net.parameters


def fitted(engine, arx, family):
    step = {"use": "train", "family": family}
    return engine.identify(arx, steps=[step], lags={"y": 1, "u": 1}).model


@each_export
def test_every_operation_an_offset_and_a_combination_export(engine, arx, run, tmp_path):
    model = fitted(engine, arx, Unusual())
    mixed = Combination(((Lag("y", 1), 0.5), (Lag("u", 4), -2.0)))
    predictor = attrs.evolve(
        model.predictor(), regressors=(mixed, Lag("u")), offset=Combination(((Lag("y", 2), 0.3),))
    )
    assert_matches(run, attrs.evolve(model, predictors=(predictor,)), arx, tmp_path)


@pytest.mark.parametrize(
    ("family", "reason"), [(Branching(), "branches on a value"), (NoFormula(), "has no `formula`")]
)
def test_a_family_that_cannot_be_traced_is_named(engine, arx, family, reason):
    with pytest.raises(ie.PluginError, match=f"{type(family).__name__}.*{reason}"):
        fitted(engine, arx, family).export("c")


def test_casadi_differentiates_the_step_as_linearize_does(model):
    casadi = pytest.importorskip("casadi")
    module, linear = module_of(model, "casadi"), model.linearize()
    x, u = casadi.MX.sym("x", len(model.state)), casadi.MX.sym("u")
    slopes = casadi.jacobian(casadi.vertcat(*module["step"](x, u)), casadi.vertcat(x, u))
    at = module["initial_state"](linear.point), linear.point[NAMES[2]]
    a, b, c, d = linear.matrices
    found = casadi.Function("slopes", [x, u], [slopes])(*at).full()
    np.testing.assert_allclose(found, np.block([[a, b], [c, d]]), atol=1e-9)


def test_a_model_has_the_exporters_of_its_engine(engine, announcing, arx, tmp_path):
    class Names:
        def export(self, model):
            return " ".join(model.channels)

    extended = engine.with_plugins({"host": announcing("exporter", names=Names)})
    model = fitted(extended, arx, "linear")
    model.save(tmp_path / "m.json")
    assert model.export("names") == extended.load(tmp_path / "m.json").export("names") == "y u"
    assert pickle.loads(pickle.dumps(model)).export("c") == model.export("c")
    with pytest.raises(ie.RecipeError, match="no exporter 'names'"):
        engine.load(tmp_path / "m.json").export("names")


def test_the_command_takes_options_and_refuses_bad_ones(cli, engine, arx):
    fitted(engine, arx, "linear").save("m.json")
    assert "void tank_step(" in cli("export", "m.json", "--format", "c", "--set", "prefix=tank").out
    assert cli("export", "m.json", "--format", "c", "--set", "prefix=a-b").status == 2
    assert "Did you mean 'python'" in cli("export", "m.json", "--format", "pyton").err
    assert cli("export", "m.json", "--format", "c", "-o", "m.json").status == 2
