"""A file is taken when it is complete, once, and is never missed."""

import errno
import os
import signal
import threading

import anyio
import pytest
from watchfiles import awatch

from nbwatch.flows.waiting import Waiting
from nbwatch.fs.linux import Writer
from nbwatch.fs.paths import Paths
from nbwatch.watching import watcher
from nbwatch.watching.scan import Scanner
from tests.reading.makers import pdf
from tests.support import GIBBERISH, LONG, files_in, letter, put, until, wait_for

pytestmark = pytest.mark.anyio


async def test_arrivals_are_sorted_by_how_sure_the_model_is(space):
    async with space.daemon():
        space.drop("a.txt", bill := letter("bills"))
        space.drop("b.txt", GIBBERISH)
        space.drop("c.bin", bytes(range(256)) * 4)
        rows = sorted(await space.until_rows(3), key=lambda row: row.file)
        await until(lambda: space.logged("unreadable"))  # the log line follows the row
    assert [(row.status, row.destination) for row in rows] == [
        ("sure", "sorted/bills/a.txt"),
        ("unsure", "unsure/b.txt"),
        ("unreadable", "unsure/c.bin"),
    ]
    assert [bool(row.label) for row in rows] == [True, True, False]
    assert (space.sorted / "bills/a.txt").read_text() == bill
    assert files_in(space.inbox) == []
    assert "unsupported" in space.logged("unreadable")[0]["reason"]
    assert "kilowatt" not in space.stream.getvalue()


async def test_an_empty_placeholder_waits_until_it_is_filled(space):
    async with space.daemon():
        space.drop("a.txt", "")
        await space.until_waiting("a.txt", "empty")
        assert space.rows() == []
        space.drop("a.txt", bill := letter("bills"))
        await space.until_rows(1)
    assert (space.sorted / "bills/a.txt").read_text() == bill


@pytest.mark.parametrize("started_mid_write", [False, True])
async def test_a_file_reopened_for_each_page_is_taken_whole(space, started_mid_write):
    space.configure(settle_seconds=LONG)
    pages = [letter("medical"), letter("bills") * 3, letter("bills") * 3]
    if started_mid_write:
        os.utime(space.drop("scan.txt", pages[0]), (1e9, 1e9))
    async with space.daemon():
        for number in range(started_mid_write, 3):
            with open(space.inbox / "scan.txt", "a") as scan:
                scan.write(pages[number])
            # A later file overtakes it, which shows that this page was seen and passed over.
            space.move_in(f"{number}.txt", letter("medical"))
            await space.until_rows(number + 1 - started_mid_write)
    assert files_in(space.inbox) == ["scan.txt"]
    space.configure(settle_seconds=0.05)
    await space.once()
    row = space.rows()[-1]
    assert (row.label, (space.root / row.destination).read_text()) == ("bills", "".join(pages))


async def test_a_file_open_for_writing_waits_however_quiet_it_is(space):
    async with space.daemon():
        with open(space.inbox / "a.txt", "w") as file:
            file.write(letter("bills"))
            file.flush()
            await space.until_waiting("a.txt", "open for writing")
            assert space.rows() == []
        await space.until_rows(1)


async def test_only_a_file_that_plainly_arrived_whole_skips_the_wait(space, monkeypatch):
    space.configure(settle_seconds=LONG)

    def find_writer(self, path, real=Paths.find_writer):
        return Writer.UNKNOWN if "unknown" in path else real(self, path)

    monkeypatch.setattr(Paths, "find_writer", find_writer)
    space.move_in("found-by-scan.txt", letter("bills"))
    async with space.daemon():
        put(space.root / "young.txt", letter("bills")).rename(space.inbox / "young.txt")
        space.move_in("writer-unknown.txt", letter("bills"))
        with open(put(space.root / "open.txt", letter("bills")), "a"):
            os.utime(space.root / "open.txt", (1e9, 1e9))
            os.rename(space.root / "open.txt", space.inbox / "open.txt")
            await until(lambda: space.status()["waiting"] == 4)
            space.move_in("whole.txt", letter("bills"))
            [row] = await space.until_rows(1)
    assert row.file == "whole.txt"


async def test_half_a_pdf_stays_until_its_rest_comes(space):
    space.configure(grace_seconds=LONG)
    whole = pdf(letter("bills"))
    async with space.daemon():
        space.drop("scan.pdf", whole[: len(whole) // 2])
        await space.until_waiting("scan.pdf", "cut short")
        with open(space.inbox / "scan.pdf", "ab") as scan:
            scan.write(whole[len(whole) // 2 :])
        await space.until_rows(1)
    assert (space.sorted / "bills/scan.pdf").read_bytes() == whole


async def test_half_a_pdf_goes_to_unsure_after_the_grace_period(space):
    space.configure(grace_seconds=0.3)
    async with space.daemon():
        space.drop("scan.pdf", pdf(letter("bills"))[:400])
        [row] = await space.until_rows(1)
    assert (row.status, row.destination) == ("unreadable", "unsure/scan.pdf")
    assert space.history()[0]["reason"].startswith("damaged")


async def test_a_busy_file_is_retried_without_flooding_the_log(space, monkeypatch):
    failures = [OSError(errno.EBUSY, "busy")] * 2

    def find_writer(_paths, _path):
        if failures:
            raise failures.pop()
        return Writer.NONE

    monkeypatch.setattr(Paths, "find_writer", find_writer)
    async with space.daemon():
        space.drop("a.txt", letter("bills"))
        await space.until_rows(1)
    assert not failures
    assert len(space.logged("will_retry")) == 1


async def test_the_safety_scan_finds_what_gave_no_event(space, monkeypatch):
    elsewhere = [str(space.root / "nothing-happens-here")]
    os.mkdir(elsewhere[0])
    monkeypatch.setattr(watcher, "awatch", lambda *_, **options: awatch(*elsewhere, **options))
    space.configure(rescan_seconds=0.2)
    async with space.daemon():
        space.drop("a.txt", letter("bills"))
        await space.until_rows(1)


async def test_a_network_mount_is_scanned_with_default_settings(space, pretend_mount):
    pretend_mount(space.inbox, "cifs")
    async with space.daemon():
        assert space.status()["watching"]["inbox"] == "scans"
        assert space.status()["watching"]["train"] == "events"
        space.drop("a.txt", letter("bills"))
        await space.until_rows(1)


async def test_an_exhausted_watch_limit_falls_back_to_scans(space, monkeypatch):
    def refuse(*_paths, **_options):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watcher, "awatch", refuse)
    async with space.daemon():
        space.drop("a.txt", letter("bills"))
        await space.until_rows(1)
    assert "limit" in space.logged("scanning_instead_of_watching")[0]["reason"]


async def test_names_that_kill_the_watcher_are_still_found(space):
    async with space.daemon():
        space.drop("caf\udce9/a.txt", letter("bills"))
        await space.until_rows(1)
        space.drop("b.txt", letter("bills"))
        await space.until_rows(2)
        assert space.status()["watching"]["inbox"] == "scans"


async def test_a_replaced_inbox_is_watched_again(space):
    async with space.daemon():
        space.inbox.rename(space.root / "old")
        space.drop("a.txt", letter("bills"))
        await space.until_rows(1)
        await until(lambda: space.status()["watching"]["inbox"] == "events")
        space.drop("b.txt", letter("bills"))
        await space.until_rows(2)


def test_nothing_is_stranded_by_a_queue_overflow(space):
    with space.process() as daemon:
        daemon.send_signal(signal.SIGSTOP)
        noise = [put(space.inbox / f".noise{n}", "") for n in range(2000)]
        for path in noise * 10:
            path.touch()
        for number in range(500):
            space.drop(f"burst/{number}.txt", letter("bills"))
        daemon.send_signal(signal.SIGCONT)
        wait_for(lambda: len(space.rows()) == 500)
        space.drop("burst/late.txt", letter("bills"))
        wait_for(lambda: len(space.rows()) == 501)
    assert files_in(space.inbox / "burst") == []


async def test_touching_a_file_while_it_is_read_gives_one_row(space, monkeypatch):
    touched = []

    def requeue_incomplete(self, attempts, real=Waiting.requeue_incomplete):
        if not touched:
            touched.append(file := attempts[0].path)
            (space.inbox / file).chmod(0o600)
            with open(space.inbox / file, "a") as late:
                late.write("postscript")
        return real(self, attempts)

    monkeypatch.setattr(Waiting, "requeue_incomplete", requeue_incomplete)
    async with space.daemon():
        space.drop("a.txt", bill := letter("bills"))
        await space.until_rows(1)
    assert (space.sorted / "bills/a.txt").read_text() == bill + "postscript"
    assert not space.logged("will_retry")


async def test_a_dropped_folder_keeps_its_shape_and_is_not_removed(space):
    put(space.root / "post/2026/a.txt", letter("bills"))
    put(space.root / "post/b.txt", letter("medical"))
    async with space.daemon():
        (space.root / "post").rename(space.inbox / "post")
        await space.until_rows(2)
    assert files_in(space.sorted) == ["bills/post/2026/a.txt", "medical/post/b.txt"]
    assert (space.inbox / "post/2026").is_dir()


async def test_litter_is_left_alone(space):
    space.configure(ignore=["*.BAK", "Drafts"])
    litter = [".stversions/x", "bills/@eaDir/x", "#recycle/x", ".DS_Store", "bills/old.bak"]
    waste = ["a.txt.part", "~$a.docx", "THUMBS.DB", "drafts/a.txt", "a.txt~"]
    async with space.daemon():
        for name in litter:
            put(space.train / name, letter("garden"))
        for name in waste:
            space.drop(name, letter("bills"))
        space.drop(".syncthing.b.txt.tmp", letter("bills")).rename(space.inbox / "b.txt")
        [row] = await space.until_rows(1)
    await space.once()
    assert [row] == space.rows()
    assert row.file == "b.txt"
    assert files_in(space.inbox) == sorted(waste)
    assert space.status()["labels"] == {"bills": 4, "medical": 4}


async def test_links_and_fifos_are_never_followed_and_show_in_status(space):
    secret = put(space.root / "private/secret.txt", letter("bills"))
    (space.inbox / "folder").symlink_to(secret.parent)
    async with space.daemon():
        os.mkfifo(space.inbox / "pipe")
        (space.inbox / "link.txt").symlink_to(secret)
        put(space.root / "private/later.txt", letter("bills"))
        for name in ("pipe", "link.txt", "folder"):
            await space.until_waiting(name, "not a regular file")
        space.drop("a.txt", letter("bills"))
        await space.until_rows(1)
    assert files_in(secret.parent) == ["later.txt", "secret.txt"]


async def test_a_stalled_training_tree_does_not_stop_filing(space, monkeypatch):
    stalled, released = threading.Event(), threading.Event()

    def scan(self, paths, scope="", real=Scanner.scan):
        if self.root == str(space.train) and scope == "bills/new.txt":
            stalled.set()
            released.wait()
        return real(self, paths, scope)

    async with space.daemon():
        monkeypatch.setattr(Scanner, "scan", scan)
        try:
            put(space.train / "bills/new.txt", letter("bills"))
            await anyio.to_thread.run_sync(stalled.wait)
            space.drop("a.txt", letter("bills"))
            await space.until_rows(1)
        finally:
            released.set()


@pytest.mark.parametrize("action", ["copy", "none"])
async def test_a_file_left_in_the_inbox_is_no_new_arrival_until_it_changes(space, action):
    space.configure(action=action)
    original = space.drop("a.txt", letter("bills"))
    await space.once()
    original.touch()
    await space.once()
    await space.once()
    assert [row.destination for row in space.rows()] == ["sorted/bills/a.txt" * (action == "copy")]
    assert space.status()["waiting"] == 0
    async with space.daemon():
        space.drop("a.txt", letter("medical"))
        assert (await space.until_rows(2))[1].label == "medical"
    assert files_in(space.inbox) == ["a.txt"]
    assert len(files_in(space.sorted)) == 2 * (action == "copy")


async def test_an_unmounted_inbox_repeats_no_row_when_it_returns(space):
    space.configure(action="none")
    space.drop("a.txt", letter("bills"))
    await space.once()
    space.inbox.rename(space.root / "away")
    space.inbox.mkdir()
    await space.once()
    (space.root / "away").replace(space.inbox)
    await space.once()
    assert len(space.rows()) == 1


async def test_absurdly_deep_folders_are_reported_and_stop_nothing(space):
    space.drop("d/" * 150 + "a.txt", letter("bills"))
    async with space.daemon():
        space.drop("b.txt", letter("bills"))
        await space.until_rows(1)
        await space.until_waiting("/".join("d" * 101), "nested over 100 deep")
