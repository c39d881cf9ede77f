"""A privileged nbwatch does nothing for a user that the user could not do."""

import os
from contextlib import suppress
from pathlib import Path

import pytest

from nbwatch.fs.links import RefusedLinkError
from nbwatch.fs.paths import Paths
from tests.support import GIBBERISH, files_in, letter, needs_root, put, until, wait_for

pytestmark = [needs_root, pytest.mark.anyio]

USER, VICTIM = 61001, 61002


def link(path, target, maker=USER):
    if os.path.lexists(path):
        path.rename(path.with_name(f".{path.name}.old"))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    os.lchown(path, maker, maker)


@pytest.fixture
def private(tmp_path):
    """Another person's folder, with one file."""
    folder = put(tmp_path / "private/secret.txt", letter("garden")).parent
    for path in (folder, folder / "secret.txt"):
        os.chown(path, VICTIM, VICTIM)
    return folder


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder)}


@pytest.mark.parametrize("while_running", [False, True])
@pytest.mark.parametrize(
    ("place", "target"),
    [
        ("inbox", ""),
        ("sorted", ""),
        ("sorted/bills", ""),
        ("unsure", ""),
        ("train/garden", ""),
        ("train/bills/new.txt", "secret.txt"),
        ("output.tsv", "secret.txt"),
    ],
)
async def test_a_link_to_what_is_anothers_is_left_alone(
    space, private, place, target, while_running
):
    def plant():
        link(space.root / place, private / target)
        if place != "inbox":
            space.drop("a.txt", letter("bills"))
            space.drop("b.txt", GIBBERISH)

    def has_tried():
        status = space.status()
        is_told = any(f"{space.root / place}" in p and "link" in p for p in status["problems"])
        return is_told and not {"settling", "ready"} & {*status["waiting_files"].values()}

    before = contents(private)
    space.run("run", "--once")
    if while_running:
        async with space.daemon():
            plant()
            await until(has_tried)
    else:
        plant()
    space.run("run", "--once", status=None)
    assert has_tried() or space.status()["waiting"]
    assert contents(private) == before
    assert space.status()["labels"] == {"bills": 4, "medical": 4}
    assert (space.root / place).is_symlink()
    assert not [path for path in space.root.rglob("secret*") if place not in str(path)]


async def test_a_persons_own_linked_folders_work(space, private):
    link(space.train / "garden", private, maker=VICTIM)
    (filed := private.with_name("filed")).mkdir()
    os.chown(filed, USER, USER)
    link(space.sorted / "bills", filed)
    space.drop("a.txt", letter("bills"))
    await space.once()
    assert (space.status()["labels"]["garden"], files_in(filed)) == (1, ["a.txt"])
    assert space.status()["problems"] == []


@pytest.mark.parametrize("place", ["sorted/bills", "train/garden"])
async def test_not_even_roots_link_leads_into_the_state_folder(space, place):
    await space.once()
    link(space.root / place, space.state, maker=0)
    space.drop("a.txt", letter("bills"))
    space.run("run", "--once", status=None)
    assert "a.txt" not in files_in(space.state)
    assert space.status()["labels"] == {"bills": 4, "medical": 4}
    assert f"{place}: it leads into" in str(space.status()["problems"])


def test_a_state_folder_that_is_a_users_link_is_refused(space, private):
    link(space.state, private)
    assert "link" in space.run("run", "--once", status=2).stderr
    assert files_in(private) == ["secret.txt"]


def test_commands_follow_the_same_rule(space, private):
    space.drop("a.txt", GIBBERISH)
    space.run("run", "--once")
    for place in (space.sorted / "bills", space.inbox):
        link(place, private)
    assert "link" in space.run("confirm", "a.txt", "--label", "bills", status=1).stderr
    assert "link" in space.run("undo", "a.txt", status=1).stderr
    assert (files_in(private), files_in(space.unsure)) == (["secret.txt"], ["a.txt"])


def test_a_folder_that_is_swapped_after_its_check_is_not_used(tmp_path, private):
    file = put(tmp_path / "inbox/a.txt", "text")
    (folder := tmp_path / "sorted").mkdir()
    with Paths() as paths:
        assert paths.is_folder(str(folder))
        link(folder, private)
        paths.rename(str(file), f"{folder}/a.txt")
    assert files_in(private) == ["secret.txt"]
    with Paths() as paths, pytest.raises(RefusedLinkError):
        paths.is_folder(str(folder))


@pytest.mark.parametrize("place", ["inbox/link", "train/link", "sorted/link"])
def test_the_watcher_does_not_follow_either(space, private, place):
    for number in range(50):
        (private / str(number)).mkdir()
    link(space.root / place, private)
    with space.process() as daemon:
        space.drop("a.txt", letter("bills"))
        wait_for(space.rows)
        watches = 0
        for info in Path(f"/proc/{daemon.pid}/fdinfo").iterdir():
            with suppress(FileNotFoundError):
                watches += info.read_text().count("inotify wd:")
    assert 0 < watches < 50


@pytest.mark.parametrize("key", ["inbox", "sorted", "train", "state", "output"])
@pytest.mark.parametrize(("owner", "mode"), [(USER, 0o644), (0, 0o666)])
def test_a_config_that_others_can_write_stays_inside_root(space, private, key, owner, mode):
    space.configure(**{key: str(private / "x")})
    os.chown(config := space.root / "nbwatch.toml", owner, owner)
    config.chmod(mode)
    assert key in space.run("run", "--once", status=2).stderr
    assert os.listdir(private) == ["secret.txt"]


async def test_a_report_is_not_written_through_anothers_link(space, private):
    before = contents(private)
    link(report := space.root / "report.html", private / "secret.txt")
    assert "a link that" in space.run("evaluate", "--html", report, status=1).stderr
    assert contents(private) == before
