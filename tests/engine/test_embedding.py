"""What a host program may rely on."""

import inspect
import logging
import os
import random
import signal
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import ident_engine as ie
from ident_engine import toolkit
from ident_plugins.linear.family import Linear

SMALL = {"steps": ["train:units=2", "prune-inputs"], "max_lag": 1}


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def host_state():
    return (
        list(warnings.filters),
        (logging.root.level, list(logging.root.handlers), logging.root.manager.disable),
        (np.geterr(), np.get_printoptions(), blas_threads()),
        (np.random.get_state()[1].tolist(), random.getstate()),  # noqa: NPY002
        (dict(os.environ), os.listdir(), list(sys.path), signal.getsignal(signal.SIGINT)),  # noqa: PTH208
    )


def test_a_whole_job_prints_nothing_and_leaves_the_host_as_it_was(arx_csv, capfd, monkeypatch):
    def job():
        data = ie.read(arx_csv, targets="y")
        ie.identify(data, effort="quick", max_lag=2).model.save("model.json")
        model = ie.load("model.json")
        return model.simulate(data), model.predict(data, horizon=3)

    monkeypatch.chdir(arx_csv.parent)
    job()  # the libraries that it imports add warning filters of their own
    with threadpool_limits(2, "blas"), warnings.catch_warnings(action="error"):
        before = host_state()
        job()
        assert host_state() == before
    assert capfd.readouterr() == ("", "")


def test_the_callback_follows_the_steps_and_can_cancel(engine, arx):
    seen = []

    def stop_at_the_second_step(progress):
        seen.append((progress.step, progress.number, progress.total, *blas_threads()))
        return progress.number < 2

    with threadpool_limits(2, "blas"):
        with pytest.raises(ie.CancelledError, match="prune-inputs"):
            engine.identify(arx, **SMALL, progress=stop_at_the_second_step)
        assert blas_threads() == {2}
    assert set(seen[:-1]) == {("train", 1, 2, 1)}
    assert seen[-1] == ("prune-inputs", 2, 2, 1)


def test_two_engines_keep_their_plugins_apart(engine, announcing, arx, tmp_path):
    class Mine(Linear):
        pass

    extended = engine.with_plugins({"host": announcing("family", mine=Mine)})
    extended.identify(arx, steps=["train:family=mine"]).model.save(tmp_path / "mine.json")
    assert isinstance(extended.load(tmp_path / "mine.json").predictors[0].family, Mine)
    with pytest.raises(ie.RecipeError, match="no family 'mine'"):
        engine.identify(arx, steps=["train:family=mine"])
    with pytest.raises(ie.PluginError, match="Install host"):
        ie.load(tmp_path / "mine.json")


def test_threads_get_the_results_of_lone_calls(engine, arx):
    def fitted(seed):
        return engine.identify(arx, **SMALL, seed=seed).model

    alone = [fitted(seed) for seed in range(4)]
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        together = list(pool.map(fitted, range(4)))
        runs = list(pool.map(alone[0].simulate, [arx] * 8))
        assert blas_threads() == {2}
    assert [model.to_dict() for model in together] == [model.to_dict() for model in alone]
    for run in runs:
        np.testing.assert_array_equal(run.values, alone[0].simulate(arx).values)


def test_reading_from_several_threads_leaves_no_warning_filter(arx_csv):
    ie.read(arx_csv)
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        assert {len(data) for data in pool.map(ie.read, [arx_csv] * 40)} == {300}
    assert warnings.filters == before


def test_every_public_name_resolves_and_every_exception_is_typed():
    public = [getattr(ie, name) for name in ie.__all__]
    errors = [each for each in public if isinstance(each, type) and issubclass(each, Exception)]
    assert len(errors) > 5
    assert all(
        issubclass(each, ie.InputError | ie.JobError)
        for each in errors
        if each is not ie.IdentError
    )
    assert files("ident_engine").joinpath("py.typed").is_file()


@pytest.mark.parametrize("module", [ie, toolkit])
def test_signatures_can_be_read_though_their_types_are_imported_late(module):
    public = [getattr(module, name) for name in module.__all__]
    members = [
        getattr(each, name) for each in public if inspect.isclass(each) for name in vars(each)
    ]
    ours = [
        each
        for each in public + members
        if (inspect.isfunction(each) or inspect.ismethod(each))
        and each.__module__.startswith("ident_engine")
    ]
    assert len([inspect.signature(each) for each in ours]) > 50
