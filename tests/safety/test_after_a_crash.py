"""People go on moving files between a crash and the next start."""

import subprocess
import sys

import pytest

from tests.support import files_in, letter

pytestmark = pytest.mark.anyio


def crash(space, step, *, after=0):
    """A run that is killed at a step of the journal, once it has got past that so many times."""
    script = f"""
import itertools, os, signal
from nbwatch.cli.main import main
from nbwatch.filing import journal
step, calls = journal.{step}, itertools.count()
journal.{step} = lambda *arguments, **options: (
    os.kill(os.getpid(), signal.SIGKILL) if next(calls) == {after} else step(*arguments, **options)
)
main()
"""
    command = [sys.executable, "-c", script, "run", "--once", "--root", space.root]
    assert subprocess.run(command, capture_output=True, check=False).returncode == -9


@pytest.mark.parametrize("across", [False, True])
async def test_a_dropped_folder_that_is_renamed_gives_one_file_and_one_row_each(
    space, request, across
):
    if across:
        space.sorted = request.getfixturevalue("other_disk") / "sorted"
        space.configure(sorted=str(space.sorted))
    for number in range(4):
        space.drop(f"post/{number}.txt", letter("bills", 50 + number))
    crash(space, "place", after=1)
    (space.inbox / "post").rename(space.inbox / "january")
    await space.once()
    filed = [space.sorted / name for name in files_in(space.sorted)]
    assert sorted(space.root / row.destination for row in space.rows()) == filed
    assert (len(filed), files_in(space.inbox)) == (4, [])


async def test_a_file_that_is_renamed_before_its_move_gets_one_row(space):
    space.drop("a.txt", letter("bills"))
    crash(space, "place")
    (space.inbox / "a.txt").rename(space.inbox / "b.txt")
    await space.once()
    assert [row.destination for row in space.rows()] == ["sorted/bills/b.txt"]


@pytest.mark.parametrize("command", [(), ("evaluate",)])
async def test_a_renamed_guess_keeps_its_row_and_stays_a_guess(space, command):
    space.configure(sorted="train")
    space.drop("scan.txt", letter("bills", 50))
    crash(space, "write_up")
    (space.train / "bills/scan.txt").rename(space.train / "bills/gas.txt")
    space.drop("scan.txt", letter("medical", 50))
    if command:
        space.run(*command)  # which learns the tree, and finishes no journal
    await space.once()
    assert [row.label for row in space.rows()] == ["bills", "medical"]
    assert space.status()["labels"] == {"bills": 4, "medical": 4}


async def test_a_folder_that_cannot_be_used_holds_up_only_its_own_file(space):
    space.drop("a.txt", letter("medical"))
    crash(space, "place")
    (space.sorted / "medical").rmdir()
    (space.sorted / "medical").symlink_to("medical")
    space.drop("b.txt", letter("bills"))
    space.run("run", "--once", status=1)
    assert [row.file for row in space.rows()] == ["b.txt"]
    assert files_in(space.inbox) == ["a.txt"]


async def test_a_journal_that_cannot_be_finished_stops_no_command(space, other_disk):
    space.configure(unsure=str(other_disk / "unsure"))
    space.drop("a.txt", letter("bills"))
    await space.once()
    space.drop("b.txt", letter("garden"))
    crash(space, "write_up")
    (other_disk / "unsure").rename(other_disk / "away")
    (other_disk / "unsure").symlink_to("unsure")
    space.run("undo", "a.txt")
    assert files_in(space.inbox) == ["a.txt"]
