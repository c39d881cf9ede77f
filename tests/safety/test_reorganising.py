"""An archive is moved and reorganised. Guesses stay guesses, and examples stay their owner's."""

import shutil

import pytest

from tests.support import GIBBERISH, files_in, letter, put

pytestmark = pytest.mark.anyio

EXAMPLES = {"bills": 4, "medical": 4}


@pytest.fixture
async def archive(space):
    """With one guess in it."""
    space.configure(sorted="train", duplicates="unsure")
    space.drop("scan.txt", letter("bills", 50))
    await space.once()
    assert (space.train / "bills/scan.txt").exists()
    return space


def copy_and_delete(source, target):
    (shutil.copytree if source.is_dir() else shutil.copy2)(source, target)
    shutil.rmtree(source) if source.is_dir() else source.unlink()


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree, copy_and_delete])
@pytest.mark.parametrize("is_missed_first", [False, True])
async def test_the_whole_archive_moves(archive, tmp_path, move, is_missed_first):
    shutil.copy(archive.train / "bills/scan.txt", archive.train / "bills/a copy.txt")
    await archive.once()
    move(archive.train, new := tmp_path / "Papers")
    if is_missed_first:
        await archive.once()
        assert (
            any("is missing" in p for p in archive.status()["problems"]) != archive.train.exists()
        )
    archive.configure(train=str(new), sorted=str(new))
    await archive.once()
    assert archive.status()["labels"] == EXAMPLES
    assert [entry["event"] for entry in archive.history()] == ["sorted"]
    archive.run("undo")
    assert not (new / "bills/scan.txt").exists()


async def test_also_if_a_label_is_renamed_on_the_way(archive, tmp_path):
    (new := archive.train.rename(tmp_path / "Papers")).joinpath("bills").rename(new / "invoices")
    archive.train.symlink_to(new)
    await archive.once()
    assert archive.status()["labels"] == {"invoices": 4, "medical": 4}


async def test_corrections_and_their_lessons_follow_trees_that_have_moved(space, tmp_path):
    space.drop("a.txt", GIBBERISH)
    await space.once()
    space.run("confirm", "a.txt", "--label", "bills")
    train, filed = (
        shutil.copytree(tree, tmp_path / f"new {tree.name}") for tree in (space.train, space.sorted)
    )
    space.configure(train=str(train), sorted=str(filed))
    await space.once()
    (filed / "medical").mkdir()
    (filed / "bills/a.txt").rename(filed / "medical/a.txt")
    await space.once()
    assert space.status()["labels"] == {"bills": 4, "medical": 5}


async def test_examples_that_are_moved_with_a_guess_count_toward_the_five(archive):
    (archive.train / "invoices").mkdir()
    for file in list((archive.train / "bills").iterdir()):
        file.rename(archive.train / "invoices" / file.name)
    await archive.once()
    status = archive.status()
    assert (status["labels"], status["tidied"]) == ({"invoices": 4, "medical": 4}, 1)


async def test_a_folders_only_guess_stays_one_when_that_moves_by_copy_and_delete(archive):
    copy_and_delete(archive.train / "bills", archive.train / "invoices")
    await archive.once()
    assert archive.status()["labels"] == {"invoices": 4, "medical": 4}


async def test_so_does_one_alone_in_a_subfolder_when_its_label_is_copied(space):
    space.configure(sorted="train")
    space.drop("post/scan.txt", letter("bills", 50))
    await space.once()
    shutil.copytree(space.train / "bills", space.train / "invoices")
    await space.once()
    assert space.status()["labels"] == EXAMPLES | {"invoices": 4}


@pytest.mark.parametrize("first", ["scan.txt", "0.txt"])
async def test_a_deleted_duplicate_is_not_found_again_in_its_first_copy(archive, first):
    shutil.copy(archive.train / "bills" / first, archive.inbox / "again.txt")
    await archive.once()
    (archive.unsure / "again.txt").unlink()
    await archive.once()
    copy_and_delete(archive.train / "bills" / first, archive.train / "bills/gas.txt")
    await archive.once()
    assert archive.status()["labels"] == EXAMPLES
    assert [entry["event"] for entry in archive.history()] == ["sorted", "sorted"]


async def test_a_duplicate_that_is_filed_from_another_disk_still_teaches(archive):
    shutil.copy(archive.train / "bills/0.txt", archive.inbox / "again.txt")
    await archive.once()
    copy_and_delete(archive.unsure / "again.txt", archive.train / "bills/gas.txt")
    await archive.once()
    assert archive.history()[-1]["event"] == "corrected"


@pytest.mark.parametrize("is_deleted", [False, True])
async def test_an_example_is_no_copy_of_a_later_guess_with_its_text(archive, is_deleted):
    archive.drop("download.txt", f"{letter('bills', 0)}\n")
    await archive.once()
    if is_deleted:
        (archive.train / "bills/download.txt").unlink()
    (archive.train / "bills/0.txt").chmod(0o600)
    await archive.once()
    (archive.state / "model.sqlite").unlink()
    await archive.once()
    assert archive.status()["labels"] == EXAMPLES


@pytest.mark.parametrize("name", [None, "other.txt", "train/health/other.txt"])
async def test_undo_finds_a_document_whose_folder_was_renamed_with_no_daemon(archive, name):
    archive.drop("other.txt", letter("medical", 50))
    await archive.once()
    (archive.train / "medical").rename(archive.train / "health")
    archive.run("undo", *filter(None, [name]))
    assert files_in(archive.inbox) == ["other.txt"]


async def test_confirm_brings_back_no_label_that_was_renamed(archive):
    shutil.copy(archive.train / "bills/0.txt", archive.inbox / "again.txt")
    await archive.once()
    (archive.train / "bills").rename(archive.train / "invoices")
    assert "no label any more" in archive.run("confirm", "again.txt", status=1).stderr
    assert not (archive.train / "bills").exists()


async def test_confirm_asks_whether_a_name_is_the_end_of_a_label(archive):
    (archive.train / "home").mkdir()
    (archive.train / "bills").rename(archive.train / "home/bills")
    archive.configure(label_depth="auto")
    archive.drop("a.txt", GIBBERISH)
    await archive.once()
    refusal = archive.run("confirm", "a.txt", "--label", "Bills", status=1, input="")
    assert '"home/bills"' in refusal.stderr


async def test_twins_that_are_put_back_stay_two_files(space):
    for _ in range(2):
        space.drop("a.txt", letter("bills", 50))
        await space.once()
    for _ in range(2):
        space.run("undo")
    assert files_in(space.inbox) == ["a (2).txt", "a.txt"]


@pytest.mark.parametrize("is_seen_between", [False, True])
async def test_a_guess_that_is_backed_up_and_edited_stays_one(archive, is_seen_between):
    shutil.copy(guess := archive.train / "bills/scan.txt", guess.with_name("backup.txt"))
    if is_seen_between:
        await archive.once()
    put(guess, f"{guess.read_text()} paid on Monday")
    await archive.once()
    assert archive.status()["labels"] == EXAMPLES


async def test_so_does_one_that_is_saved_anew_in_a_folder_that_is_renamed(archive):
    guess = archive.train / "bills/scan.txt"
    put(archive.root / "saved", guess.read_text()).replace(guess)
    guess.parent.rename(archive.train / "invoices")
    await archive.once()
    assert archive.status()["labels"] == {"invoices": 4, "medical": 4}


async def test_a_copy_of_a_guess_can_be_renamed_after_its_original_was_corrected(archive):
    shutil.copy(archive.train / "bills/scan.txt", copy := archive.train / "bills/copy.txt")
    await archive.once()
    archive.run("confirm", "scan.txt", "--label", "medical")
    copy.rename(copy.with_name("renamed.txt"))
    await archive.once()
    assert archive.status()["labels"] == {"bills": 4, "medical": 5}


async def test_an_example_copied_from_sorted_stays_one_when_the_trees_are_merged(space):
    space.drop("scan.txt", letter("bills", 50))
    await space.once()
    shutil.copy(space.sorted / "bills/scan.txt", space.train / "bills")
    space.configure(sorted="train")
    await space.once()
    assert space.status()["labels"]["bills"] == 5


async def test_a_second_download_that_was_deleted_does_not_capture_the_first(archive):
    archive.drop("0.txt", letter("bills", 0))
    await archive.once()
    (archive.unsure / "0.txt").unlink()
    (folder := archive.train / "bills/old").mkdir()
    (archive.train / "bills/0.txt").rename(folder / "0.txt")
    await archive.once()
    assert [entry["event"] for entry in archive.history()] == ["sorted", "sorted"]


async def test_a_name_never_comes_to_mean_an_older_document(archive):
    archive.drop("scan.txt", letter("medical", 50))
    await archive.once()
    (archive.train / "medical/scan.txt").unlink()
    archive.run("undo", "scan.txt", status=1)
    assert files_in(archive.inbox) == []
