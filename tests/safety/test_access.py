"""Nothing that nbwatch makes is more open than what it was made from."""

import os
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import GIBBERISH, Space, letter, needs_root

pytestmark = pytest.mark.anyio


@pytest.fixture
def empty_space():
    """Where everybody may come, as they may not in pytest's own folders."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Space(Path(folder).resolve() / "space")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o700, 0o750, 0o705])
async def test_a_dropped_folder_stays_as_closed_wherever_its_file_goes(space, mode):
    space.drop("outer/inner/a.txt", letter("bills"))
    (space.inbox / "outer").chmod(mode)
    await space.once()
    assert mode_of(space.sorted / "bills/outer") == mode
    space.run("confirm", "outer/inner/a.txt", "--label", "new")
    assert mode_of(space.sorted / "new/outer") == mode
    assert not mode_of(space.train / "new") & ~mode


async def test_a_lesson_in_an_open_folder_is_as_closed_as_its_document_was(space):
    space.drop("private/a.txt", GIBBERISH).chmod(0o644)
    (space.inbox / "private").chmod(0o700)
    await space.once()
    space.run("confirm", "private/a.txt", "--label", "bills")
    assert mode_of(space.train / "bills/a.txt") == 0o600


@needs_root
async def test_a_lesson_keeps_out_whom_any_of_its_folders_did(space):
    file = space.drop("outer/inner/a.txt", GIBBERISH)
    for path, group in ((file, 61002), (file.parent, 61002), (file.parents[1], 61001)):
        os.chown(path, -1, group)
        path.chmod(0o750)
    await space.once()
    space.run("confirm", "unsure/outer", "--label", "bills")
    assert mode_of(space.train / "bills/a.txt") == 0o700


async def test_undo_remakes_a_folder_as_it_was(space):
    space.drop("private/a.txt", letter("bills"))
    (space.inbox / "private").chmod(0o700)
    await space.once()
    shutil.rmtree(space.inbox / "private", ignore_errors=True)
    space.run("undo")
    assert mode_of(space.inbox / "private") == 0o700


@pytest.mark.skipif(not shutil.which("setfacl"), reason="needs setfacl")
async def test_a_copy_keeps_its_acl_and_attributes_and_inherits_no_more(space):
    def acl_of(path):
        return subprocess.run(["getfacl", "-cn", path], capture_output=True, check=True).stdout

    listed, plain = space.drop("a.txt", GIBBERISH), space.drop("b.txt", f"{GIBBERISH} two")
    listed.chmod(0o600)
    plain.chmod(0o640)
    if subprocess.run(["setfacl", "-m", "u:61003:rw", listed], check=False).returncode:
        pytest.skip("needs a file system with ACLs")
    subprocess.run(["setfacl", "-d", "-m", "u:61004:r", space.train / "bills"], check=True)
    os.setxattr(listed, "user.xdg.tags", b"tax")
    before = [acl_of(listed), acl_of(plain)]
    await space.once()
    space.run("confirm", "a.txt", "b.txt", "--label", "bills")
    assert [acl_of(space.train / "bills" / name) for name in ("a.txt", "b.txt")] == before
    assert os.getxattr(space.train / "bills/a.txt", "user.xdg.tags") == b"tax"


@pytest.mark.parametrize(
    ("command", "place"),
    [(["undo"], "inbox/a.txt"), (["confirm", "--label", "bills"], "sorted/bills/a.txt")],
)
@pytest.mark.parametrize("closed", [None, "sorted/medical"])
async def test_a_file_that_leaves_a_closed_label_is_closed_itself(space, command, place, closed):
    space.drop("a.txt", letter("medical")).chmod(0o644)
    await space.once()
    if closed:
        (space.root / closed).chmod(0o700)
    space.run(*command, "a.txt")
    assert mode_of(space.root / place) == (0o600 if closed else 0o644)


async def test_but_not_for_a_label_that_is_as_closed_nor_for_leaving_unsure(space):
    for name, text in (("a.txt", letter("medical")), ("b.txt", GIBBERISH)):
        space.drop(name, text).chmod(0o644)
    await space.once()
    (space.sorted / "tax").mkdir()
    for folder in (space.sorted / "medical", space.sorted / "tax", space.unsure):
        folder.chmod(0o700)
    space.run("confirm", "a.txt", "--label", "tax")
    space.run("confirm", "b.txt", "--label", "bills")
    assert [mode_of(space.sorted / name) for name in ("tax/a.txt", "bills/b.txt")] == [0o644] * 2


async def test_a_lesson_is_closed_when_its_document_moves_on_behind_a_link(space):
    space.drop("a.txt", GIBBERISH).chmod(0o644)
    await space.once()
    space.run("confirm", "a.txt", "--label", "bills")
    assert mode_of(space.train / "bills/a.txt") == 0o644
    (home := space.root / "home").mkdir(0o700)
    (home / "medical").mkdir()
    (space.sorted / "medical").symlink_to(home / "medical")
    (space.sorted / "bills/a.txt").rename(space.sorted / "medical/a.txt")
    await space.once()
    assert mode_of(space.train / "medical/a.txt") == 0o600
