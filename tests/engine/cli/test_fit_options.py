from pathlib import Path

import numpy as np
import pandas as pd
import pytest

LINEAR = ("-y", "y", "--step", "train:family=linear")
PRUNE = ("--step", "prune-inputs:test=bic")


def fitted(run):
    return run.json["targets"]["y"]


def test_lags_with_a_lone_train_step_give_the_least_squares_model(cli, arx_csv, arx_columns):
    model = fitted(cli("fit", arx_csv, *LINEAR, "--lags", "y=1", "--lags", "u=1,3..4", "--json"))
    u, y = arx_columns["u"], arx_columns["y"]
    design = np.column_stack([y[3:-1], u[3:-1], u[1:-3], u[:-4], np.ones(len(y) - 4)])
    assert model["regressors"] == ["y(t-1)", "u(t-1)", "u(t-3)", "u(t-4)"]
    wanted = np.linalg.lstsq(design, y[4:])[0]
    np.testing.assert_allclose(list(model["coefficients"].values()), wanted, atol=1e-8)


def test_keep_protects_a_useless_regressor(cli, arx_csv):
    free, kept = (
        fitted(cli("fit", arx_csv, *LINEAR, *PRUNE, "--max-lag", 2, *keep, "--json"))["regressors"]
        for keep in ((), ("--keep", "u(t-5)"))
    )
    assert free == ["y(t-1)", "u(t-1)"]
    assert kept == [*free, "u(t-5)"]


def test_rows_takes_a_part_of_the_file(cli, arx_csv):
    run = cli("fit", arx_csv, *LINEAR, "--max-lag", 2, "--rows", "100:200", "--json")
    assert fitted(run)["rows"] == 98


def test_set_changes_one_option(cli, arx_csv):
    run = cli("fit", arx_csv, "-y", "y", "--step", "train", "--set", "train.units=2", "--json")
    assert fitted(run)["units"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv -y y", "absent.csv"),
        ("arx.csv -y level", "level"),
        ("arx.csv -y y -u flow", "flow"),
        ("words.csv -y y -u u", "broken"),
        ("arx.csv -y y --rows 0:5", "Too few rows"),
        ("arx.csv -y y --procedure urbany", "Did you mean 'urbani'"),
        ("arx.csv -y y --procedure absent.toml", "absent.toml"),
        ("arx.csv -y y --procedure words.csv", "not a TOML recipe"),
        ("arx.csv -y y --procedure steps.toml", "Did you mean 'step'"),
        ("arx.csv -y y --procedure urbani --step train", "not both"),
        ("arx.csv -y y --step trian", "Did you mean 'train'"),
        ("arx.csv -y y --step screen", "no trained model"),
        ("arx.csv -y y --procedure urbani --set size.tset=bic", "Did you mean 'test'"),
        ("arx.csv -y y --set size", "KEY=VALUE"),
        ("arx.csv -y y --lags u=6..3", "3..6"),
        ("arx.csv -y y --lags y=0..2", "start at 1"),
        ("arx.csv -y y --lags u=1..999999", "limit"),
        ("arx.csv -y y --keep w(t-1)", "'w'"),
        ("arx.csv -y y --effort quik", "Did you mean 'quick'"),
        ("arx.csv -y y --seed -1", "negative"),
        ("arx.csv -y y --step train:units=100000", "limit"),
    ],
)
def test_bad_input_gets_one_message_and_spares_an_earlier_model(cli, arx_csv, arguments, message):
    lines = arx_csv.read_text().splitlines()
    Path("words.csv").write_text("\n".join([*lines[:50], "0.5,broken", *lines[50:]]))
    Path("steps.toml").write_text('[[steps]]\nuse = "train"')
    Path("model.json").write_text("earlier")
    run = cli("fit", *arguments.split(), "-o", "model.json")
    (error,) = (line for line in run.err.splitlines() if not line.startswith("Note:"))
    assert (run.status, run.out) == (2, "")
    assert error.startswith("Error: ")
    assert message in error
    assert Path("model.json").read_text() == "earlier"


def test_demo_writes_its_data_but_never_over_other_data(cli):
    assert cli("demo", "--save", ".").status == cli("demo", "--save", ".").status == 0
    assert Path("train.csv").read_text().startswith("time,u,y\n")
    Path("test.csv").write_text("mine")
    assert cli("demo", "--save", ".").status == 2
    assert Path("test.csv").read_text() == "mine"


def test_a_resumed_fit_says_so_and_gives_the_same_result(cli, arx_csv):
    command = ("fit", arx_csv, "-y", "y", "--step", "train:family=linear", "--checkpoint", "kept")
    first, second = cli(*command), cli(*command)
    assert "Resumed" not in first.err
    assert "Resumed from kept, which had 1 finished step." in second.err
    assert second.out == first.out


@pytest.mark.parametrize("column", ["u", "y"])
@pytest.mark.parametrize(("unit", "limit"), [(1e160, "1e+150"), (1e-200, "1e-150")])
def test_data_too_large_or_small_to_square_is_refused(cli, arx_columns, column, unit, limit):
    pd.DataFrame({**arx_columns, column: unit * arx_columns[column]}).to_csv("odd.csv", index=False)
    run = cli("fit", "odd.csv", "-y", "y")
    assert run.status == 2
    assert f"The column {column!r}" in run.err
    assert limit in run.err
