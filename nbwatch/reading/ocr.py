"""Image to text, by the system's tesseract. Words that it merely guesses at are dropped."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence

from nbwatch.reading.unreadable import UnreadableError
from nbwatch.service.linux import die_with_parent

_IMAGE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|II\*\0|MM\0\*|P[1-6]\s")
_OPTIONS = ["--psm", "1", "-c", "tessedit_create_tsv=1"]  # mode 1 finds which way is up
_MIN_CONFIDENCE = 10  # of 100, for a word to count
_SURE_CONFIDENCE = 80
_MIN_SURE_LETTERS = 4  # foliage and brickwork give a few short "words" too
_UNSPACED = r"[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]"


class OcrDeferredError(Exception):
    """Raised by a caller's OCR function to stop reading now and read the file again later."""


def available() -> bool:
    return shutil.which("tesseract") is not None


def installed_languages() -> frozenset[str]:
    if not available():
        return frozenset()
    _heading, *names = _tesseract("--list-langs").stdout.decode().splitlines() or [""]
    return frozenset(names) - {"osd"}


def recognise(image: bytes, languages: Sequence[str]) -> str:
    """The text in PNG, JPEG, TIFF or PNM bytes, whichever way up; empty if there is none."""
    if not _IMAGE.match(image):  # tesseract would take anything else for a list of files to open
        raise UnreadableError("unsupported", "not an image that OCR can read")
    _require(languages)
    result = _tesseract("stdin", "stdout", "-l", "+".join(languages), *_OPTIONS, image=image)
    if result.returncode:
        raise UnreadableError("damaged", f"tesseract failed with status {result.returncode}")
    return _confident_text(result.stdout.decode(errors="replace"))


def _require(languages: Sequence[str]) -> None:
    packages = [] if available() else ["tesseract-ocr"]
    missing = sorted(set(languages) - installed_languages())
    packages += [f"tesseract-ocr-{code.replace('_', '-')}" for code in missing]
    if packages:
        raise UnreadableError("needs-ocr", f"a scan needs OCR; install {' and '.join(packages)}")


def _tesseract(*arguments: str, image: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        ["tesseract", *arguments],
        input=image,
        capture_output=True,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        preexec_fn=die_with_parent,
        check=False,
    )


def _confident_text(table: str) -> str:
    """Rows hold a level, four columns that name the line, ..., a confidence and a word."""
    lines: dict[tuple[str, ...], list[str]] = {}
    sure_letters = 0
    for row in (line.split("\t") for line in table.split("\n")[1:] if line):
        confidence, word = float(row[10]), row[11].strip()
        if confidence >= _MIN_CONFIDENCE and word:
            lines.setdefault(tuple(row[1:5]), []).append(word)
        if confidence >= _SURE_CONFIDENCE and (len(word) > 2 or re.match(_UNSPACED, word)):
            sure_letters += sum(map(str.isalnum, word))
    if sure_letters < _MIN_SURE_LETTERS:
        return ""
    text = "\n".join(map(" ".join, lines.values()))
    # Mend words broken at a line end, and scripts that tesseract spaces out by character.
    return re.sub(rf"(?<=[^\W\d])-\n(?=[^\W\dA-Z])|(?<={_UNSPACED}) (?={_UNSPACED})", "", text)
