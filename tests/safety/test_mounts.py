"""A mount that has gone, or that does not answer, holds up its own files and nothing else."""

import os
import signal
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from nbwatch.filing.journal import by_journal
from nbwatch.fs import mounts
from tests.support import GIBBERISH, files_in, letter, needs_root, put, wait_for

pytestmark = [needs_root, pytest.mark.anyio]


@contextmanager
def bound(source, point):
    point.mkdir(parents=True, exist_ok=True)
    if subprocess.run(["mount", "--bind", source, point], check=False).returncode:
        pytest.skip("needs the right to mount")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", point], check=True)


@pytest.fixture
def stall(space, fuse):
    """Makes `sorted` a FUSE mount. Calling the result stalls that, or lets it go on."""
    server = fuse(space.sorted)
    return lambda stop=True: server.send_signal(signal.SIGSTOP if stop else signal.SIGCONT)


@pytest.mark.parametrize("place", ["sorted", "sorted/bills"])
async def test_files_wait_for_a_mount_that_has_gone_also_after_a_restart(space, other_disk, place):
    async with space.daemon():
        with bound(other_disk, space.root / place):
            space.drop("a.txt", letter("bills"))
            await space.until_rows(1)
        space.drop("b.txt", letter("bills"))
        await space.until_waiting("b.txt", "not mounted")
    async with space.daemon():
        await space.until_waiting("b.txt", "not mounted")
        assert files_in(space.sorted) == []
        with bound(other_disk, space.root / place):
            await space.until_rows(2)
    assert [os.path.basename(name) for name in files_in(other_disk)] == ["a.txt", "b.txt"]


async def test_a_mount_that_is_gone_for_good_can_be_dismissed(space, other_disk):
    with bound(other_disk, space.sorted):
        await space.once()
    space.drop("a.txt", letter("bills"))
    assert "dismiss mounts" in space.run("status", status=None).stdout
    space.run("dismiss", "mounts")
    await space.once()
    assert files_in(space.sorted) == ["bills/a.txt"]


async def test_no_row_goes_under_the_bare_mount_point_of_the_output(space, other_disk):
    space.configure(output="out/rows.tsv")
    with bound(other_disk, space.root / "out"):
        await space.once()
    space.drop("a.txt", letter("bills"))
    assert "not mounted" in space.run("run", "--once", status=1).stderr
    assert files_in(space.root / "out") == []


async def test_the_daemon_starts_and_waits_for_the_mount_above_its_inbox(space, other_disk):
    space.configure(inbox="scans/in")
    (other_disk / "in").mkdir()
    with bound(other_disk, space.root / "scans"):
        await space.once()
    put(other_disk / "in/a.txt", letter("bills"))
    async with space.daemon():
        with bound(other_disk, space.root / "scans"):
            await space.until_rows(1)


def test_arrivals_are_filed_while_the_training_tree_does_not_answer(empty_space, fuse):
    space = empty_space
    space.train.rmdir()
    server = fuse(space.train)
    space.teach("bills", "medical")
    space.run("run", "--once")
    server.send_signal(signal.SIGSTOP)
    space.drop("a.txt", letter("bills"))
    with space.process():
        assert wait_for(space.rows)[0].label == "bills"


def test_files_from_a_share_have_a_journal_of_their_own(space, pretend_mount):
    pretend_mount(share := space.inbox / "scanner", "cifs")
    actions = [
        SimpleNamespace(transfer=SimpleNamespace(source=f"{folder}/a", target=f"{space.sorted}/a"))
        for folder in (space.inbox, share)
    ]
    assert by_journal(actions)[str(share)] == actions[1:]


def test_a_stalled_mount_holds_up_no_command_and_no_other_folder(space, stall):
    with space.process():
        stall()
        sure = space.drop("a.txt", letter("bills"))
        space.drop("b.txt", GIBBERISH)
        wait_for(lambda: files_in(space.unsure))
        assert "does not answer" in space.run("status", status=None).stdout
        assert [entry["file"] for entry in wait_for(space.history)] == ["b.txt"]
        assert "bills" in space.run("classify", sure).stdout
        stall(False)
        wait_for(lambda: len(space.rows()) == 2)


def test_a_reload_during_a_stall_stops_neither_filing_nor_stopping(space, stall):
    with space.process() as daemon:
        stall()
        space.drop("a.txt", letter("bills"))
        daemon.send_signal(signal.SIGHUP)
        wait_for(lambda: "reloaded" in (space.root / "daemon.log").read_text())
        space.drop("b.txt", GIBBERISH)
        wait_for(space.rows)
        daemon.terminate()
        assert daemon.wait(60) == 0
    stall(False)
    space.run("run", "--once")
    assert sorted(row.file for row in space.rows()) == ["a.txt", "b.txt"]


@pytest.mark.parametrize("kind", ["gfs2", "ocfs2", "drvfs", "prl_fs", "nfs4", "fuse.sshfs"])
def test_what_other_machines_write_to_is_no_local_disk(tmp_path, pretend_mount, kind):
    assert mounts.is_local(f"{tmp_path}/a")
    pretend_mount(tmp_path, kind)
    assert not mounts.is_local(f"{tmp_path}/a")
