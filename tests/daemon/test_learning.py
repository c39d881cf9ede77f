"""The model is a function of the training tree, and nothing is filed against half of it."""

import os
import shutil
import signal

import pytest

from nbwatch.reading import analysis
from nbwatch.store.store import Store
from nbwatch.training import learner
from tests.support import LONG, assert_counts_equal_fresh_build, letter, put, until, wait_for

pytestmark = pytest.mark.anyio


async def files_read(space, at_least=0):
    return (await until(lambda: (s := space.status())["files_read"] >= at_least and s))[
        "files_read"
    ]


async def test_each_edit_counts_at_once_and_reads_only_its_file(space):
    async with space.daemon():
        assert await files_read(space) == 8
        put(space.root / "new.txt", letter("bills")).rename(space.train / "bills/new.txt")
        await space.until_labels(bills=5, medical=4)
        assert await files_read(space, 9) == 9
        (space.train / "bills/new.txt").rename(space.train / "medical/new.txt")
        await space.until_labels(bills=4, medical=5)
        put(space.train / "medical/new.txt", letter("garden"))
        (space.train / "bills/0.txt").unlink()
        await space.until_labels(bills=3, medical=5)
        await until(lambda: len(space.logged("learned")) >= 3)
    await space.once()
    space.assert_model_is_of_tree()


async def test_a_restart_reads_only_what_changed_meanwhile(space):
    await space.once()
    put(space.train / "bills/0.txt", letter("bills"))
    (space.train / "medical/0.txt").unlink()
    (space.train / "medical").rename(space.train / "health")
    async with space.daemon():
        assert await files_read(space) == 1
    space.assert_model_is_of_tree()


async def test_a_folder_moved_in_extended_and_renamed(space):
    for number in range(5):
        put(space.root / f"five/{number}.txt", letter("garden"))
    async with space.daemon():
        (space.root / "five").rename(space.train / "tax")
        await space.until_labels(bills=4, medical=4, tax=5)
        put(space.train / "tax/sixth.txt", letter("garden"))
        (space.train / "tax").rename(space.train / "taxes")
        await space.until_labels(bills=4, medical=4, taxes=6)
        shutil.rmtree(space.train / "taxes")
        await space.until_labels(bills=4, medical=4)


async def test_a_linked_label_is_followed_but_not_into_the_workspace(space, tmp_path):
    put(tmp_path / "elsewhere/a.txt", letter("garden"))
    put(space.sorted / "bills/guess.txt", letter("bills"))
    async with space.daemon():
        (space.train / "own").symlink_to(space.sorted / "bills")
        (space.train / "bills/loop").symlink_to(space.train / "bills")
        (space.train / "garden").symlink_to(tmp_path / "elsewhere")
        await space.until_labels(bills=4, garden=1, medical=4)


async def test_arrivals_wait_for_two_labels(empty_space):
    space = empty_space
    space.teach("bills")
    async with space.daemon():
        space.drop("a.txt", letter("medical"))
        await space.until_waiting("a.txt", "fewer than two labels")
        assert "fewer than two labels" in space.logged("sorting_paused")[-1]["reason"]
        put(space.root / "m/1.txt", letter("medical"))
        put(space.root / "m/2.txt", letter("medical"))
        (space.root / "m").rename(space.train / "medical")
        [row] = await space.until_rows(1)
    assert row.label == "medical"


async def test_arrivals_wait_for_the_end_of_a_bulk_change(space):
    space.configure(settle_seconds=LONG)
    for number in range(600):
        put(space.root / f"garden/{number}.txt", letter("garden"))
    async with space.daemon():
        (space.root / "garden").rename(space.train / "garden")
        await until(lambda: space.logged("sorting_paused"))
        space.move_in("a.txt", letter("garden"))
        [row] = await space.until_rows(1)
        assert space.status()["labels"]["garden"] == 600
    assert row.destination == "sorted/garden/a.txt"


@pytest.mark.parametrize("replaced_by_empty_folder", [True, False])
async def test_a_vanished_tree_pauses_sorting_and_keeps_its_counts(space, replaced_by_empty_folder):
    async with space.daemon():
        space.train.rename(space.root / "away")
        if replaced_by_empty_folder:
            space.train.mkdir()
        await until(lambda: space.status()["paused"])
        space.drop("a.txt", letter("bills"))
        await space.until_waiting("a.txt", "missing or has no examples")
        assert space.status()["documents"] == 8
        (space.root / "away").replace(space.train)
        await space.until_rows(1)
        assert await files_read(space) == 8


async def test_a_tree_that_is_missing_at_start_is_a_pause_once_it_has_been_learned(space):
    await space.once()
    space.train.rename(space.root / "away")
    space.drop("a.txt", letter("bills"))
    await space.once()
    assert (space.rows(), space.status()["documents"]) == ([], 8)


async def test_an_example_that_cannot_be_read_keeps_its_counts(space, tmp_path):
    real = put(tmp_path / "nas/a.txt", letter("bills"))
    (space.train / "bills/linked.txt").symlink_to(real)
    await space.once()
    real.unlink()
    async with space.daemon():
        assert space.status()["labels"]["bills"] == 5
        assert "linked.txt" in space.status()["problems"][0]
        put(real, "")
        await space.until_labels(bills=4, medical=4)
        assert "no-text" in space.status()["unreadable_examples"]["bills/linked.txt"]


@pytest.mark.parametrize("damage", ["cut", "junk", "junk inside", "one byte"])
async def test_a_damaged_model_is_set_aside_and_rebuilt(space, damage, monkeypatch):
    monkeypatch.setattr(learner, "_FOLD_WHEN_IDLE", 1)
    space.drop("a.txt", text := letter("bills"))
    await space.once()
    model = space.state / "model.sqlite"
    good = model.read_bytes()
    at = good.rindex(b'{"bills": [')
    model.write_bytes(
        {
            "cut": good[: len(good) // 2],
            "junk": b"junk" * 5000,
            "junk inside": good[:8192] + b"junk" * (len(good) // 4 - 2048),
            "one byte": good[: at + 3] + b"u" + good[at + 4 :],
        }[damage]
    )
    space.drop("b.txt", text)
    await space.once()
    first, second = space.rows()
    assert (second.label, second.confidence) == (first.label, first.confidence)
    assert (space.state / "model.sqlite.damaged").exists()
    assert len(space.history()) == 2


async def test_a_new_language_or_pipeline_rebuilds_by_itself(space, monkeypatch):
    await space.once()
    monkeypatch.setattr(analysis, "PIPELINE_VERSION", analysis.PIPELINE_VERSION + 1)
    async with space.daemon():
        assert await files_read(space) == 8
    space.configure(language="German")
    await space.once()
    texts = [(path.parent.name, path.read_text()) for path in space.train.glob("*/*")]
    assert_counts_equal_fresh_build(space.settings, texts, language=["german"])
    assert len(space.logged("rebuilding")) == 2


def test_a_killed_rebuild_resumes_and_never_mixes_counts(space):
    space.configure(language="german")
    space.teach("garden", count=3000)
    space.run("run", "--once")
    space.configure(language="english")
    with Store(space.settings).examples as store:
        with space.process(ready=False) as daemon:
            wait_for(lambda: "english" in store.fact("pipeline") and store.count())
            daemon.send_signal(signal.SIGKILL)
        kept = store.count()
    with space.process():
        assert space.status()["files_read"] == 3008 - kept
    space.assert_model_is_of_tree()


async def test_switching_model_or_depth_reads_nothing_again(space):
    put(space.train / "home/garden/a.txt", letter("garden"))
    put(space.train / "home/school/deep/a.txt", letter("school"))
    put(space.train / "stray.txt", letter("school"))
    await space.once()
    assert space.status()["labels"] == {"bills": 4, "home": 2, "medical": 4}
    space.configure(label_depth=2, model="classic")
    async with space.daemon():
        space.drop("a.txt", letter("garden"))
        [row] = await space.until_rows(1)
        assert await files_read(space) == 0
    assert row.destination == "sorted/home/garden/a.txt"


async def test_the_same_content_under_two_labels_is_reported_and_left_to_the_model(space):
    for label in ("bills", "medical"):
        put(space.train / label / "twin.txt", letter("bills", 99))
    space.drop("a.txt", letter("bills", 99))
    await space.once()
    assert space.status()["conflicts"] == [["bills/twin.txt", "medical/twin.txt"]]
    assert space.logged("same_content_under_two_labels")
    assert [(entry["label"], entry["reason"]) for entry in space.history()] == [
        ("bills", "a duplicate of train/bills/twin.txt")
    ]


async def test_state_is_private(space):
    space.state.mkdir(0o755)
    await space.once()
    assert os.stat(space.state).st_mode & 0o777 == 0o700


async def test_one_restless_example_does_not_prolong_a_hold(space):
    space.configure(settle_seconds=0.5)
    async with space.daemon():
        space.train.rename(space.root / "away")
        await until(lambda: space.status()["paused"])
        space.drop("a.txt", letter("bills"))
        (space.root / "away").rename(space.train)
        await until(lambda: put(space.train / "bills/0.txt", letter("bills")) and space.rows())


async def test_a_model_deleted_under_the_daemon_is_rebuilt(space):
    async with space.daemon():
        (space.state / "model.sqlite").unlink()
        await until(lambda: space.logged("state_damaged"))
        space.drop("a.txt", letter("bills"))
        await space.until_rows(1)
    space.assert_model_is_of_tree()
