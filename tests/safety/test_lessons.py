"""nbwatch removes only its own copies from the training tree, and all of those."""

import shutil
import subprocess
import sys

import pytest

from nbwatch.filing import journal
from nbwatch.workspace.workspace import Workspace
from tests.support import GIBBERISH, REPO, files_in, letter, put, wait_for

pytestmark = pytest.mark.anyio


async def test_undo_spares_an_example_with_the_name_and_bytes_of_a_lost_lesson(space):
    shutil.copy(space.train / "bills/1.txt", space.inbox)
    await space.once()
    space.run("confirm", "1.txt", "--label", "tax")
    shutil.rmtree(space.train / "tax")
    await space.once()
    space.run("undo", "1.txt")
    assert (space.train / "bills/1.txt").exists()


@pytest.mark.parametrize("was_there_first", [False, True])
async def test_undo_spares_a_persons_file_in_the_very_place_of_the_lesson(space, was_there_first):
    space.drop("a.txt", GIBBERISH)
    await space.once()
    own = space.train / "bills/a.txt"
    if was_there_first:
        put(own, GIBBERISH)
    space.run("confirm", "a.txt", "--label", "bills")
    if not was_there_first:
        put(space.root / "mine", GIBBERISH).replace(own)
    space.run("undo", "a.txt")
    assert own.read_text() == GIBBERISH


@pytest.mark.parametrize(("killed_in", "step"), [("workspace/review", 2), ("tracking/lessons", 7)])
async def test_a_killed_undo_is_whole_or_not_at_all(space, killed_in, step):
    space.drop("a.txt", GIBBERISH)
    await space.once()
    outcomes = set()
    for line in range(0, 1000, step):
        space.run("confirm", "a.txt", "--label", "odd")
        doomed = [sys.executable, "-m", "tests.soak.doomed", str(line), killed_in]
        undo = subprocess.run([*doomed, "undo", "--root", space.root], cwd=REPO, check=False)
        await space.once()
        is_undone = files_in(space.inbox) == ["a.txt"]
        assert files_in(space.train / "odd") == ([] if is_undone else ["a.txt"])
        if undo.returncode == 0:
            break
        outcomes.add(is_undone)
        if is_undone:
            (space.inbox / "a.txt").rename(space.unsure / "a.txt")
            await space.once()
    assert True in outcomes


async def test_a_lesson_that_cannot_be_removed_is_withdrawn_once_it_can(space, mount):
    mount(space.train / "odd", "size=1m")
    space.drop("a.txt", GIBBERISH)
    await space.once()
    space.run("confirm", "a.txt", "--label", "odd")
    mount(space.train / "odd", "remount,ro")
    assert "still an example" in space.run("undo", status=1).stderr
    assert not space.history("--event", "withdrawn")
    mount(space.train / "odd", "remount,rw")
    await space.once()
    assert (files_in(space.train / "odd"), files_in(space.inbox)) == ([], ["a.txt"])


async def test_in_a_restored_backup_a_lesson_still_follows_its_label(space):
    space.drop("a.txt", GIBBERISH)
    await space.once()
    space.run("confirm", "a.txt", "--label", "odd")
    shutil.copytree(space.root.rename(space.root.with_name("backup")), space.root)
    await space.once()
    (space.train / "odd").rename(space.train / "strange")
    space.run("undo")
    assert files_in(space.train / "strange") == []


def test_a_running_daemon_leaves_what_undo_brings_back_from_another_disk(space, other_disk):
    space.configure(sorted=str(other_disk / "sorted"))
    with space.process():
        for number in range(200):
            space.drop(f"{number}.txt", letter("bills"))
        wait_for(lambda: len(space.rows()) == 200)
        space.run("undo", "200")
        wait_for(lambda: not space.status()["waiting"])
    assert (len(space.rows()), len(files_in(space.inbox))) == (200, 200)


async def test_a_document_keeps_its_id_through_retry_correction_and_undo(space):
    space.drop("other.txt", letter("bills"))
    space.drop("a.txt", letter("garden"))
    await space.once()
    space.teach("garden")
    space.run("retry")
    (space.sorted / "garden/a.txt").rename(space.sorted / "bills/b.txt")
    await space.once()
    space.run("undo", "a.txt")
    (space.inbox / "a.txt").rename(space.inbox / "a.txt again")
    await space.once()
    entries = space.history("a.txt")
    events = ["sorted", "retried", "corrected", "undone", "withdrawn", "sorted"]
    assert [entry["event"] for entry in entries] == events
    [number] = {entry["document"] for entry in entries}
    assert number not in (None, space.history("other")[0]["document"])


async def test_a_lesson_that_was_cut_off_is_not_taken_for_its_document(space, monkeypatch):
    space.drop("a.txt", letter("bills"))
    await space.once()
    with monkeypatch.context() as patch, Workspace(space.settings) as workspace:
        patch.setattr(journal, "write_up", lambda *_: sys.exit("cut off"))
        with pytest.raises(SystemExit):
            workspace.confirm(workspace.find(["a.txt"]))
    (space.sorted / "bills/a.txt").rename(space.unsure / "b.txt")
    space.run("classify", space.unsure / "b.txt")  # which learns the tree, and finishes no journal
    with Workspace(space.settings) as workspace:
        assert not any(workspace.store.ledger.documents_under("train"))
    await space.once()
    assert "a.txt" not in files_in(space.train / "bills")
