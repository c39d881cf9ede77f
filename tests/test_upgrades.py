"""What each release stored must keep opening, whole.

The fixture has sums both folded and not, a correction, an undone file, a name that is not UTF-8,
and a delivery that was cut off before its row.
"""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support import REPO, files_in


@pytest.mark.parametrize("release", ["1.0.0"])
def test_a_released_workspace_still_works(empty_space, release):
    space = empty_space
    shutil.unpack_archive(REPO / f"tests/fixtures/workspace-{release}.tar.gz", space.root)
    with closing(sqlite3.connect(space.state / "ledger.sqlite")) as ledger:
        stored = ledger.execute("SELECT * FROM history ORDER BY id").fetchall()
    history = [[os.fsdecode(v) if type(v) is bytes else v for v in row[1:]] for row in stored]
    output = space.output.read_bytes()
    assert space.status()["labels"] == {"bills": 4, "medical": 5}

    log = space.run("run", "--once").stderr
    assert "damaged" not in log
    assert "restored" not in log
    files = ["a.txt", "caf\udce9.txt", "corrected.txt", "sure.txt", "undone.txt"]
    assert sorted(row.file for row in space.rows()) == files
    assert [entry["event"] for entry in space.history()[4:]] == ["corrected", "undone", "sorted"]
    assert [[*entry.values()][:8] for entry in space.history()[:-1]] == history
    assert space.output.read_bytes().startswith(output)
    assert files_in(space.inbox) == ["undone.txt"]

    (space.sorted / "medical/corrected.txt").rename(space.sorted / "bills/corrected.txt")
    space.run("run", "--once")
    assert space.status()["labels"] == {"bills": 5, "medical": 4}

    space.run("undo", "corrected.txt", "a.txt")
    space.run("run", "--once")
    assert space.status()["labels"] == {"bills": 4, "medical": 4}
    assert (files_in(space.inbox), len(space.rows())) == (
        ["a.txt", "corrected.txt", "undone.txt"],
        5,
    )


def test_a_ledger_from_a_newer_release_is_left_alone(space):
    space.run("run", "--once")
    with closing(sqlite3.connect(space.state / "ledger.sqlite")) as ledger:
        ledger.execute("PRAGMA user_version = 99")
    assert "newer nbwatch" in space.run("run", status=1).stderr
    assert not list(space.state.glob("*.damaged"))
