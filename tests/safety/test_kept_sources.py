"""A source that was copied to another disk is deleted only when nobody can be writing to it."""

import time

import pytest

from nbwatch.filing import kept
from nbwatch.workspace.workspace import Workspace
from tests.support import GIBBERISH, files_in, letter, until

pytestmark = pytest.mark.anyio


@pytest.fixture
def share(space, other_disk, pretend_mount):
    """The inbox is a share, on which no writer can be seen."""
    space.sorted = other_disk / "sorted"
    space.configure(sorted=str(space.sorted))
    pretend_mount(space.inbox, "nfs4")
    return space


@pytest.mark.parametrize("restart", [False, True])
async def test_an_upload_that_resumes_arrives_again_whole(share, restart):
    first, second = letter("bills"), letter("bills")
    with open(share.inbox / "a.txt", "w") as upload:
        print(first, end="", file=upload, flush=True)
        async with share.daemon():
            await share.until_rows(1)
            if not restart:
                print(second, end="", file=upload, flush=True)
                await share.until_rows(2)
        if restart:
            print(second, end="", file=upload, flush=True)
    await share.once()
    texts = [(share.sorted / name).read_text() for name in files_in(share.sorted)]
    assert (sorted(texts), len(share.rows())) == ([first, first + second], 2)


async def test_also_when_its_folder_is_renamed_at_the_end(share):
    with open(share.drop("job.d/a.txt", first := letter("bills")), "a") as upload:
        await share.once()
        upload.write(second := letter("bills"))
    (share.inbox / "job.d").rename(share.inbox / "job")
    await share.once()
    assert (share.sorted / "bills/job/a.txt").read_text() == first + second


async def test_also_when_it_had_come_to_unsure_and_was_confirmed(share, pretend_mount):
    pretend_mount(share.unsure, "nfs4")
    with open(share.drop("job/a.txt", GIBBERISH), "a") as upload:
        await share.once()
        with Workspace(share.settings) as workspace:
            workspace.confirm(workspace.find(["job/a.txt"]), "bills")
        upload.write(" and the rest")
    await share.once()
    assert (share.root / share.rows()[1].destination).read_text() == f"{GIBBERISH} and the rest"


async def test_a_folder_in_its_place_stops_nothing(share):
    share.drop("a.txt", letter("bills"))
    await share.once()
    [hidden] = share.inbox.iterdir()
    hidden.unlink()
    hidden.mkdir()
    share.drop("b.txt", letter("bills"))
    await share.once()
    assert len(share.rows()) == 2


async def test_it_is_kept_hidden_for_the_stated_time_and_no_longer(share, monkeypatch):
    share.drop("a.txt", text := letter("bills"))
    for _ in range(2):
        await share.once()
        [hidden] = files_in(share.inbox)
        assert hidden.startswith(".")
        assert (share.inbox / hidden).read_text() == text
    later = time.time() + kept.KEEP_SECONDS + 60
    monkeypatch.setattr(time, "time", lambda: later)
    await share.once()
    assert (files_in(share.inbox), len(share.rows())) == ([], 1)


async def test_with_proof_of_no_writer_nothing_is_kept(space, other_disk):
    space.configure(sorted=str(other_disk / "sorted"))
    space.drop("a.txt", letter("bills"))
    async with space.daemon():
        await space.until_rows(1)
        await until(lambda: not files_in(space.inbox))
