"""Real formats through the daemon: OCR, its cache, and files that are refused."""

import os
import shutil

import pytest

from nbwatch.fs.identity import MAX_BYTES
from nbwatch.reading.pools import cores
from tests.reading import makers
from tests.support import letter, put, wait_for

pytestmark = pytest.mark.anyio

TESSERACT = shutil.which("tesseract")
needs_ocr = pytest.mark.skipif(not TESSERACT, reason="tesseract is not installed")


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """An empty PATH, to install a tesseract on."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "bin"


def install_tesseract(tools, before=""):
    script = f'#!/bin/sh\n[ "$1" = --list-langs ] || {{ echo >>{tools}/calls; {before} }}\n'
    put(tools / "new", script + f'exec {TESSERACT} "$@"\n').chmod(0o755)
    (tools / "new").rename(tools / "tesseract")


async def test_one_letter_in_any_format_or_encoding_gets_one_label(space):
    text = letter("medical") + "Café Müller, Köln\n"
    forms = [text.encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "cp1252")]
    forms += [make(text) for make in (makers.pdf, makers.docx, makers.html, makers.mail)]
    for number, form in enumerate(forms):
        space.drop(f"{number}.DAT", form)
    await space.once()
    assert [(row.label, row.status) for row in space.rows()] == [("medical", "sure")] * len(forms)


async def test_a_huge_file_is_refused_unread_and_still_filed(space):
    os.truncate(space.drop("video.mp4", "x"), 20 * MAX_BYTES)
    await space.once()
    assert space.history()[0]["reason"].startswith("too-large")
    assert (space.unsure / "video.mp4").stat().st_size == 20 * MAX_BYTES
    assert "too-large" in space.run("status").stdout


@needs_ocr
async def test_examples_that_needed_ocr_are_read_once_it_is_installed(space, tools):
    put(space.train / "garden/scan.png", makers.png(letter("garden")))
    async with space.daemon():
        assert "tesseract-ocr" in space.status()["unreadable_examples"]["garden/scan.png"]
        install_tesseract(tools)
        await space.until_labels(bills=4, garden=1, medical=4)


@needs_ocr
async def test_the_same_content_goes_through_ocr_once(space, tools):
    install_tesseract(tools)
    scan = makers.scanned_pdf(letter("bills"))
    space.drop("a.pdf", scan)
    space.drop("b.pdf", scan)
    await space.once()
    calls = (tools / "calls").read_text()
    space.run("confirm", "a.pdf")
    space.run("explain", space.sorted / "bills/b.pdf")
    assert space.status()["labels"]["bills"] == 5
    assert (tools / "calls").read_text() == calls == "\n"


@needs_ocr
def test_one_page_does_not_wait_behind_long_scans(space, tools):
    os.mkfifo(gate := tools / "gate")
    install_tesseract(tools, before=f"[ -e {tools}/open ] || read _ <{gate};")
    with space.process():
        for number in range(cores() + 1):
            space.move_in(
                f"{number}.tif", makers.tiff(*(letter("bills") for _ in range(cores() * 4)))
            )
        wait_for((tools / "calls").exists)
        space.move_in("one.png", makers.png(letter("bills")))
        space.move_in("text.txt", letter("bills"))
        wait_for(
            lambda: space.rows() and space.status()["waiting_files"].get("one.png") == "being read"
        )
        put(tools / "open", "")
        with open(gate, "r+b", buffering=0) as opened:
            opened.write(b"\n" * 100)
            wait_for(lambda: len(space.rows()) > 1)
        assert [row.file for row in space.rows()[:2]] == ["text.txt", "one.png"]


@needs_ocr
def test_long_ocr_does_not_hold_up_text(space, tools):
    os.mkfifo(gate := tools / "gate")
    install_tesseract(tools, before=f"read _ <{gate};")
    with space.process():
        for number in range(3):
            space.drop(f"{number}.png", makers.png(letter("bills")))
        put(space.train / "garden/scan.png", makers.png(letter("garden")))
        wait_for((tools / "calls").exists)
        space.drop("a.txt", letter("bills"))
        assert [row.file for row in wait_for(space.rows)] == ["a.txt"]
