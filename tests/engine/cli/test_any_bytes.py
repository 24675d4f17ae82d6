"""No model or recipe file gives a traceback: the `cli` fixture lets any stray exception through."""

import copy
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ident_engine as ie
from ident_engine.procedure.recipe import Recipe

ODD_VALUES = [
    None,
    True,
    -1,
    0,
    3,
    10**9,
    10**30,
    1e308,
    -1e308,
    1e-320,
    float("nan"),
    "",
    "y",
    "mlp",
    [],
    [[]],
    [1],
    {},
    {"name": 1},
]
KEYS = ["use", "id", "name", "family", "trainer", "test", "units", "steps", "test.level", "x"]
TOML_VALUES = [
    *('"train"', '"repeat"', '"mlp"', '"bic"', '"none"', '""', "-1", "1e999", "nan", "9" * 30),
    *("true", "1979-05-27", "[]", "[1]", '["train"]', "[[{}]]", "{}", "{name = 1}", "{use = {}}"),
]


@pytest.fixture
def saved(cli, arx_csv):
    """The text of a small model."""
    cli("fit", arx_csv, "-y", "y", "--max-lag", 1, "--step", "train:units=1", "-o", "model.json")
    return Path("model.json").read_text()


def places(node, path=()):
    """The path of every value in a JSON document."""
    items = (
        node.items() if isinstance(node, dict) else enumerate(node) if type(node) is list else ()
    )
    return [each for key, item in items for each in [(*path, key), *places(item, (*path, key))]]


@settings(max_examples=25)
@given(content=st.binary(max_size=60) | st.sampled_from([b"[" * 10**5, b"a=" + b"[" * 10**5]))
def test_arbitrary_bytes_are_bad_input(cli, arx_csv, content):
    Path("file.toml").write_bytes(content)
    assert cli("show", "file.toml").status == 2
    assert cli("fit", arx_csv, "-y", "y", "--procedure", "file.toml").status == 2


@settings(max_examples=300)
@given(data=st.data())
def test_a_model_with_any_value_changed_runs_or_gives_a_typed_error(engine, arx, saved, data):
    document = node = json.loads(saved)
    *parents, key = data.draw(st.sampled_from(places(document)))
    for parent in parents:
        node = node[parent]
    node[key] = copy.deepcopy(data.draw(st.sampled_from(ODD_VALUES)))
    if data.draw(st.integers(0, 9)) == 9:
        del node[key]
    Path("changed.json").write_text(json.dumps(document))
    try:
        model = engine.load("changed.json")
        assert f"{model}{model.trail}{model.to_dict()}"
        assert len(model.simulate(arx)) == len(model.predict(arx)) == len(arx)
    except ie.IdentError as error:
        assert str(error)


@settings(max_examples=200)
@given(
    first=st.sampled_from(["train", "screen", "choose-size", "repeat"]),
    lines=st.lists(
        st.builds("{} = {}".format, st.sampled_from(KEYS), st.sampled_from(TOML_VALUES))
        | st.sampled_from(["[[step]]", "[defaults]", "[[step.steps]]", "[step.test]"]),
        max_size=4,
    ),
)
def test_a_recipe_of_any_shape_builds_or_gives_a_typed_error(engine, tmp_path, first, lines):
    (tmp_path / "odd.toml").write_text("\n".join(["[[step]]", f'use = "{first}"', *lines]))
    try:
        steps = Recipe.find(tmp_path / "odd.toml", engine.registry).build(engine.registry)
        assert all(callable(step.run) for _, step in steps)
    except ie.RecipeError as error:
        assert str(error)
