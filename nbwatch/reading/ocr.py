"""Image to text, by the system's tesseract. Words that it merely guesses at are dropped."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from nbwatch.fs.linux import die_with_parent
from nbwatch.reading.unreadable import FROM_OUTSIDE, ToolError, UnreadableError

ORIENTATION = "osd"  # the data by which tesseract finds which way is up

_IMAGE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|II\*\0|MM\0\*|P[1-6]\s")
_BLANK = b"P5 64 64 255\n" + b"\xff" * 64 * 64
_OPTIONS = ["--psm", "1", "-c", "tessedit_create_tsv=1"]  # mode 1 finds which way is up
_MIN_CONFIDENCE = 10  # of 100, for a word to count
_FAIR_CONFIDENCE = 60
_SURE_CONFIDENCE = 80
_MIN_SURE_LETTERS = 4  # foliage and brickwork give a few short "words" too
_UNSPACED = r"[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]"


class Word(NamedTuple):
    line: tuple[str, ...]
    confidence: float
    text: str


class OcrDeferredError(Exception):
    """Raised by a caller's OCR function to stop reading now and read the file again later."""


def available() -> bool:
    return shutil.which("tesseract") is not None


def installed_languages() -> frozenset[str]:
    if not available():
        return frozenset()
    if (result := _tesseract("--list-langs")).returncode:
        raise ToolError(what=f"tesseract does not work: {_complaint(result)}")
    _heading, *names = result.stdout.decode().splitlines() or [""]
    return frozenset(names)


def recognise(image: bytes, languages: Sequence[str]) -> str:
    """The text in PNG, JPEG, TIFF or PNM bytes, whichever way up; empty if there is none."""
    if not _IMAGE.match(image):  # tesseract would take anything else for a list of files to open
        raise UnreadableError("unsupported", "not an image that OCR can read")
    installed = installed_languages()
    _require(languages, installed)
    result = _read(image, languages)
    if _has_failed(result):
        # It exits alike for a bad picture and for its own faults, so see what it makes of others.
        if _has_failed(control := _read(_BLANK, languages)):
            raise ToolError(what=f"tesseract does not work: {_complaint(control)}")
        result = _read(image, languages)
    if -result.returncode in FROM_OUTSIDE:
        raise ToolError(what=f"tesseract did not finish: {_complaint(result)}")
    if _has_failed(result):
        raise UnreadableError("damaged", f"tesseract failed with status {result.returncode}")
    rows = [line.split("\t") for line in result.stdout.decode(errors="replace").split("\n")[1:]]
    words = [Word(tuple(row[1:5]), float(row[10]), row[11].strip()) for row in rows if row[11:]]
    words = [word for word in words if word.text]
    if ORIENTATION not in installed and not _reads_well(words):
        detail = f"a page may not be upright; install {package_of(ORIENTATION)}"
        raise UnreadableError("needs-ocr", detail)
    return _confident_text(words)


def _read(image: bytes, languages: Sequence[str]) -> subprocess.CompletedProcess[bytes]:
    return _tesseract("stdin", "stdout", "-l", "+".join(languages), *_OPTIONS, image=image)


def _has_failed(result: subprocess.CompletedProcess[bytes]) -> bool:
    """With one of several languages broken, it exits with 0."""
    return bool(result.returncode or _broken_languages(result))


def _broken_languages(result: subprocess.CompletedProcess[bytes]) -> list[str]:
    names = re.findall(r"Failed loading language '(\w+)'", result.stderr.decode(errors="replace"))
    return [name for name in names if name != ORIENTATION]


def _complaint(result: subprocess.CompletedProcess[bytes]) -> str:
    if result.returncode < 0:
        return f"it was ended by signal {-result.returncode}"
    if broken := _broken_languages(result):
        return f"its language file {broken[0]}.traineddata is broken"
    return (
        result.stderr.decode(errors="replace").partition("\n")[0] or f"status {result.returncode}"
    )


def package_of(language: str) -> str:
    return f"tesseract-ocr-{language.replace('_', '-')}"


def _require(languages: Sequence[str], installed: frozenset[str]) -> None:
    packages = [] if available() else ["tesseract-ocr"]
    packages += map(package_of, sorted(set(languages) - installed))
    if packages:
        raise UnreadableError("needs-ocr", f"a scan needs OCR; install {' and '.join(packages)}")


def _tesseract(*arguments: str, image: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["tesseract", *arguments],
            input=image,
            capture_output=True,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
            preexec_fn=die_with_parent,
            check=False,
        )
    except OSError as error:
        raise ToolError(what=f"tesseract does not start: {error.strerror}") from None


def _reads_well(words: list[Word]) -> bool:
    fair = sum(len(word.text) for word in words if word.confidence >= _FAIR_CONFIDENCE)
    return 2 * fair >= sum(len(word.text) for word in words)


def _confident_text(words: list[Word]) -> str:
    lines: dict[tuple[str, ...], list[str]] = {}
    sure_letters = 0
    for line, confidence, word in words:
        if confidence >= _MIN_CONFIDENCE:
            lines.setdefault(line, []).append(word)
        if confidence >= _SURE_CONFIDENCE and (len(word) > 2 or re.match(_UNSPACED, word)):
            sure_letters += sum(map(str.isalnum, word))
    if sure_letters < _MIN_SURE_LETTERS:
        return ""
    text = "\n".join(map(" ".join, lines.values()))
    # Mend words broken at a line end, and scripts that tesseract spaces out by character.
    return re.sub(rf"(?<=[^\W\d])-\n(?=[^\W\dA-Z])|(?<={_UNSPACED}) (?={_UNSPACED})", "", text)
