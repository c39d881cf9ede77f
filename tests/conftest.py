import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from nbwatch.fs import mounts

pytest.register_assert_rewrite("tests.support")

from tests.support import Space, wait_for  # noqa: E402


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def _no_outside_config(monkeypatch):
    monkeypatch.delenv("NBWATCH_CONFIG", raising=False)


@pytest.fixture
def empty_space(tmp_path):
    return Space(tmp_path / "space")


@pytest.fixture
def space(empty_space):
    empty_space.teach("bills", "medical")
    return empty_space


@pytest.fixture
def pretend_mount(monkeypatch):
    """Has this process take a folder for a mount of some type."""
    table = dict(mounts.mount_table())
    monkeypatch.setattr(type(mounts.mount_table), "__call__", lambda _: table)
    return lambda folder, kind: table.update({str(folder): kind})


@pytest.fixture
def other_disk(tmp_path):
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs /dev/shm as a second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


@pytest.fixture
def mount(tmp_path):
    """Mounts a small tmpfs, which can really fill up or turn read-only."""
    mounted = []

    def mount(folder, options):
        folder.mkdir(exist_ok=True)
        if subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder]).returncode:
            pytest.skip("needs the right to mount")
        if folder not in mounted:
            mounted.append(folder)

    yield mount
    for folder in mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def fuse(tmp_path):
    """Mounts an empty folder with bindfs, and returns the process that serves it."""
    if not (shutil.which("bindfs") and os.access("/dev/fuse", os.W_OK)):
        pytest.skip("needs bindfs")
    with ExitStack() as stack:

        def fuse(folder, *options):
            folder.mkdir()
            command = ["bindfs", "-f", *options, tempfile.mkdtemp(dir=tmp_path), folder]
            server = stack.enter_context(subprocess.Popen(command))
            stack.callback(server.kill)
            wait_for(lambda: server.poll() is not None or folder.is_mount())
            if server.poll() is not None:
                pytest.skip("needs the right to mount")
            stack.callback(subprocess.run, ["umount", "--lazy", folder], check=True)
            stack.callback(server.send_signal, signal.SIGCONT)
            return server

        yield fuse
