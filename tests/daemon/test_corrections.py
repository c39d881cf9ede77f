"""Moving a filed document teaches; tidying does not; nbwatch never learns from its own guesses."""

import shutil

import pytest

from nbwatch.fs.paths import Paths
from tests.support import GIBBERISH, LONG, files_in, letter, put, until

pytestmark = pytest.mark.anyio


def move(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return source.rename(target)


async def test_a_correction_counts_once_and_decides_the_next_copy(space):
    async with space.daemon():
        for number in range(50):
            space.drop(f"{number}.txt", letter("bills", 100 + number))
        await space.until_rows(50)
        assert space.status()["labels"] == {"bills": 4, "medical": 4}
        move(space.sorted / "bills/7.txt", space.sorted / "medical/renamed.txt")
        await space.until_labels(bills=4, medical=5)
        space.drop("again.txt", letter("bills", 107))
        row = (await space.until_rows(51))[-1]
    assert (row.label, row.confidence) == ("medical", 1)
    assert (space.train / "medical/renamed.txt").read_text() == letter("bills", 107)
    [entry] = space.history("--event", "corrected")
    assert (entry["file"], entry["label"]) == ("7.txt", "medical")


async def test_an_arrival_and_its_correction_look_at_no_other_file(space, monkeypatch):
    for folder in (space.sorted / "bills/old", space.sorted / "medical", space.unsure):
        for number in range(20):
            put(folder / f"bystander{number}", "text")
    for number in range(20):
        put(space.train / f"bills/bystander{number}", letter("bills"))
    space.configure(rescan_seconds=LONG)
    looked_at, status = set(), Paths.status
    async with space.daemon():
        space.drop("first.txt", GIBBERISH)
        await space.until_rows(1)
        move(space.unsure / "first.txt", space.sorted / "medical/first.txt")
        await space.until_labels(bills=24, medical=5)
        monkeypatch.setattr(Paths, "status", lambda *a, **k: looked_at.add(a[1]) or status(*a, **k))
        space.drop("a.txt", letter("bills"))
        await space.until_rows(2)
        move(space.sorted / "bills/a.txt", space.sorted / "medical/a.txt")
        await until(lambda: "medical/a.txt" in [line["file"] for line in space.logged("learned")])
    assert str(space.train / "medical/a.txt") in looked_at
    assert not [path for path in looked_at if "bystander" in path]


async def test_a_lesson_follows_its_file_and_outlives_it(space):
    async with space.daemon():
        space.drop("a.txt", GIBBERISH)
        await space.until_rows(1)
        file = move(space.unsure / "a.txt", space.sorted / "new/a.txt")
        await space.until_labels(bills=4, medical=4, new=1)
        file = move(file, space.sorted / "bills/a.txt")
        await space.until_labels(bills=5, medical=4)
        file = move(file, space.unsure / "a.txt")
        await space.until_labels(bills=4, medical=4)
        move(file, space.sorted / "medical/a.txt")
        await space.until_labels(bills=4, medical=5)
        shutil.rmtree(space.sorted)
    await space.once()
    assert space.status()["labels"] == {"bills": 4, "medical": 5}


async def test_corrections_made_while_stopped_are_found(space, other_disk):
    space.drop("a.txt", letter("bills"))
    space.drop("b.txt", letter("medical"))
    await space.once()
    move(space.sorted / "bills/a.txt", space.sorted / "new/b.txt")
    (space.sorted / "bills").rmdir()
    (space.sorted / "far").symlink_to(other_disk)
    shutil.move(space.sorted / "medical/b.txt", other_disk / "c.txt")
    put(space.sorted / "medical/own.txt", letter("garden"))
    await space.once()
    assert space.status()["labels"] == {"bills": 4, "far": 1, "medical": 4, "new": 1}


async def test_a_file_edited_and_then_moved_is_still_a_correction(space):
    space.drop("a.txt", letter("bills"))
    await space.once()
    put(space.sorted / "bills/a.txt", annotated := letter("bills") + "paid")
    await space.once()
    move(space.sorted / "bills/a.txt", space.sorted / "medical/a.txt")
    await space.once()
    assert (space.train / "medical/a.txt").read_text() == annotated


async def test_a_lesson_that_someone_changed_is_left_where_it_is(space):
    space.drop("a.txt", letter("bills"))
    await space.once()
    file = move(space.sorted / "bills/a.txt", space.sorted / "one/a.txt")
    await space.once()
    put(space.train / "one/a.txt", "trimmed by a person")
    move(file, space.sorted / "two/a.txt")
    await space.once()
    assert (space.train / "one/a.txt").read_text() == "trimmed by a person"
    assert (space.train / "two/a.txt").exists()


@pytest.mark.parametrize(("files", "whole_folder"), [(2, True), (30, False)])
async def test_tidying_teaches_nothing_until_confirmed(space, files, whole_folder):
    for number in range(files):
        space.drop(f"{number}.txt", letter("bills"))
    await space.once()
    if whole_folder:
        move(space.sorted / "bills", space.sorted / "archive")
    else:
        for file in list((space.sorted / "bills").iterdir()):
            move(file, space.sorted / "archive" / file.name)
    await space.once()
    assert (space.status()["tidied"], space.status()["documents"]) == (files, 8)
    assert "confirm --tidied" in space.run("status").stdout
    space.run("confirm", "--tidied")
    await space.once()
    assert (space.status()["tidied"], space.status()["labels"]["archive"]) == (0, files)


async def test_a_correction_waits_for_an_unmounted_training_tree(space):
    space.drop("a.txt", letter("bills"))
    await space.once()
    space.train.rename(space.root / "away")
    space.train.mkdir()
    move(space.sorted / "bills/a.txt", space.sorted / "medical/a.txt")
    await space.once()
    assert (files_in(space.train), space.status()["documents"]) == ([], 8)
    (space.root / "away").replace(space.train)
    await space.once()
    assert space.status()["labels"] == {"bills": 4, "medical": 5}


async def test_among_the_examples_a_guess_counts_only_once_a_person_has_spoken(space):
    space.configure(sorted="train")
    async with space.daemon():
        for name in "abcd":
            space.drop(name, letter("bills"))
        await space.until_rows(4)
        move(space.train / "bills/a", space.train / "bills/renamed")
        move(space.train / "bills/b", space.train / "medical/b")
        await space.until_labels(bills=4, medical=5)
        space.run("confirm", space.train / "bills/c")
        await space.until_labels(bills=5, medical=5)
    move(space.train / "bills", space.train / "invoices")
    (space.state / "model.sqlite").unlink()
    await space.once()
    assert space.status()["labels"] == {"invoices": 5, "medical": 5}
    assert len(files_in(space.train)) == 12


async def test_undo_puts_files_back_and_the_daemon_leaves_them(space):
    async with space.daemon():
        for count, name in enumerate(["a.txt", "post/b.txt", "c.txt"], 1):
            space.drop(name, letter("bills"))
            await space.until_rows(count)
        space.run("undo", "2")
        assert files_in(space.inbox) == ["c.txt", "post/b.txt"]
        space.run("undo", "a.txt")
        space.drop("d.txt", letter("bills"))
        await space.until_rows(4)
        await until(lambda: not space.status()["waiting"])
    await space.once()
    assert (len(space.rows()), files_in(space.sorted)) == (4, ["bills/d.txt"])
    assert "no file that nbwatch has filed" in space.run("undo", "a.txt", status=1).stderr


async def test_undo_overwrites_nothing_and_doubles_nothing(space):
    space.drop("a.txt", first := letter("bills"))
    await space.once()
    space.drop("a.txt", "a newer file")
    space.run("undo")
    assert (space.inbox / "a (2).txt").read_text() == first
    space.configure(action="copy")
    await space.once()
    space.run("undo")
    assert files_in(space.inbox) == ["a (2).txt", "a.txt"]
    assert files_in(space.sorted) == files_in(space.unsure) == []


async def test_confirm_files_and_teaches_without_a_row(space):
    space.drop("a.txt", letter("bills"))
    space.drop("b.txt", GIBBERISH)
    await space.once()
    for _ in range(2):
        space.run("confirm", "sorted/bills/a.txt")
    space.run("confirm", "b.txt", "--label", "odd")
    await space.once()
    assert space.status()["labels"] == {"bills": 5, "medical": 4, "odd": 1}
    assert (files_in(space.sorted), len(space.rows())) == (["bills/a.txt", "odd/b.txt"], 2)
    space.run("confirm", "b.txt", "--label", "../out", status=2)


async def test_retry_files_what_has_become_sure_and_teaches_nothing(space):
    async with space.daemon():
        space.drop("a.txt", letter("garden"))
        space.drop("b.txt", GIBBERISH)
        await space.until_rows(2)
        space.teach("garden")
        await space.until_labels(bills=4, garden=4, medical=4)
        assert "1 still unsure" in space.run("retry").stdout
        space.run("retry")
    await space.once()
    assert [row.destination for row in space.rows()[2:]] == ["sorted/garden/a.txt"]
    assert space.status()["labels"]["garden"] == 4


async def test_guesses_that_leave_and_come_back_stay_guesses(space):
    space.configure(sorted="train")
    space.drop("a.txt", letter("bills"))
    await space.once()
    for there in (space.train, space.train / "bills/a.txt"):
        there.rename(space.root / "away")
        await space.once()
        (space.root / "away").rename(there)
        await space.once()
        assert space.status()["labels"] == {"bills": 4, "medical": 4}


async def test_a_dropped_folder_is_no_label(space):
    space.configure(label_depth=2)
    space.drop("2026/a.txt", letter("bills"))
    await space.once()
    (space.sorted / "bills/2026/a.txt").touch()
    await space.once()
    assert space.status()["documents"] == 8
    space.run("confirm", "sorted/bills")
    await space.once()
    assert space.status()["labels"] == {"bills": 5, "medical": 4}


async def test_a_folder_restored_from_a_backup_can_still_be_tidied(space):
    for name in "ab":
        space.drop(name, letter("bills"))
    await space.once()
    shutil.copytree(space.sorted, space.root / "backup")
    shutil.rmtree(space.sorted)
    (space.root / "backup").rename(space.sorted)
    await space.once()
    move(space.sorted / "bills", space.sorted / "renamed")
    await space.once()
    shutil.copytree(space.sorted / "renamed", space.sorted / "copied")
    shutil.rmtree(space.sorted / "renamed")
    await space.once()
    assert (space.status()["documents"], space.status()["tidied"]) == (8, 2)


async def test_a_lesson_survives_a_renamed_label_and_a_stay_beside_the_labels(space):
    space.drop("post/a.txt", GIBBERISH)
    await space.once()
    move(space.unsure / "post", space.sorted / "car")
    await space.once()
    for tree in (space.train, space.sorted):
        move(tree / "car", tree / "vehicle")
    await space.once()
    file = move(space.sorted / "vehicle/a.txt", space.sorted / "a.txt")
    await space.once()
    assert space.status()["labels"] == {"bills": 4, "medical": 4, "vehicle": 1}
    move(file, space.sorted / "bills/a.txt")
    await space.once()
    assert space.status()["labels"] == {"bills": 5, "medical": 4}


async def test_undo_withdraws_a_lesson_and_filing_by_hand_teaches_anew(space):
    space.drop("a.txt", GIBBERISH)
    await space.once()
    assert "a new label" in space.run("confirm", "a.txt", "--label", "wrong").stdout
    space.run("undo")
    assert files_in(space.train / "wrong") == []
    move(space.inbox / "a.txt", space.sorted / "right/a.txt")
    await space.once()
    assert space.status()["labels"] == {"bills": 4, "medical": 4, "right": 1}


async def test_an_undone_file_that_is_dropped_anew_is_an_arrival(space):
    space.drop("a.txt", text := letter("bills"))
    await space.once()
    space.run("undo")
    assert space.status()["left_in_inbox"] == 1
    (space.inbox / "a.txt").unlink()
    await space.once()
    space.drop("a.txt", text)
    await space.once()
    assert len(space.rows()) == 2


async def test_a_spare_copy_of_a_guess_teaches_nothing(space):
    space.drop("a.txt", letter("bills"))
    await space.once()
    space.run("undo")
    move(space.inbox / "a.txt", space.inbox / "b.txt")
    await space.once()
    shutil.copy(space.sorted / "bills/b.txt", space.sorted / "bills/backup.txt")
    await space.once()
    assert space.status()["documents"] == 8
