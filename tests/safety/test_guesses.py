"""With `sorted` set to the training tree, a guess stays a guess whatever tools do to its file."""

import random
import shutil

import pytest

from tests.support import GIBBERISH, files_in, letter, put, until

pytestmark = pytest.mark.anyio

EXAMPLES = {"bills": 4, "medical": 4}


def bill(number):
    """With a few words of its own, as a real one has."""
    choose = random.Random(number)
    own = ("".join(choose.choices("bcdfgklmnprstvz", k=7)) for _ in range(6))
    return f"{letter('bills', 100 + number)} {' '.join(own)}\n"


def edit_and_rename(folder):
    with open(folder / "scan1.txt", "a") as file:
        file.write("paid on Monday")
    (folder / "scan1.txt").rename(folder / "electricity.txt")


def rewrite(folder):
    text = (folder / "scan1.txt").read_text()
    put(folder / ".temporary", text.upper()).replace(folder / "scan1.txt")


def rewrite_under_another_name(folder):
    put(folder / "searchable.txt", (folder / "scan1.txt").read_text().replace(" ", "\n"))
    (folder / "scan1.txt").unlink()


def rewrite_beside(folder):
    put(folder / "scan1_ocr.txt", (folder / "scan1.txt").read_text().upper())


def make_a_conflicted_copy(folder):
    shutil.copy(folder / "scan1.txt", folder / "scan1 (conflicted copy).txt")


def rewrite_into_a_subfolder(folder):
    put(folder / "ocr/scan1.txt", (folder / "scan1.txt").read_text().upper())


def copy_and_delete_the_folder(folder):
    shutil.copytree(folder, folder.with_name("invoices"))
    shutil.rmtree(folder)


@pytest.fixture
async def guessed(space):
    space.configure(sorted="train")
    for number in (1, 2):
        space.drop(f"scan{number}.txt", bill(number))
    await space.once()
    assert [row.destination for row in space.rows()] == [
        f"train/bills/scan{number}.txt" for number in (1, 2)
    ]
    return space


@pytest.mark.parametrize("while_running", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        edit_and_rename,
        rewrite,
        rewrite_under_another_name,
        rewrite_beside,
        make_a_conflicted_copy,
        rewrite_into_a_subfolder,
        copy_and_delete_the_folder,
    ],
)
async def test_a_guess_stays_one(guessed, change, while_running):
    if while_running:
        async with guessed.daemon():
            change(guessed.train / "bills")
            guessed.teach("garden", count=1)
            await until(lambda: "garden" in guessed.status()["labels"])
    else:
        change(guessed.train / "bills")
        guessed.teach("garden", count=1)
    for _ in range(2):
        await guessed.once()
        assert sorted(guessed.status()["labels"].values()) == [1, 4, 4]
        (guessed.state / "model.sqlite").unlink()


async def test_also_when_the_setting_is_taken_out(guessed):
    guessed.configure(sorted="sorted")
    await guessed.once()
    assert guessed.status()["labels"] == EXAMPLES


@pytest.mark.parametrize("change", [rewrite_under_another_name, rewrite_beside])
async def test_also_one_with_no_word_of_its_own(space, change):
    space.configure(sorted="train")
    space.drop("scan1.txt", letter("bills", 1).replace("Dear", "invoice"))
    await space.once()
    change(space.train / "bills")
    await space.once()
    assert space.status()["labels"] == EXAMPLES


@pytest.mark.parametrize("fate", ["undone", "corrected"])
async def test_a_copy_is_no_example_until_it_is_confirmed_itself(guessed, fate):
    shutil.copy(guessed.train / "bills/scan1.txt", copy := guessed.train / "bills/copy.txt")
    await guessed.once()
    guessed.run(*(["undo"] if fate == "undone" else ["confirm", "--label", "medical"]), "scan1.txt")
    await guessed.once()
    assert guessed.status()["labels"]["bills"] == 4
    guessed.run("confirm", copy)
    await guessed.once()
    assert guessed.status()["labels"]["bills"] == 5


async def test_a_persons_own_examples_beside_the_guesses_are_learned(guessed):
    (guessed.train / "bills/scan2.txt").unlink()
    put(guessed.train / "bills/water scan2 2026.txt", bill(3))
    put(guessed.train / "bills/next month.txt", f"{bill(1)} February")
    await guessed.once()
    assert guessed.status()["labels"] == EXAMPLES | {"bills": 6}


async def test_a_lost_ledger_is_told_until_it_is_dismissed(guessed):
    guessed.output.unlink()
    for path in guessed.state.glob("ledger.sqlite*"):
        path.unlink()
    for _ in range(2):
        await guessed.once()
        assert "LEDGER WAS LOST" in guessed.run("status", status=None).stdout
    assert '"level": "error"' in guessed.stream.getvalue()
    guessed.run("dismiss", "lost-ledger")
    assert guessed.status()["problems"] == []


@pytest.fixture(params=["keeps ctime", "ctime is mtime"])
def any_disk(request, space):
    if request.param == "ctime is mtime":
        request.getfixturevalue("fuse")(space.sorted, "--ctime-from-mtime")


@pytest.mark.usefixtures("any_disk")
@pytest.mark.parametrize(("files", "lessons"), [(4, 4), (5, 0)])
async def test_five_files_moved_together_are_tidying(space, files, lessons):
    for number in range(files):
        space.drop(f"{number}.txt", bill(number))
    await space.once()
    (space.sorted / "old").mkdir()
    for file in list((space.sorted / "bills").iterdir()):
        file.rename(space.sorted / "old" / file.name)
    await space.once()
    assert (len(files_in(space.train / "old")), space.status()["tidied"]) == (
        lessons,
        files - lessons,
    )


@pytest.mark.usefixtures("any_disk")
@pytest.mark.parametrize("tree", ["sorted", "train"])
async def test_moving_out_of_unsure_always_teaches_and_shows_in_history(space, tree):
    for number in range(30):
        space.drop(f"{number}.txt", f"{GIBBERISH} {'x' * number}")
    await space.once()
    (folder := space.root / tree / "odd").mkdir(parents=True)
    for file in list(space.unsure.iterdir()):
        shutil.move(file, folder)
    await space.once()
    assert space.status()["labels"] == EXAMPLES | {"odd": 30}
    assert len(space.history("--event", "corrected", "--limit", "100")) == 30
