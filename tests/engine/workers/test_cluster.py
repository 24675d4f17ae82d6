"""A real Dask scheduler and workers, each a process of its own on 127.0.0.1.

The tests share them, and the last ones end them.
"""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

import ident_engine as ie
from ident_engine.procedure.cluster import Cluster

distributed = pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """`dask(count)` gives a cluster with that many live workers, or more."""
    folder = tmp_path_factory.mktemp("dask")
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        started.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
        return started[-1]

    def cluster(workers):
        if not started or started[0].poll() is not None:
            started.clear()
            (folder / "at.json").unlink(missing_ok=True)
            start("scheduler", "--port", "0", "--scheduler-file", "at.json")
        for _ in range(workers - sum(each.poll() is None for each in started[1:])):
            options = ("--no-nanny", "--nthreads", "1", "--local-directory", ".")
            start("worker", "--scheduler-file", "at.json", *options)
        with distributed.Client(scheduler_file=folder / "at.json", timeout=60) as client:
            client.wait_for_workers(workers, timeout=60)
        address = json.loads((folder / "at.json").read_text())["address"]
        alive = [each for each in started[1:] if each.poll() is None]
        return SimpleNamespace(address=address, scheduler=started[0], workers=alive)

    yield cluster
    for process in started:
        end(process)


def end(process):
    process.kill()
    process.wait()


def ignore(_):
    pass


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("ident_engine.procedure.cluster._PATIENCE_SECONDS", 1)


@pytest.fixture
def no_loop_left():
    def loops():
        return {each for each in threading.enumerate() if each.name == "IO loop"}

    before = loops()
    yield
    assert loops() <= before


def test_an_unreachable_scheduler_is_a_quick_clear_error(cli, arx_csv, impatient, no_loop_left):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        run = cli("fit", arx_csv, "-y", "y", "--cluster", address)
    assert run.status == 2
    assert f"Cannot reach a Dask scheduler at {address}" in run.err
    assert "Traceback" not in run.err


@pytest.mark.parametrize("address", ["", "nonsense://127.0.0.1:1", "tcp://127.0.0.1:port"])
def test_a_malformed_address_is_refused(data, address, no_loop_left):
    with pytest.raises(ie.InputError, match="tcp://HOST:8786"):
        ie.identify(data, cluster=address)


def test_a_cluster_gives_the_model_of_one_core_and_gets_the_data_once(
    dask, data, search, is_reference, monkeypatch
):
    sent, scatter = [], distributed.Client.scatter
    monkeypatch.setattr(
        distributed.Client, "scatter", lambda *a, **k: sent.append(1) or scatter(*a, **k)
    )
    assert is_reference(ie.identify(data, cluster=dask(2).address, **search))
    assert len(sent) == 1


def test_tasks_run_on_the_workers_and_their_errors_come_back(dask, data):
    def where(dataset):
        time.sleep(0.05)
        return os.getpid(), len(dataset)

    up = dask(2)
    with closing(Cluster(up.address, ())) as cluster:
        outcomes = cluster.map(where, [(data,)] * 8, ignore)
        assert set(outcomes) == {(worker.pid, len(data)) for worker in up.workers}
        with pytest.raises(ie.DataError, match="no column 'flow'"):
            cluster.map(ie.Dataset.column, [(data, "flow")], ignore)


def test_a_worker_that_lacks_a_plugin_is_named_before_any_work(dask, data, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text(
        "class Step:\n    def run(self, study, context):\n        raise AssertionError\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    step = __import__("only_here").Step()
    with pytest.raises(ie.PluginError, match=r"tcp://127.0.0.1:\d+ lacks a plugin .* 'only_here'"):
        ie.identify(data, steps=[step], cluster=dask(1).address)


def test_the_model_is_the_same_when_a_worker_is_killed_part_way(dask, data, search, is_reference):
    up = dask(2)

    def kill_one(progress):
        if ", 1 of" in progress.message:
            end(up.workers[0])

    assert is_reference(ie.identify(data, cluster=up.address, progress=kill_one, **search))
    assert up.workers[0].returncode is not None


def test_the_run_ends_here_when_the_last_worker_dies(dask, data, search, is_reference, impatient):
    up = dask(1)

    def kill_all(progress):
        for worker in up.workers if ", 1 of" in progress.message else ():
            end(worker)

    assert is_reference(ie.identify(data, cluster=up.address, progress=kill_all, **search))
    with pytest.raises(ie.InputError, match="has no workers"):
        ie.identify(data, cluster=up.address)


def test_a_scheduler_that_dies_is_a_clear_error(dask, impatient):
    up = dask(1)
    with closing(Cluster(up.address, ())) as cluster, pytest.raises(ie.JobError, match="stopped"):
        cluster.map(time.sleep, [(0.01,), *[(0.5,)] * 50], lambda _: end(up.scheduler))
    for worker in up.workers:
        end(worker)
