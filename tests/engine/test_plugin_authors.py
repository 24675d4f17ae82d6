"""A family with nothing optional is served well, and an author's usual mistakes are named."""

import runpy
from typing import TYPE_CHECKING, Literal

import attrs
import numpy as np
import pytest

import ident_engine as ie
from ident_engine.hooks import Part, hookimpl
from ident_engine.simulation.loop import compiled_formula
from ident_engine.toolkit import ComparisonTest, Fitter, Lag, Net, Problem, part

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Line:
    def start(self, x, y, units, rng):
        return Net(inputs=x.shape[1], units=0, parameters=np.zeros(x.shape[1]))

    def value(self, net, x):
        return x @ net.parameters


class Column(Line):
    def value(self, net, x):
        return super().value(net, x)[:, None]


class NoNet(Line):
    def start(self, x, y, units, rng):
        return np.zeros(x.shape[1])


class RightOnlyAtTheStart(Line):
    @staticmethod
    def formula(x, parameters, shape):
        return parameters[0] * x[0]


class PastTheEnd(Line):
    @staticmethod
    def formula(x, parameters, shape):
        return parameters[shape[0]]


@attrs.frozen
class Answers:
    answer: object

    def compare(self, larger, smaller, trial):
        return self.answer


@pytest.mark.parametrize(
    ("family", "error", "message"),
    [
        (Line, ie.RecipeError, r"is a class.*Line\(\)"),
        (Column(), ie.PluginError, r"Column is broken.*\(rows,\)"),
        (NoNet(), ie.PluginError, "start must return a Net"),
        (RightOnlyAtTheStart(), ie.PluginError, "formula gives .* where its value gives"),
        (PastTheEnd(), ie.PluginError, "formula.*out of bounds"),
    ],
)
def test_a_mistake_in_a_family_is_named(engine, arx, family, error, message):
    with pytest.raises(error, match=message):
        engine.identify(arx, steps=["train"], options={"family": family}, max_lag=1)


@pytest.mark.parametrize("answer", [True, np.True_, 0.03, None])
@pytest.mark.parametrize("step", ["screen", "prune-inputs", "choose-size", "drop-inputs"])
def test_a_test_that_gives_no_verdict_is_named(engine, arx, step, answer):
    steps = ["train:units=1", {"use": step, "test": Answers(answer)}]
    with pytest.raises(ie.PluginError, match=r"Answers is broken.*must return a Verdict"):
        engine.identify(arx, steps=steps, max_lag=1, jobs=1)


class Unmarked:
    def ident_tests(self):
        return []


class HalfMarked(Unmarked):
    @hookimpl
    def ident_families(self):
        return []


class NoList:
    @hookimpl
    def ident_families(self):
        return Line


@pytest.mark.parametrize(
    ("plugin", "message"),
    [
        (Unmarked(), "ident_tests of mine lacks the decorator @hookimpl"),
        (HalfMarked(), "ident_tests of mine lacks the decorator @hookimpl"),
        (Line(), "has no hook"),
        (NoList, r"Pass NoList\(\)"),
        (NoList(), "must return a list"),
    ],
)
def test_a_mistake_in_the_hooks_is_named(engine, plugin, message):
    with pytest.raises(ie.PluginError, match=message):
        engine.with_plugins({"mine": plugin})


class Lottery(Line):
    """Half of its starts are the least-squares line, and the others are useless."""

    def start(self, x, y, units, rng):
        weights = np.linalg.lstsq(x, y)[0] * (rng.random() < 0.5)
        return Net(inputs=x.shape[1], units=units, parameters=weights)


def test_a_family_that_cannot_resize_does_not_lose_a_comparison_by_bad_luck(engine, arx):
    problem = Problem.build(arx, "y", [Lag("y", 1), Lag("u", 1), Lag("u", 0)], Lottery())
    idle = engine.part("trainer", "levenberg-marquardt", iterations=0, restarts=1)
    weights = np.linalg.lstsq(problem.x, problem.y)[0]
    for seed in range(8):
        fitter = Fitter(idle, np.random.default_rng(seed))
        fit = fitter.warm(problem, Net(inputs=3, units=1, parameters=weights))
        related = fitter.without_input(fit, 2), fitter.with_input(fit, Lag("u", 2))
        assert max(each.sse for each in (*related, fitter.grown(fit))) < 1.05 * fit.sse


type Side = Literal["left", "right"]
type Sides = tuple[Side, ...] | None
type Referee = ComparisonTest
type Tree = tuple[Tree, ...] | None


@attrs.frozen
class Aliased(Line):
    sides: Sides = None
    referee: Referee = part("ldrt")
    tree: Tree = None


class TypedForCheckersOnly(Line):
    @staticmethod
    def formula(x: NDArray, parameters: NDArray, shape: NDArray) -> float:
        total = 0.0
        for index in range(shape[0]):
            total += parameters[index] * x[index]
        return total

    @hookimpl
    def ident_families(self) -> NDArray:
        return [Part("aliased", "A line.", Aliased), Part("typed", "A line.", TypedForCheckersOnly)]


def test_options_may_be_annotated_with_type_aliases():
    engine = ie.Engine().with_plugins({"typed": TypedForCheckersOnly()})
    family = engine.part("family", "aliased", sides="left", referee="f-test", tree=[[]])
    assert (family.sides, family.tree) == (("left",), ([],))
    assert family.referee == engine.part("test", "f-test")
    with pytest.raises(ie.RecipeError, match="'lift' is not a choice"):
        engine.part("family", "aliased", sides=["lift"])


def test_annotations_of_hooks_and_formulas_need_not_exist_at_run_time(arx):
    engine = ie.Engine().with_plugins({"typed": TypedForCheckersOnly()})
    typed, plain = (
        engine.identify(arx, steps=["train"], options={"family": family}, max_lag=1).model
        for family in ("typed", Line())
    )
    np.testing.assert_allclose(typed.simulate(arx)["y"], plain.simulate(arx)["y"])
    with pytest.raises(ie.PluginError, match="is a class"):
        ie.Engine().with_plugins({"typed": TypedForCheckersOnly})


def test_a_formula_compiles_whatever_its_annotations_name(tmp_path):
    (source := tmp_path / "formulas.py").write_text(
        "def product(x: Absent, parameters, shape): return x[0] * parameters[0]"
    )
    assert compiled_formula(runpy.run_path(str(source))["product"]) is not None
