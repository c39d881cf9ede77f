"""Reading on a real Dask scheduler and two workers, on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.reading import makers
from tests.reading.test_ocr import LETTER, needs_tesseract
from tests.support import letter, put, wait_for

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")


@pytest.fixture
def cluster(tmp_path):
    no_tools = os.environ | {"PATH": str(tmp_path)}
    with ExitStack() as stack:

        def start(*arguments):
            command = [
                sys.executable,
                "-m",
                "dask",
                *arguments,
                "--host",
                "127.0.0.1",
                "--no-dashboard",
            ]
            process = stack.enter_context(
                subprocess.Popen(command, stderr=subprocess.DEVNULL, env=no_tools)
            )
            stack.callback(process.kill)
            return process

        file = tmp_path / "scheduler.json"
        scheduler = start(
            "scheduler",
            "--port",
            "0",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            file,
        )
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        options = ("--no-nanny", "--nthreads", "1", "--dashboard-address", "127.0.0.1:0")
        workers = [start("worker", address, *options) for _ in range(2)]
        client = stack.enter_context(distributed.Client(address))
        client.wait_for_workers(2)
        yield client, scheduler, workers


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize("killed", ["nothing", "a worker", "the scheduler"])
def test_the_counts_are_the_local_ones(space, cluster, killed):
    client, scheduler, workers = cluster
    space.teach("garden", count=400)
    put(space.train / "garden/empty.txt", "")
    space.configure(cluster=client.scheduler.address)
    with space.process("--once", "--config", space.root / "nbwatch.toml", ready=False) as daemon:
        if killed != "nothing":
            wait_for(lambda: tasks_done(client))
            (workers[0] if killed == "a worker" else scheduler).kill()
        assert daemon.wait(120) == 0
    space.assert_model_is_of_tree()
    if killed == "nothing":
        assert tasks_done(client) == 409


@needs_tesseract
def test_a_scan_that_a_worker_has_no_tesseract_for_is_read_at_home(space, cluster):
    put(space.train / "bills/scan.png", makers.png(LETTER))
    space.configure(cluster=cluster[0].scheduler.address)
    space.run("run", "--once", "--config", space.root / "nbwatch.toml")
    assert (tasks_done(cluster[0]), space.status()["labels"]["bills"]) == (9, 5)


def test_an_unreachable_cluster_is_named_and_loses_nothing(space):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        space.configure(cluster=(address := f"tcp://127.0.0.1:{closed.getsockname()[1]}"))
        space.drop("a.txt", letter("bills"))
        log = space.run("run", "--once", "--config", space.root / "nbwatch.toml").stderr
    assert log.count(f"cannot use the cluster at {address}") == 1
    assert len(space.rows()) == 1
    space.assert_model_is_of_tree()
