"""SIGKILL before each single line of a delivery, and of the recovery that follows."""

import itertools
import os
import shutil
import signal
import sys
from contextlib import suppress

import pytest

from nbwatch.filing import journal, output, transfer
from nbwatch.filing.decision import Decision
from nbwatch.filing.journal import carry_out_all
from nbwatch.fs import linux, paths
from nbwatch.fs.paths import Paths
from nbwatch.placing.placement import Placement
from nbwatch.reading.analysis import Analysis
from nbwatch.reading.files import Reading
from nbwatch.store.ledger import Ledger
from nbwatch.store.store import Store
from tests.support import files_in, put

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

DELIVERY = {module.__file__ for module in (journal, output, transfer)}


def arrival(store):
    with store.paths() as walk:
        if signature := walk.signature(source := f"{store.settings.inbox}/a.txt"):
            reading = Reading("a.txt", signature, walk.digest(source), Analysis())
            decision = Decision("bills", 1.0, "sure", placement=Placement("", "bills", "a.txt"))
            return decision.for_arrival(store.settings, reading, output.timestamp())
    return None


def deliver(settings):
    """Recover, then file what is still there."""
    with Store(settings) as store:
        for name in journal.abandoned(store):
            journal.carry_out(store, name)
        if action := arrival(store):
            carry_out_all(store, [action])
        output.write_queued_rows(store)


def die(*_arguments, **_options):
    raise KeyboardInterrupt


def is_killed_at(line, settings):
    if pid := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0
    lines = itertools.count()

    def trace(frame, event, _argument):
        if event == "line" and next(lines) == line:
            os.kill(os.getpid(), signal.SIGKILL)
        code = frame.f_code
        is_delivery = (
            code.co_filename in DELIVERY or code is paths._rename_over_placeholder.__code__
        )
        return trace if is_delivery else None

    try:
        sys.settrace(trace)
        deliver(settings)
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.parametrize(
    ("action", "across", "plain_file_system"),
    [
        ("move", False, False),
        ("move", False, True),
        ("move", True, False),
        ("move", True, True),
        ("copy", False, False),
        ("none", False, False),
    ],
)
def test_a_crash_at_any_step_leaves_one_file_and_one_row(
    empty_space, request, monkeypatch, action, across, plain_file_system
):
    space = empty_space
    if across:
        space.sorted = request.getfixturevalue("other_disk") / "sorted"
    if plain_file_system:
        monkeypatch.setattr(linux, "rename_no_replace", lambda *_: False)
    space.configure(action=action, sorted=str(space.sorted))
    settings = space.settings
    for line in itertools.count():
        shutil.rmtree(space.sorted, ignore_errors=True)
        space.output.unlink(missing_ok=True)
        with Store(settings).ledger as ledger:
            ledger.forget_left(["a.txt"])
        put(space.sorted / "bills/a.txt", "older")
        space.drop("a.txt", content := f"content {line}")

        killed = is_killed_at(line, settings)
        everywhere = [*space.inbox.iterdir(), *(space.sorted / "bills").iterdir()]
        assert content in [path.read_text() for path in everywhere]
        is_killed_at(line * 7 % 120, settings)
        deliver(settings)

        filed = {} if action == "none" else {"bills/a (2).txt": content}
        found = {name: (space.sorted / name).read_text() for name in files_in(space.sorted)}
        assert found == {"bills/a.txt": "older"} | filed, line
        assert files_in(space.inbox) == ([] if action == "move" else ["a.txt"]), line
        assert space.output.read_text().count("\n") == len(space.rows()) == 1, line
        with Store(settings).ledger as ledger:
            assert ledger.last_entry_id() == line + 1
        if not killed:
            break
    assert line > 50


def test_a_torn_row_is_mended_and_a_rotated_one_not_repeated(tmp_path):
    rows = [b"a\tbills\n", b"b\tbills\n", b"c\tbills\n"]
    put(tmp_path / "output.tsv.1", rows[0])
    put(tmp_path / "output.tsv", rows[1] + rows[2][:3])
    with Paths() as walk:
        output.append(walk, str(tmp_path / "output.tsv"), rows)
    assert (tmp_path / "output.tsv").read_bytes() == rows[1] + rows[2]


def test_a_source_replaced_after_its_copy_is_not_deleted(tmp_path):
    source = put(tmp_path / "in/a.txt", "first")
    with Paths() as walk:
        identity = walk.signature(str(source)), walk.digest(str(source))
        copy = transfer.Transfer(str(source), str(tmp_path / "a.txt"), *identity, keep_source=True)
        transfer.place(walk, copy)
        put(tmp_path / "new", "other").replace(source)
        transfer.remove_source(walk, copy)
    assert (source.read_text(), (tmp_path / "a.txt").read_text()) == ("other", "first")


@pytest.fixture
def interrupted(empty_space, monkeypatch):
    """Runs a delivery until the given step, as if the process had died there."""

    def interrupt(module, step):
        empty_space.drop("a.txt", "content")
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patch.setattr(module, step, die)
            deliver(empty_space.settings)
        return empty_space

    return interrupt


def test_recovery_waits_for_an_unmounted_inbox(interrupted):
    space = interrupted(journal, "place")
    space.inbox.rename(space.root / "away")
    space.inbox.mkdir()
    with pytest.raises(OSError, match="not the inbox"):
        deliver(space.settings)
    (space.root / "away").replace(space.inbox)
    deliver(space.settings)
    assert (len(space.rows()), files_in(space.sorted)) == (1, ["bills/a.txt"])


def test_an_error_during_recovery_costs_no_row(interrupted):
    space = interrupted(journal, "write_up")
    (space.sorted / "bills").rename(space.root / "away")
    (space.sorted / "bills").symlink_to("bills")
    with pytest.raises(OSError, match="symbolic links"):
        deliver(space.settings)
    (space.sorted / "bills").unlink()
    (space.root / "away").rename(space.sorted / "bills")
    deliver(space.settings)
    assert len(space.rows()) == 1


def test_a_file_taken_away_before_recovery_still_gets_its_row(interrupted):
    space = interrupted(journal, "write_up")
    (space.sorted / "bills/a.txt").unlink()
    deliver(space.settings)
    assert [row.destination for row in space.rows()] == ["sorted/bills/a.txt"]


@pytest.mark.parametrize("rival_is_late", [False, True])
def test_a_decision_on_a_file_that_is_filed_meanwhile_gets_no_row_by_a_crash(
    empty_space, monkeypatch, rival_is_late
):
    """As when a daemon reads the inbox while it finishes what an earlier one began."""
    space, admit = empty_space, Ledger.writing_durably
    space.drop("a.txt", "content")

    def file_it():
        monkeypatch.undo()
        deliver(space.settings)
        monkeypatch.setattr(journal, "place", die)

    with Store(space.settings) as store:
        stale = arrival(store)
        if rival_is_late:
            monkeypatch.setattr(Ledger, "writing_durably", lambda self: file_it() or admit(self))
        else:
            file_it()
        stale = stale._replace(transfer=stale.transfer._replace(target=f"{space.unsure}/a.txt"))
        with suppress(KeyboardInterrupt):
            journal.carry_out(store, "another mount", [stale])
    monkeypatch.undo()
    deliver(space.settings)
    assert [row.destination for row in space.rows()] == ["sorted/bills/a.txt"]
