"""What each release stored must keep opening, whole."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

from tests.support import REPO, files_in


def test_a_workspace_of_1_0_0_still_works(empty_space):
    """It has sums both folded and not, a correction, an undone file, a name that is not UTF-8, and
    a delivery that was cut off before its row."""
    space = empty_space
    shutil.unpack_archive(REPO / "tests/fixtures/workspace-1.0.0.tar.gz", space.root)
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


def test_an_adopted_workspace_of_1_1_0_still_works(empty_space):
    """It has a duplicate, a lesson, an undone file, and a delivery cut off before its row."""
    space, archive = empty_space, empty_space.root / "archive"
    shutil.unpack_archive(REPO / "tests/fixtures/workspace-1.1.0.tar.gz", space.root)
    labels = {"Health": 7, "Home/Bills": 6, "Taxes/School": 6}
    output = space.output.read_bytes()
    assert space.status()["labels"] == labels

    log = space.run("run", "--once").stderr
    assert "damaged" not in log
    assert "restored" not in log
    assert space.status()["labels"] == labels
    assert space.output.read_bytes().startswith(output)
    exported = map(json.loads, space.run("export", "--json").stdout.splitlines())
    assert [
        (row["first_name"], row["path"], row["date"], row["decided_by"]) for row in exported
    ] == [
        ("scan1.txt", "archive/Home/Bills/2025/2025-01-14 Energy bill.txt", "2025-01-14", "model"),
        ("copy.txt", "unsure/copy.txt", "2025-01-14", "nobody"),
        ("scan2.txt", "archive/Health/2025-02-01 Health.txt", "2025-02-01", "person"),
        ("undone.txt", "inbox/undone.txt", "2025-03-01", "nobody"),
        ("scan3.txt", "archive/Health/clinic_20250401.txt", "2025-04-01", "model"),
    ]
    assert len(space.rows()) == 5
    assert list(space.status()["duplicates"]) == ["unsure/copy.txt"]

    space.run("undo", "scan2.txt", "scan3.txt")
    space.run("run", "--once")
    assert space.status()["labels"] == labels | {"Health": 6}
    assert len(files_in(archive)) == 19
