"""Each part here has one fault, and the kit must name it."""

import itertools

import attrs
import numpy as np
import pytest
from scipy.stats import chi2

import ident_engine as ie
from ident_engine.testing import ConformanceError, checks
from ident_engine.toolkit import Candidates, Fit, Lag, Net, Ranking, Split, Verdict
from ident_plugins.mlp.family import Mlp

CALLS = itertools.count(1)


class WrongJacobian(Mlp):
    def jacobian(self, net, x):
        return 1.001 * super().jacobian(net, x)


class WrongGradient(Mlp):
    def gradient(self, net, x):
        return super().gradient(net, x)[:, ::-1]


class WrongFormula(Mlp):
    @staticmethod
    def formula(x, parameters, shape):
        return parameters[0] + x[0]


class Untraceable:
    def start(self, x, y, units, rng):
        return Net(inputs=x.shape[1], units=0, parameters=np.ones(1))

    def value(self, net, x):
        return np.logaddexp(net.parameters[0], x[:, 0])

    @staticmethod
    def formula(x, parameters, shape):
        return np.logaddexp(parameters[0], x[0])


class Unseeded(Mlp):
    def start(self, x, y, units, rng):
        return super().start(x, y, units, np.random.default_rng(next(CALLS)))


class MixesRows(Mlp):
    def value(self, net, x):
        return super().value(net, x - x.mean(axis=0))


class IgnoresSize(Mlp):
    def start(self, x, y, units, rng):
        return super().start(x, y, 3, rng)


class ClaimsLinearity(Mlp):
    linear_in_parameters = True


class NeverShrinks(Mlp):
    def drop_unit(self, net, x):
        return net


class MergesByChoice(Mlp):
    def merge(self, nets):
        return nets[0]


class LearnsOutsideTheNet:
    gain = 1.0

    def start(self, x, y, units, rng):
        self.gain = 2.0
        return Net(inputs=x.shape[1], units=0, parameters=np.ones(x.shape[1]))

    def value(self, net, x):
        return self.gain * x @ net.parameters


class Eager:
    level = 0.01

    def compare(self, larger, smaller, trial):
        gain = smaller.deviance - larger.deviance
        return Verdict(keep_larger=gain > chi2.isf(0.1, 1), statistic=gain)


class Blind:
    def compare(self, larger, smaller, trial):
        return Verdict(keep_larger=False, statistic=0.0)


class YesOrNo:
    def compare(self, larger, smaller, trial):
        return True


class HoldsALambda(Blind):
    def __init__(self):
        self.rule = lambda: None


class RenamesItsOption(Blind):
    def __init__(self, level: float = 0.01):
        self.alpha = level


class BareError:
    def score(self, fit):
        return fit.sse


class Leaky:
    def splits(self, problem, rng):
        rows = np.arange(len(problem.rows))
        return [Split(rows[:151], rows[150:])]

    def risk(self, losses, splits, refitted):
        return float(np.sqrt(losses.mean()))


class ShufflesAlone(Leaky):
    def splits(self, problem, rng):
        return [Split(*np.split(np.random.default_rng(next(CALLS)).permutation(100), 2))]


class Constant:
    def measure(self, fit, index):
        return 1.0


class SeesTheTarget:
    def candidates(self, data, target, settings):
        return Candidates(regressors=(Lag(target),))


class Idle:
    def train(self, problem, start, iterations=None):
        return Fit(problem, start, "converged")


class InOrder:
    def rank(self, columns, target, limit):
        return Ranking(np.arange(limit), np.zeros(limit + 1))


class DropsAll:
    def run(self, study, context):
        return study.updated("y", regressors=(), fit=None)


class Mutates:
    def run(self, study, context):
        study.states["y"] = attrs.evolve(study.states["y"], fit=None)
        return study


class SameText:
    def export(self, model):
        return "return 0;"


@pytest.mark.parametrize(
    ("kind", "faulty", "rule", "message"),
    [
        ("family", WrongJacobian, "jacobian", "jacobian is wrong"),
        ("family", WrongGradient, "gradient", "gradient is wrong"),
        ("family", WrongFormula, "formula", "differs from value"),
        ("family", Untraceable, "formula", "cannot be exported"),
        ("family", Unseeded, "deterministic", "same seed differ"),
        ("family", MixesRows, "rows_alone", "depends on the other rows"),
        ("family", IgnoresSize, "any_size", "3 units where 1"),
        ("family", ClaimsLinearity, "declares", "not linear"),
        ("family", NeverShrinks, "resizes_units", "drop_unit"),
        ("family", MergesByChoice, "merges", "no mean"),
        ("family", LearnsOutsideTheNet, "saves_and_loads", "loaded model differs"),
        ("test", Eager, "false_alarm", "too many for a level of 0.01"),
        ("test", YesOrNo, "false_alarm", "must return a Verdict"),
        ("test", Blind, "missing_input", "drops an input"),
        ("test", HoldsALambda, "sent_and_saved", "cannot be pickled"),
        ("test", RenamesItsOption, "sent_and_saved", "'level' must be kept"),
        ("criterion", BareError, "true_model", "does not charge"),
        ("scheme", Leaky, "leaks", "also a training row"),
        ("scheme", ShufflesAlone, "leaks", "share a lagged sample"),
        ("scheme", Leaky, "noise", "noise variance"),
        ("scheme", ShufflesAlone, "repeatably", "same seed differ"),
        ("sensitivity", Constant, "inputs_that_act", "ignores"),
        ("generator", SeesTheTarget, "known", "leaks"),
        ("trainer", Idle, "improves", "does not halve"),
        ("ordering", InOrder, "true_columns", "true columns"),
        ("step", DropsAll, "next_study", "settings.keep"),
        ("step", Mutates, "next_study", "changes the study"),
        ("exporter", SameText, "writes", "same text"),
    ],
)
def test_the_kit_fails_a_faulty_part(engine, announcing, kind, faulty, rule, message):
    engine = engine.with_plugins({"mine": announcing(kind, faulty=faulty)})
    (check,) = (check for check in checks("mine", engine=engine) if rule in str(check))
    with pytest.raises(ConformanceError, match=f"The {kind} 'faulty'.*{message}"):
        check()


def test_the_kit_fails_a_procedure_that_misses_the_plant(engine, announcing, tmp_path):
    recipe = tmp_path / "static.toml"
    recipe.write_text('[[step]]\nuse = "train"\nfamily = "linear"\ngenerator = "columns"')
    engine = engine.with_plugins({"mine": announcing("procedure", faulty=recipe)})
    with pytest.raises(ConformanceError, match=r"lacks u\(t-1\), y\(t-1\)"):
        checks("mine", engine=engine)[0]()


def test_no_check_passes_for_a_method_that_a_family_lacks(engine, announcing):
    engine = engine.with_plugins({"mine": announcing("family", bare=LearnsOutsideTheNet, full=Mlp)})
    found = " ".join(map(str, checks("mine", engine=engine)))
    for rule in ("has_a_right_jacobian", "has_a_right_formula", "resizes_inputs", "merges"):
        assert f"full-{rule}" in found
        assert f"bare-{rule}" not in found


def test_a_provider_that_is_not_installed_is_an_error_and_no_empty_pass():
    with pytest.raises(ie.PluginError, match="Did you mean 'ident-engine'"):
        checks("ident_engine")
