import json

import numpy as np
import pandas as pd
import pytest
import typer
from scipy.signal import lfilter

from ident_engine.cli.commands.inspect import inspect as command
from ident_engine.data.dataset import Dataset
from ident_engine.reading import inspect, read

U, V = np.random.default_rng(0).uniform(-1, 1, (2, 2000))
Y = lfilter([0, 0.5], [1, -0.7], U)
K = np.arange(2000)


def run(*arguments):
    app = typer.Typer()
    app.command()(command)
    app(arguments, standalone_mode=False)


def warnings(**arrays):
    return inspect(Dataset.from_arrays({"y": Y, **arrays}, targets="y")).warnings


def test_good_data_has_no_warning():
    assert warnings(u=U, v=np.sign(V[:100]).repeat(20)) == ()
    steps = U[:8].repeat(250)  # slow steps, but the plant is sampled no faster than it moves
    assert warnings(u=steps, y=lfilter([0, 0.5], [1, -0.7], steps)) == ()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"u": np.full(2000, 5)}, "'u' is constant"),
        ({"u": U, "v": V, "w": np.where(K % 9, 1e6 - 2 * U, np.nan)}, "'w' and 'u' are twins"),
        ({"u": K > 100}, "changes only 1 time"),
        ({"u": np.sin(0.3 * K)}, "excitation of order 2"),
        ({"u": np.sin(0.3 * K) + np.sin(1.1 * K)}, "excitation of order 4"),
        ({"y": np.sin(K / 200) + 0.01 * V}, "Heavy oversampling of 'y'"),
        ({"u": np.where(K % 3, U, np.nan)}, "missing in 33%"),
    ],
)
def test_what_will_hurt_is_named(arrays, message):
    (warning,) = warnings(**arrays)
    assert message in warning


def test_the_command_counts_rows_and_gaps(saved, capsys):
    frame = pd.DataFrame({"t (ms)": K, "k": K, "u (V)": np.where(K == 3, -9999, U), "site": "a"})
    path = saved(frame.drop([10, 11]).to_csv(index=False))
    run(str(path), "--json", "--rows", ":1000")
    found = json.loads(capsys.readouterr().out)
    assert (found["rows"], found["sample_time"], found["records"][0]["skipped"]) == (1000, 0.001, 2)
    assert found["set_aside"] == {"k": "a row counter", "site": "text"}
    channel = found["channels"]["u (V)"]
    assert (channel["unit"], channel["missing"]) == ("V", 1)
    assert channel["mean"] == pytest.approx(np.delete(U[:1002], [3, 10, 11]).mean())


def test_odd_timing_is_reported_and_not_refused(saved):
    backwards = saved("time,y\n0,5\n1,7\n0.5,6\n3,9\n", "a.csv")
    fast, slow = saved("time,y\n0,5\n1,7\n", "b.csv"), saved("time,y\n0,5\n2,7\n", "c.csv")
    found = inspect(backwards, fast, slow)
    assert (found.rows, found.sample_time) == (8, None)
    assert "line 4" in found.warnings[0]
    assert "different sample times" in found.warnings[1]


def test_it_picks_the_arrays_that_read_picks(tmp_path):
    np.savez(path := tmp_path / "run.npz", u=U, y=Y[:100])
    assert inspect(path, optional="y").rows == len(read(path, optional="y")) == 100


def test_a_name_cannot_steer_the_terminal(saved, capsys):
    run(str(saved("a\x1b[2J,y\n1,5\n4,7\n")))
    assert "a\\x1b[2J" in capsys.readouterr().out
