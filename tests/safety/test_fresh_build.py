"""What goes wrong around a document is never stored as that document's fault."""

import os
import shutil
import unicodedata

import pytest

from tests.reading import makers
from tests.reading.test_ocr import LETTER, needs_tesseract
from tests.support import files_in, letter, put

pytestmark = pytest.mark.anyio

FAILURES = {
    "signal 9": "kill -9 $$",
    "signal 6": '[ "$(wc -c)" -lt 9000 ] || kill -ABRT $$',  # short of memory for a whole page
    "language": "echo \"Failed loading language 'eng'\" >&2; exit 1",
}


@needs_tesseract
@pytest.mark.parametrize("cause", FAILURES)
def test_a_scan_is_read_again_after_tesseract_has_failed(space, tmp_path, cause):
    script = f"""#!/bin/sh
        case "$*" in *--list-langs*|*--version*) exec {shutil.which("tesseract")} "$@";; esac
        {FAILURES[cause]}"""
    put(tmp_path / "bin/tesseract", script).chmod(0o755)
    put(space.train / "bills/scan.png", makers.png(LETTER))
    space.drop("scan.png", makers.png(f"{LETTER} Again."))
    env = os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    log = space.run("run", "--once", env=env, status=1).stderr
    assert ("tesseract" in log, cause in log, "damaged" in log) == (True, True, False)
    assert (space.rows(), files_in(space.inbox)) == ([], ["scan.png"])
    space.run("run", "--once")
    assert (space.status()["labels"]["bills"], space.status()["unreadable_examples"]) == (5, {})
    assert space.rows()[0].status != "unreadable"


def test_a_command_never_scores_against_the_counts_of_another_pipeline(space):
    query = put(space.root / "query.txt", letter("bills"))
    space.configure(language="english")
    answer = space.run("classify", query).stdout
    space.configure(language="finnish")
    with space.process():
        space.configure(language="english")
        done = space.run("classify", query, status=None)
    assert done.stdout == answer or (done.returncode and "language" in done.stderr)


async def test_two_unicode_forms_of_a_name_are_one_label(space):
    composed, decomposed = (unicodedata.normalize(form, "Ärzte") for form in ("NFC", "NFD"))
    (space.train / "medical").rename(space.train / decomposed)
    put(space.train / composed / "more.txt", letter("medical"))
    space.drop("a.txt", letter("medical"))
    await space.once()
    assert space.status()["labels"] == {"bills": 4, composed: 5}
    assert [(row.label, row.status) for row in space.rows()] == [(composed, "sure")]
    (space.sorted / composed).rename(space.sorted / decomposed)
    await space.once()
    space.run("undo", f"sorted/{composed}/a.txt")


async def test_history_matches_any_letter_case_in_any_script(space):
    names = {"ÜBER": "über", "ΟΔΌΣ": "οδός", "Straße": "STRASSE", "İZMİR": "izmir", "e\u0301": "É"}
    for name in names:
        space.drop(name, letter("bills"))
    await space.once()
    for name, typed in names.items():
        assert [entry["file"] for entry in space.history(typed)] == [name]
