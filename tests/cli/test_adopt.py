"""`adopt` tells what to expect, and leaves the archive and any config as they are."""

import pytest

from tests.archive import DAYS, HABITS, dated
from tests.support import files_in, letter, nbwatch, put


@pytest.fixture
def archive(tmp_path):
    for topic, habit in HABITS.items():
        for day in DAYS:
            put(tmp_path / "Documents" / habit.format(day, day.year - 1), dated(topic, day))
    return tmp_path / "Documents"


def snapshot(folder):
    return {path: path.stat().st_ctime_ns for path in (folder, *folder.rglob("*"))}


def test_it_names_the_labels_and_the_mess(archive, tmp_path):
    put(archive / "2024/loose.txt", letter("bills"))
    put(archive / "To sort/a.txt", letter("garden"))
    put(archive / "Health/bill.txt", dated("bills", DAYS[0]))
    put(archive / "Health/film.mp4", b"\0\0\0\x18ftypmp42")
    before = snapshot(archive)
    shown = nbwatch("adopt", archive, "--root", tmp_path / "root").stdout
    for expected in (
        "19 examples under 3 labels",
        "/School/ (year before)",
        "expects to file",
        "dump folders. Sort their files, or add them to `ignore`:\n  To sort",
        "inbox:\n  2024/loose.txt",
        "Health/bill.txt looks like Home/Bills",
        "Health/film.mp4 (unsupported",
    ):
        assert expected in shown
    assert snapshot(archive) == before


def test_it_names_the_ocr_language_that_is_missing(archive, tmp_path):
    for number in range(9):
        put(archive / f"Bank/{number}.txt", f"Ez az a számla, és nem kell hogy vagy egy ő {number}")
    shown = nbwatch("adopt", archive, "--dry-run", cwd=tmp_path).stdout
    assert "tesseract-ocr-hun" in shown
    assert 'ocr_languages = ["eng", "hun"]' in shown


def test_a_dry_run_writes_nothing(archive, tmp_path):
    before = snapshot(tmp_path)
    assert "expects to file" in nbwatch("adopt", archive, "--dry-run", cwd=tmp_path).stdout
    assert snapshot(tmp_path) == before


def test_it_can_be_run_again_but_replaces_no_config(archive, tmp_path):
    nbwatch("adopt", "Documents", cwd=tmp_path)
    config = put(tmp_path / "nbwatch.toml", f"{(tmp_path / 'nbwatch.toml').read_text()}# mine\n")
    (tmp_path / ".nbwatch/model.sqlite").unlink()
    assert "18 examples" in nbwatch("adopt", "Documents", cwd=tmp_path).stdout
    assert config.read_text().endswith("# mine\n")
    put(config, "min_confidence = 0.5\n")
    assert "is not replaced" in nbwatch("adopt", "Documents", cwd=tmp_path, status=2).stderr
    assert config.read_text() == "min_confidence = 0.5\n"


def test_it_refuses_to_work_within_the_archive_or_on_a_heap(archive, tmp_path):
    before = files_in(tmp_path)
    assert "--root" in nbwatch("adopt", ".", cwd=archive, status=2).stderr
    assert "fewer than two" in nbwatch("adopt", archive / "Health", cwd=tmp_path, status=1).stderr
    assert "does not exist" in nbwatch("adopt", "nowhere", cwd=tmp_path, status=2).stderr
    assert files_in(tmp_path) == before
