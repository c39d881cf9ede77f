"""No file is lost, overwritten or changed, and each gets exactly one row."""

import errno
import os

import pytest

from nbwatch.filing import journal, transfer
from nbwatch.fs import linux, mounts
from nbwatch.fs.identity import MAX_BYTES
from nbwatch.fs.paths import Paths
from tests.support import files_in, letter, put, until

pytestmark = pytest.mark.anyio


async def test_clashing_names_and_duplicates_each_get_their_own(space):
    texts = [letter("bills", 50), letter("bills", 51), letter("bills", 51)]
    for text in texts:
        space.drop("scan1.txt", text)
        await space.once()
    await space.once()
    places = [row.destination for row in space.rows()]
    assert places == [f"sorted/bills/scan1{n}.txt" for n in ("", " (2)", " (3)")]
    assert [(space.root / place).read_text() for place in places] == texts


@pytest.mark.parametrize("plain_file_system", [False, True])
async def test_a_target_that_appears_mid_move_is_not_overwritten(
    space, monkeypatch, plain_file_system
):
    def place(*move, **options):
        if not (space.sorted / "bills/a.txt").exists():
            put(space.sorted / "bills/a.txt", "someone else's")
        return transfer.place(*move, **options)

    monkeypatch.setattr(journal, "place", place)
    if plain_file_system:
        monkeypatch.setattr(linux, "rename_no_replace", lambda *_: False)
    space.drop("a.txt", bill := letter("bills"))
    await space.once()
    assert (space.sorted / "bills/a.txt").read_text() == "someone else's"
    assert (space.root / space.rows()[0].destination).read_text() == bill


async def test_a_move_between_disks_keeps_bytes_mtime_and_mode(space, other_disk):
    space.sorted.mkdir()
    (space.sorted / "bills").symlink_to(other_disk)
    arrival = space.move_in("a.txt", bill := letter("bills"))
    arrival.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(arrival, 1234, 5678)
    before = arrival.stat()
    await space.once()
    after = (other_disk / "a.txt").stat()
    for field in ("st_mtime_ns", "st_mode", "st_uid", "st_gid"):
        assert getattr(after, field) == getattr(before, field)
    assert (other_disk / "a.txt").read_text() == bill
    assert (files_in(space.inbox), files_in(other_disk)) == ([], ["a.txt"])


async def test_a_share_that_refuses_metadata_still_gets_the_file(space, other_disk, monkeypatch):
    def refuse(*_arguments, **_options):
        raise OSError(errno.EPERM, "not permitted")

    space.configure(sorted=str(other_disk))
    space.drop("a.txt", bill := letter("bills"))
    with monkeypatch.context() as patch:
        for name in ("utime", "chmod", "chown", "link"):
            patch.setattr(os, name, refuse)
        patch.setattr(linux, "rename_no_replace", lambda *_: False)
        await space.once()
    assert (other_disk / "bills/a.txt").read_text() == bill
    assert (len(space.rows()), files_in(space.inbox)) == (1, [])


async def test_a_name_that_the_target_cannot_spell_is_respelled(space, monkeypatch):
    def like_fat(paths, source, target, real=Paths.rename):
        if ":" in target:
            raise OSError(errno.EINVAL, "invalid argument")
        real(paths, source, target)

    monkeypatch.setattr(Paths, "rename", like_fat)
    space.drop("12:30.txt", letter("bills"))
    await space.once()
    assert [(r.file, r.destination) for r in space.rows()] == [
        ("12:30.txt", "sorted/bills/12_30.txt")
    ]


@pytest.mark.parametrize(("options", "why"), [("size=16k", "No space"), ("ro", "Read-only")])
async def test_the_source_stays_until_the_target_can_take_it(space, mount, options, why):
    mount(space.sorted, options)
    async with space.daemon():
        space.drop("a.txt", bill := letter("bills") * 200)
        await space.until_waiting("a.txt", why)
        assert (files_in(space.sorted), space.rows()) == ([], [])
        mount(space.sorted, "remount,rw,size=10m")
        await space.until_rows(1)
    assert (space.sorted / "bills/a.txt").read_text() == bill


async def test_a_full_disk_tears_no_row_and_loses_none(space, mount):
    mount(space.root / "small", "size=4k")
    space.configure(output="small/output.tsv")
    space.output = space.root / "small/output.tsv"
    for number in range(100):
        space.drop(f"{number}.txt", letter("bills"))
    async with space.daemon():
        await until(lambda: any("No space" in p for p in space.status()["problems"]))
    assert space.output.read_bytes()[-1:] in (b"", b"\n")
    mount(space.root / "small", "remount,size=1m")
    await space.once()
    assert sorted(row.file for row in space.rows()) == files_in(space.sorted / "bills")
    assert len(space.rows()) == 100


async def test_a_full_state_disk_holds_work_up_and_loses_nothing(space, mount):
    mount(space.state, "size=8m")
    async with space.daemon():
        with pytest.raises(OSError, match="No space"):
            put(space.state / "ballast", bytes(2**23))
        space.drop("a.txt", letter("bills"))
        put(space.train / "bills/new.txt", letter("bills"))
        await until(lambda: len(space.logged("will_retry")) >= 2)
        (space.state / "ballast").unlink()
        await space.until_rows(1)
        await space.until_labels(bills=5, medical=4)


async def test_any_legal_name_is_kept_and_gives_one_reversible_row(space):
    names = [
        "caf\udce9",
        "a\tb",
        "a\nb\r",
        "-rf",
        "=SUM(A1)",
        '"q',
        "back\\tslash",
        "\x1b[2J",
        "名",
    ]
    for name in names:
        space.drop(name, letter("bills"))
    await space.once()
    assert files_in(space.sorted / "bills") == sorted(names)
    assert sorted(row.file for row in space.rows()) == sorted(names)
    lines = space.output.read_bytes().decode().splitlines()
    assert [line.count("\t") for line in lines] == [5] * len(names)
    assert not any(line[0] in '=+-@"' or "\x1b" in line for line in lines)
    assert "\x1b" not in space.run("history").stdout


async def test_a_longest_name_that_clashes_is_cut_between_characters(space, other_disk):
    space.configure(sorted=str(other_disk))
    name = "ab" + "語" * 83 + ".txt"
    assert len(name.encode()) == 255
    for _ in range(2):
        space.drop(name, letter("bills"))
        await space.once()
    assert files_in(other_disk / "bills") == ["ab" + "語" * 81 + " (2).txt", name]


async def test_a_file_in_the_way_of_a_folder_is_kept(space):
    put(space.sorted / "bills/post", "a file")
    space.drop("post/a.txt", letter("bills"))
    await space.once()
    assert files_in(space.sorted / "bills") == ["post", "post (2)/a.txt"]


async def test_a_label_that_links_back_into_the_inbox_gets_nothing(space):
    space.sorted.mkdir()
    (space.sorted / "bills").symlink_to(space.inbox)
    async with space.daemon():
        space.drop("a.txt", letter("bills"))
        await space.until_waiting("a.txt", "a link leads")
    assert (files_in(space.inbox), space.rows()) == (["a.txt"], [])


@pytest.mark.parametrize("tamper", ["rotate", "truncate", "delete"])
async def test_output_may_be_tampered_with_while_running(space, tamper):
    async with space.daemon():
        space.drop("a.txt", letter("bills"))
        await space.until_rows(1)
        if tamper == "truncate":
            space.output.write_text("")
        else:
            space.output.rename(space.root / "old") if tamper == "rotate" else space.output.unlink()
        space.drop("b.txt", letter("bills"))
        [row] = await space.until_rows(1)
    assert row.file == "b.txt"


@pytest.mark.parametrize("damaged", [False, True])
async def test_a_lost_ledger_is_restored_from_the_rows(space, damaged):
    space.configure(action="copy")
    space.drop("a.txt", letter("bills"))
    await space.once()
    put(space.state / "ledger.sqlite", "junk" * 999) if damaged else (
        space.state / "ledger.sqlite"
    ).unlink()
    await space.once()
    assert space.logged("ledger_restored")
    assert len(space.rows()) == len(space.history()) == 1
    (space.sorted / "medical").mkdir()
    (space.sorted / "bills/a.txt").rename(space.sorted / "medical/a.txt")
    await space.once()
    assert (space.train / "medical/a.txt").exists()


async def test_without_linuxs_own_calls_files_are_still_filed_safely(space, monkeypatch):
    monkeypatch.setattr(linux, "_LINUX", False)
    monkeypatch.setattr(linux, "_libc", object())
    monkeypatch.setattr(type(mounts.mount_table), "__call__", lambda _: {})
    put(space.sorted / "bills/a.txt", "older")
    async with space.daemon():
        space.move_in("a.txt", bill := letter("bills"))
        await space.until_rows(1)
    assert (space.sorted / "bills/a.txt").read_text() == "older"
    assert (space.sorted / "bills/a (2).txt").read_text() == bill


async def test_a_chmod_during_a_move_between_disks_doubles_nothing(space, other_disk, monkeypatch):
    def remove_source(paths, move):
        os.chmod(move.source, 0o600)
        return transfer.remove_source(paths, move)

    monkeypatch.setattr(journal, "remove_source", remove_source)
    space.configure(sorted=str(other_disk))
    os.link(space.drop("a.txt", letter("bills")), space.inbox / "b.txt")
    for _ in range(2):
        await space.once()
    assert (len(space.rows()), files_in(space.inbox)) == (2, [])
    assert files_in(other_disk) == ["bills/a.txt", "bills/b.txt"]


def test_a_very_large_file_is_deleted_only_if_every_byte_is_at_the_target(tmp_path):
    for name in ("source", "target"):
        with open(tmp_path / name, "wb") as file:
            file.truncate(MAX_BYTES + 1)
            file.seek(MAX_BYTES // 2)
            file.write(name.encode())
    source, target = str(tmp_path / "source"), str(tmp_path / "target")
    with Paths() as paths:
        assert paths.digest(source) == paths.digest(target)
        move = transfer.Transfer(source, target, paths.signature(source), paths.digest(source))
        assert transfer.remove_source(paths, move) is transfer.Source.STAYS
    assert files_in(tmp_path) == ["source", "target"]


async def test_a_file_that_may_not_be_removed_is_copied_once(space, monkeypatch):
    def rename(paths, source, target, real=Paths.rename):
        if source.startswith(str(space.inbox)):
            raise OSError(errno.EACCES, "permission denied")
        return real(paths, source, target)

    monkeypatch.setattr(Paths, "rename", rename)
    space.drop("a.txt", letter("bills"))
    for _ in range(2):
        await space.once()
    assert (files_in(space.inbox), files_in(space.sorted)) == (["a.txt"], ["bills/a.txt"])
    assert len(space.rows()) == 1
