"""A user's setting takes effect or is refused, in outer steps, inner steps and ready objects."""

import copy

import attrs
import pytest

import ident_engine as ie
from ident_engine.procedure.recipe import Recipe
from ident_engine.toolkit import ComparisonTest, ModelStep, part


@attrs.frozen(kw_only=True)
class Mine(ModelStep):
    test: ComparisonTest = part("bic")
    most: int = 3

    def run_target(self, study, target, context):
        return study.with_fit(self.current_fit(study, target, self.fitter(context)))


@pytest.fixture
def built(engine):
    def build(procedure, options=()):
        named = isinstance(procedure, str)
        recipe = Recipe.find(procedure, engine.registry) if named else Recipe.of_steps(procedure)
        for path, value in dict(options).items():
            recipe = recipe.setting(path, value)
        return dict(recipe.build(engine.registry))

    return build


@pytest.mark.parametrize(
    ("procedure", "options", "message"),
    [
        ("urbani", {"test": "ldrt"}, "screen.test, inputs.test, size.test"),
        ("urbani", {"test": "no-such-test"}, "screen.test, inputs.test, size.test"),
        ("urbani", {"test.level": 0.1}, "screen.test.level"),
        ("urbani", {"units": 2}, "train.units"),
        ("urbani", {"generator": "increments"}, "screen.generator"),
        ("zapranis", {"test": "bic"}, "choose-size.test"),
        ("zapranis", {"inputs.size": "none", "size.most": 2}, "inputs.size.most"),
        ("zapranis", {"inputs.test": "bic"}, "'inputs' has no option 'test'"),
        ("auto", {"test": "bic", "drop-inputs.test": "aic"}, "drop-inputs.test"),
        ("auto", {"drop-inputs.tset": "bic"}, "Did you mean 'test'"),
        ("auto", {"drop-input.test": "bic"}, "Did you mean 'drop-inputs'"),
        ("auto", {"search.drop-inputs.test": "bic"}, "'drop-inputs'"),
        ("auto", {"select.units": 2}, "'select' has no option 'units'"),
        ([Mine(most=1)], {"most": 2}, "Mine.most"),
    ],
)
def test_a_setting_that_would_change_nothing_is_refused(built, procedure, options, message):
    with pytest.raises(ie.RecipeError, match=message):
        built(procedure, options)


def test_a_default_serves_the_steps_that_do_not_set_their_own(built, engine):
    steps = built(["screen:test=f-test", "prune-inputs"], {"test": "ldrt"})
    assert steps["screen"].test == engine.part("test", "f-test")
    assert steps["prune-inputs"].test == engine.part("test", "ldrt")


@pytest.mark.parametrize(
    "step", ["", "drop-inputs.", "select.", "select.steps.", "select.drop-inputs."]
)
def test_a_setting_reaches_an_inner_step_in_any_order(built, engine, step):
    steps = built("auto", {f"{step}test.level": 0.2, f"{step}test": "ldrt"})
    assert steps["select"].steps[0].test == engine.part("test", "ldrt", level=0.2)


def test_an_option_written_before_its_part_is_kept(built):
    assert built(["screen:test.level=0.2,test=f-test"])["screen"].test.level == 0.2


def test_a_name_means_every_step_so_called_and_a_longer_path_only_those_inside(built):
    def counts(path):
        steps = built("auto", {path: ["linear"]})
        found = steps["choose-family"], steps["check-outliers"].then[1], steps["select"].steps[1]
        return [len(step.families) for step in found]

    assert counts("choose-family.families") == [1, 1, 1]
    assert counts("select.choose-family.families") == [3, 3, 1]


def test_an_inner_step_may_have_an_id_or_be_a_default(built):
    group = {"use": "repeat", "steps": ["train:id=small", "train"]}
    assert [s.units for s in built([group], {"small.units": 1})["repeat"].steps] == [1, None]
    assert built(["select-inputs"], {"choose-size.most": 2})["select-inputs"].size.most == 2


def test_a_step_is_the_same_by_name_as_an_object_and_from_the_engine(engine, announcing, built):
    host = engine.with_plugins({"host": announcing("step", mine=Mine)})
    made, options = host.part("step", "mine", most=1), {"trainer.decay": 0.5, "test": "aic"}
    wanted = host.part("step", "mine", most=1, family="linear", trainer={"decay": 0.5}, test="aic")
    for step in (Mine(most=1), {"use": Mine(), "most": 1}, made, copy.deepcopy(made)):
        assert built(["train:family=linear", step], options)["Mine"] == wanted
    inside = host.part("step", "repeat", steps=["mine:most=1"])
    assert built(["train:family=linear", inside], options)["Repeat"].steps == (wanted,)


def test_what_an_object_was_given_holds_and_carries_on(engine, built):
    step = engine.part("step", "choose-size", family="mlp")
    steps = built(["train:family=linear", step, "prune-inputs"])
    assert steps["ChooseSize"].family == steps["prune-inputs"].family == step.family


def test_a_step_object_runs_and_takes_settings(engine, arx):
    step = Mine(trainer=engine.part("trainer", "least-squares"))
    model = engine.identify(arx, steps=[step], options={"Mine.family": "linear"}, max_lag=1).model
    assert model.facts["y"].family_name == "linear"
