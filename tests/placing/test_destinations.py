"""Filing by date and by example, and everything that must follow the new places."""

import json
import os

import pytest

from tests.archive import adopt, dated
from tests.support import GIBBERISH, files_in, letter, put

pytestmark = pytest.mark.anyio

BILL = "Home/Bills/2025/2025-01-14 Energy bill.txt"


@pytest.fixture
def archive(empty_space):
    return adopt(empty_space)


@pytest.fixture
def home(empty_space, archive):
    return empty_space


def places(space, archive):
    return {
        row.file: os.path.relpath(space.root / row.destination, archive) for row in space.rows()
    }


async def test_arrivals_get_the_folder_and_name_of_their_examples(home, archive):
    before = files_in(archive)
    for name, topic in (("scan1.txt", "bills"), ("scan2.txt", "bills"), ("IMG_3.TXT", "school")):
        home.drop(name, dated(topic, "14 January 2025"))
    home.drop("scanner/Knee.txt", dated("medical", "14 January 2025"))
    os.utime(home.drop("scan5.txt", dated("bills", "none")), (1e9, 1e9))
    home.drop("private/scan6.txt", dated("bills", "2025-02-01")).parent.chmod(0o700)
    preview = home.run("run", "--once", "--dry-run").stdout
    await home.once()
    filed = places(home, archive)
    assert {filed.pop("scan1.txt"), filed.pop("scan2.txt")} == {BILL, BILL.replace(".t", " (2).t")}
    assert filed == {
        "IMG_3.TXT": "Taxes/2024/School/Fees January 2025.TXT",
        "scanner/Knee.txt": "Health/Knee.txt",
        "scan5.txt": "Home/Bills/2001/scan5.txt",
        "private/scan6.txt": "Home/Bills/2025/private/2025-02-01 Energy bill.txt",
    }
    assert (archive / "Home/Bills/2025/private").stat().st_mode & 0o077 == 0
    assert {line.split("\t")[4] for line in preview.splitlines()} == {
        r.destination for r in home.rows()
    }
    assert "no date was found" in home.history("scan5")[0]["reason"]
    assert home.status()["documents"] == len(before)


async def test_another_year_or_name_is_no_lesson_but_another_subject_is(home, archive):
    labels = {"Health": 6, "Home/Bills": 6, "Taxes/School": 6}
    home.drop("scan1.txt", dated("bills", "2025-01-14"))
    await home.once()
    moved = (archive / BILL).rename(archive / "Home/Bills/2024/mine.txt")
    await home.once()
    assert (home.status()["labels"], len(home.history())) == (labels, 1)
    moved.rename(archive / "Taxes/2023/School/mine.txt")
    await home.once()
    assert home.status()["labels"] == labels | {"Taxes/School": 7}
    home.run("undo")
    assert files_in(home.inbox) == ["scan1.txt"]


async def test_confirm_uses_the_full_destination_and_the_first_name(home, archive):
    home.drop("scan1.txt", dated("bills", "2025-01-14"))
    home.drop("scan2.txt", f"Date: 2025-03-20\n{GIBBERISH}")
    await home.once()
    home.run("confirm", "scan1.txt", "scan2.txt", "--label", "Taxes/School")
    new = [file for file in files_in(archive / "Taxes") if file.startswith("2024")]
    assert new == ["2024/School/2025-01-14 School.txt", "2024/School/2025-03-20 School.txt"]
    refusal = home.run("confirm", "scan1.txt", "--label", "Taxes/2024/School", status=2).stderr
    assert 'try "Taxes/School"' in refusal


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{label}/{year}/{date} {name}", "bills/2025/2025-01-14 gas.txt"),
        ("{year}/{month}/{label}/{label} {date}", "2025/01/bills/bills 2025-01-14.txt"),
        ("{label}/FY{year}", "bills/FY2025/gas.txt"),
    ],
)
async def test_a_template_gives_a_place_that_tells_its_label(space, template, expected):
    space.configure(destination=template)
    space.drop("gas.txt", dated("bills", "14.01.2025"))
    await space.once()
    assert files_in(space.sorted) == [expected]
    space.run("confirm", "gas.txt")
    await space.once()
    assert expected in files_in(space.train)
    assert space.status()["labels"] == {"bills": 5, "medical": 4}


def test_the_closest_examples_and_then_the_setting_settle_the_order(space, tmp_path):
    for number in range(4):
        put(space.train / f"bills/{number}.txt", dated("bills", f"03/2{number}/2024"))
        put(space.train / f"medical/{number}.txt", dated("medical", f"2{number}/03/2024"))
    for name, text in (("a", "bills"), ("b", "medical"), ("c", "garden")):
        put(tmp_path / f"new/{name}.txt", dated(text, "03/04/2025"))
    put(tmp_path / "new/d.txt", letter("bills"))
    put(tmp_path / "new/.hidden", "litter")

    def dates():
        lines = space.run("classify", "--json", tmp_path / "new").stdout.splitlines()
        return [json.loads(line)["date"] for line in lines]

    assert dates() == ["2025-03-04", "2025-04-03", None, None]
    space.configure(date_order="dmy")
    assert dates() == ["2025-03-04", "2025-04-03", "2025-04-03", None]
