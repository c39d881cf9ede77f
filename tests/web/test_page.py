"""The review page, driven in a browser, on a real workspace."""

from contextlib import nullcontext

import pytest
from selenium.webdriver import Keys

from tests.archive import adopt, dated
from tests.reading import makers
from tests.support import GIBBERISH, TOPICS, files_in, letter, put, wait_for
from tests.web.page import review


def hold_back(space, **files):
    for name, content in files.items():
        space.drop(f"{name}.txt", content)
        space.run("run", "--once")
    assert len(files_in(space.unsure)) == len(files)


def test_a_key_files_where_the_page_said_and_another_undoes_it(empty_space, page):
    space, archive = empty_space, adopt(empty_space, min_confidence=1)
    space.drop("scan1.pdf", makers.pdf(dated("bills", "14 January 2025")))
    space.run("run", "--once")
    waiting = space.drop("scan2.txt", GIBBERISH)
    place = "Home/Bills/2025/2025-01-14 Energy bill.pdf"
    with review(space.root) as address:
        page.open(address)
        page.shows(".choice small", place)
        page.shows(".panel", "dated 2025-01-14")
        page.shows(".closest", "Energy bill.txt")
        wait_for(lambda: page.ask("document.querySelector('.document img').naturalWidth > 500"))
        assert "token" not in page.browser.current_url
        page.press(Keys.RIGHT)
        page.shows(".text", GIBBERISH)
        page.press(Keys.LEFT)
        page.shows("h1", "scan1.pdf")
        page.press("1")
        page.shows("#note", place)
        page.shows("h1", waiting.name)
        assert (archive / place).exists()
        wait_for(lambda: space.status()["labels"]["Home/Bills"] == 7)
        page.undo()
        page.shows("h1", "scan1.pdf")
        wait_for(lambda: space.status()["labels"]["Home/Bills"] == 6)
    assert files_in(space.unsure) == ["scan1.pdf"]
    assert len(space.rows()) == 1


@pytest.mark.parametrize("has_daemon", [False, True])
def test_a_new_label_teaches_and_what_becomes_sure_is_filed_in_one_step(space, page, has_daemon):
    for number in range(12):
        space.drop(f"{number:02}.txt", letter("garden"))
    space.run("run", "--once")
    with space.process() if has_daemon else nullcontext(), review(space.root) as address:
        page.open(address, "groups")
        page.shows("h1", "12 that look alike")
        assert set(page.texts(".words bdi")) & set(TOPICS["garden"].split())
        for number in range(4):
            page.click(".card", number)
        page.press("Garden")
        page.shows("#matches", "New label: Garden")
        page.press(Keys.ENTER)
        page.shows("#note", "Filed 8 documents under Garden")
        page.shows("#sure", "sure of 4 more")
        page.press("0")
        page.shows("h1", "now sure")
        page.press(Keys.ENTER)
        page.shows("h1", "Nothing to do")
        assert (len(files_in(space.sorted)), len(files_in(space.train / "Garden"))) == (12, 8)


def test_a_heap_without_labels_becomes_a_training_tree(empty_space, page):
    space = empty_space
    for number in range(11):
        space.drop(f"{number}.txt", letter("bills" if number < 6 else "medical"))
    with review(space.root) as address:
        page.open(address, "groups")
        page.shows("h1", "6 that look alike")
        page.press("wrong", Keys.ENTER)
        page.shows("h1", "5 that look alike")
        page.undo()
        page.shows("#note", "Put back 6")
        assert not files_in(space.train)
        for size, label in ((6, "bills"), (5, "medical")):
            page.shows("h1", f"{size} that look alike")
            page.press(label, Keys.ENTER)
            page.shows("#note", f"under {label}")
        wait_for(lambda: space.status()["labels"] == {"bills": 6, "medical": 5})
    assert (len(space.rows()), files_in(space.inbox), files_in(space.unsure)) == (11, [], [])


def test_typing_finds_a_label_and_the_place_can_be_edited(space, page):
    hold_back(space, a=GIBBERISH, b=f"{GIBBERISH} too")
    with review(space.root) as address:
        page.open(address)
        page.press("other")
        page.shows("[name=folder]", "other")
        page.press(Keys.ESCAPE)
        page.shows("[name=folder]", "bills")
        page.press("MED")
        page.shows("[name=folder]", "medical")
        page.press(Keys.F2, "Knee 2025", Keys.ENTER)
        page.shows("h1", "b.txt")
        page.press(Keys.F2, "../../out", Keys.ENTER)
        page.shows("#note", "cannot hold a /")
        page.press("x/../..")
        page.shows("#refusal", "cannot be")
    assert (files_in(space.sorted), files_in(space.unsure)) == (
        ["medical/Knee 2025.txt"],
        ["b.txt"],
    )


def test_files_that_come_show_up_and_one_that_has_gone_is_harmless(space, page):
    with space.process(), review(space.root) as address:
        page.open(address)
        page.shows("h1", "Nothing to do")
        space.drop("a.txt", GIBBERISH)
        page.shows("h1", "a.txt")
        (space.unsure / "a.txt").rename(space.root / "taken.txt")
        page.shows("#problem", "moved or filed meanwhile")
        page.press("1")
        page.shows("#note", "Nothing was done")
    assert files_in(space.sorted) == []


def test_hostile_names_and_markup_stay_text(space, page):
    attack = "<img src=x onerror=document.title='hacked'>\"'"
    space.configure(min_confidence=1)
    put(space.train / f"{attack}/caf\udce9.txt", letter("school"))
    space.drop(
        f"{attack}\udce9\n.html",
        f"<html><script>document.title='hacked'</script><p>&lt;b&gt;{TOPICS['school']}",
    )
    space.run("run", "--once")
    with review(space.root) as address:
        page.open(address)
        page.shows("h1", f"{attack}\\xe9\\n.html")
        page.shows(".text", "<b>pupil")
        page.press("img")
        page.shows("#matches", attack)
        page.press(Keys.ESCAPE, "1")
        page.shows("#note", attack)
        for screen, selector in (("filed", ".card"), ("folders", "table")):
            page.open(address, screen)
            page.shows(selector, attack)
            assert page.ask("[document.images.length, document.title.includes('hacked')]") == [
                0,
                False,
            ]
    assert files_in(space.sorted) == [f"{attack}/{attack}\udce9\n.html"]


def test_filings_are_filtered_confirmed_moved_and_undone(space, page):
    space.drop("gas.txt", dated("bills", "2025-03-14"))
    space.drop("Knee.txt", dated("medical", "2024-01-20"))
    space.run("run", "--once")
    with review(space.root) as address:
        for query, name in (("label=bills", "gas"), ("name=KNEE", "Knee"), ("day=2025-03", "gas")):
            page.open(f"{address}&{query}", "filed")
            assert page.texts(".caption") == [f"{name}.txt"]
        page.click(".actions button")
        page.shows(".card", "by you")
        assert "bills/gas.txt" in files_in(space.train)
        page.click(".actions a")
        page.shows(".panel", "Filed under bills")
        page.press("2")
        page.shows("#note", "sorted/medical/gas.txt")
        assert "medical/gas.txt" in files_in(space.train)
        page.click("[formaction]")
        page.shows("#note", "unsure/gas.txt")
    assert not [file for file in files_in(space.train) if "gas" in file]
