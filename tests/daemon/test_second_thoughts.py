"""Duplicates, `retry --all`, `retry_unsure`, and the questions that `confirm` asks."""

import os
import pty

import pytest

from nbwatch.flows import second_thoughts
from tests.support import GIBBERISH, TOPICS, files_in, letter, put, until

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("setting", ["file", "unsure"])
async def test_a_duplicate_is_named_and_never_deleted(space, setting):
    space.configure(duplicates=setting)
    for name, text in (
        ("a", letter("bills", 50)),
        ("b", letter("bills", 50)),
        ("c", letter("bills", 0)),
    ):
        space.move_in(name, text)
    await space.once()
    [first] = [entry for entry in space.history() if not entry["copy_of"]]
    space.drop("d", letter("bills", 50))
    await space.once()
    space.run("retry")
    folder = "unsure" if setting == "unsure" else "sorted/bills"
    second = "b" if first["file"] == "a" else "a"
    assert space.status()["duplicates"] == {
        f"{folder}/{second}": first["destination"],
        f"{folder}/c": "train/bills/0.txt",
        f"{folder}/d": first["destination"],
    }
    for command in ("history", "status"):
        assert "a duplicate of train/bills/0.txt" in space.run(command).stdout
    assert len(files_in(space.sorted) + files_in(space.unsure)) == len(space.rows()) == 4


async def test_a_copy_of_a_document_that_has_gone_is_no_duplicate(space):
    space.configure(duplicates="unsure")
    for _ in range(2):
        space.drop("a.txt", letter("bills", 50))
        await space.once()
        (space.sorted / "bills/a.txt").unlink()


async def test_retry_all_re_sorts_what_nobody_confirmed(space):
    space.configure(tables='[[rule]]\nlabel = "bills"\nglob = "*"')
    for name in ("guessed", "confirmed", "undone", "moved"):
        space.drop(name, letter("school"))
    space.drop("right", letter("bills"))
    await space.once()
    space.configure()
    space.run("confirm", "confirmed")
    space.run("undo", "undone")
    (space.sorted / "bills/moved").rename(put(space.sorted / "medical/moved", ""))
    await space.once()
    space.teach("school", count=12)
    assert "Filed 0" in space.run("retry").stdout
    preview = space.run("retry", "--all", "--dry-run").stdout
    assert len(space.rows()) == 5
    done = space.run("retry", "--all").stdout
    assert preview.splitlines()[:-1] == done.splitlines()[:-1]
    expected = [
        "bills/confirmed",
        "bills/right",
        "medical/moved",
        "school/guessed",
        "school/undone",
    ]
    assert (files_in(space.sorted), len(space.rows())) == (expected, 7)
    assert space.status()["left_in_inbox"] == 0


async def test_the_daemon_retries_once_unsure_is_left_alone(space, monkeypatch):
    looks, look = [], second_thoughts.SecondThoughts._quiet_seconds
    monkeypatch.setattr(
        second_thoughts.SecondThoughts, "_quiet_seconds", lambda s: looks.append(s) or look(s)
    )
    space.configure(retry_unsure=True)
    space.drop("school.txt", letter("school"))
    space.drop("overruled.txt", letter("bills"))
    await space.once()
    (space.sorted / "bills/overruled.txt").rename(space.unsure / "overruled.txt")
    await space.once()
    space.teach("school", count=8)
    looks.clear()
    async with space.daemon():
        await until(lambda: looks)
        space.drop("later.txt", letter("bills", 60))
        await space.until_rows(3)
    assert "school.txt" in files_in(space.unsure)
    monkeypatch.setattr(second_thoughts, "QUIET_SECONDS", 0.05)
    async with space.daemon():
        assert (await space.until_rows(4))[-1].destination == "sorted/school/school.txt"
    assert files_in(space.unsure) == ["overruled.txt"]


async def test_a_retry_that_cannot_move_its_file_says_so_and_is_repeated(space, monkeypatch):
    monkeypatch.setattr(second_thoughts, "QUIET_SECONDS", 0.05)
    space.configure(retry_unsure=True)
    space.drop("school.txt", letter("school"))
    await space.once()
    space.teach("school", count=8)
    (space.sorted / "school").symlink_to(space.inbox)
    async with space.daemon():
        await until(lambda: "unsure/school.txt could not be" in str(space.status()["problems"]))
        (space.sorted / "school").unlink()
        assert (await space.until_rows(2))[-1].destination == "sorted/school/school.txt"
        await until(lambda: not space.status()["problems"])


async def test_status_points_out_the_old_folder_of_a_renamed_label(space):
    space.drop("a.txt", letter("bills"))
    await space.once()
    assert not space.status()["problems"]
    (space.train / "bills").rename(space.train / "invoices")
    await space.once()
    assert space.status()["problems"][0].startswith("sorted/bills has no label in train")


def answering(space, answer, *arguments):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    try:
        return space.run(*arguments, stdin=terminal)
    finally:
        os.close(keyboard)
        os.close(terminal)


async def test_confirm_asks_before_it_makes_a_twin_or_takes_a_weak_guess(space):
    space.drop("a.txt", GIBBERISH)
    space.drop("b.txt", TOPICS["garden"])
    await space.once()
    no_terminal = {"status": 1, "input": ""}
    assert '"bills"' in space.run("confirm", "a.txt", "--label", "Bills", **no_terminal).stderr
    assert "--yes" in space.run("confirm", "unsure", **no_terminal).stderr
    answering(space, b"n\n", "confirm", "b.txt")
    assert not files_in(space.sorted)
    answering(space, b"y\n", "confirm", "a.txt", "--label", "Bills")
    space.run("confirm", "b.txt", "--yes")
    assert files_in(space.sorted) == ["bills/a.txt", "bills/b.txt"]
