"""Answers that come from a page that is out of date teach nothing that was not said."""

import pytest

from nbwatch.desk.desk import Desk
from nbwatch.filing import retry
from nbwatch.filing.journal import carry_out_all
from nbwatch.filing.judge import Judge
from nbwatch.workspace.workspace import Workspace
from tests.support import GIBBERISH, files_in, letter


@pytest.fixture
def desk(space):
    """Documents 1, 2 and 3 are a guess of bills, a guess of medical, and unsure."""
    for name, text in (("a", letter("bills")), ("b", letter("medical")), ("c", GIBBERISH)):
        space.drop(name, text)
        space.run("run", "--once")
    with Workspace(space.settings) as workspace:
        yield Desk(workspace)


def lessons(space):
    return [file for file in files_in(space.train) if not file.endswith(".txt")]


def test_a_group_goes_under_its_name_even_if_some_were_filed_meanwhile(space, desk):
    desk.file(["1", "2", "3"], "bills")
    assert files_in(space.sorted) == lessons(space) == ["bills/a", "bills/b", "bills/c"]


def test_no_guess_overrules_an_answer(space, desk):
    desk.file(["1"], "medical")
    assert not desk.file_sure(["1"]).entries
    stale = desk.backlog.filings([desk.item("1")], Judge(desk.workspace.store, low_memory=True))
    [outcome] = carry_out_all(desk.workspace.store, stale)
    assert (outcome.action.entry.label, outcome.placed) == ("bills", False)
    assert "medical/a" in files_in(space.sorted)


def test_the_page_can_tell_when_the_model_has_forgotten_an_undone_answer(space, desk):
    desk.learn((done := desk.file(["3"], "school")).examples)
    assert desk.knows(done)
    undone = desk.undo()
    assert not desk.knows(undone)
    desk.learn(undone.examples)
    assert desk.knows(undone)


def test_undo_takes_back_a_confirmation_and_the_daemon_leaves_that_alone(space, desk):
    desk.file(["3"], "school")
    desk.file(["1"], "bills")
    desk.undo()
    assert (lessons(space), files_in(space.unsure)) == (["school/c"], ["a"])
    assert not retry.left_unsure(desk.workspace.store)
