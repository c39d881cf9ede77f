"""A picture to words, by the system's tesseract. Words that it merely guesses at are dropped."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from nbwatch.fs.linux import die_with_parent
from nbwatch.reading.unreadable import ToolError, UnreadableError

ORIENTATION = "osd"  # the data by which tesseract finds which way is up

_BLANK = b"P5 64 64 255\n" + b"\xff" * 64 * 64
_MIN_CONFIDENCE = 10  # of 100, for a word to count
_FAIR_CONFIDENCE = 60
_SURE_CONFIDENCE = 80
_MIN_SURE_LETTERS = 4  # foliage and brickwork give a few short "words" too
_UNSPACED = r"[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]"


class Word(NamedTuple):
    line: tuple[str, ...]
    confidence: float
    text: str
    box: tuple[int, int, int, int]  # left, top, right and bottom


def available() -> bool:
    return shutil.which("tesseract") is not None


def installed_languages() -> frozenset[str]:
    if not available():
        return frozenset()
    if (result := _tesseract("--list-langs")).returncode:
        raise ToolError(what=f"tesseract does not work: {_complaint(result)}")
    _heading, *names = result.stdout.decode().splitlines() or [""]
    return frozenset(names)


def read(picture: bytes, languages: Sequence[str], *, any_way_up: bool = False) -> list[Word]:
    """The words in PNM bytes. Anything else it would take for a list of files to open."""
    options = ["-l", "+".join(languages), "--psm", "1" if any_way_up else "3"]
    command = ["stdin", "stdout", *options, "-c", "tessedit_create_tsv=1"]
    result = _tesseract(*command, image=picture)
    if _has_failed(result):
        _refuse_without(languages, installed_languages())
        # It exits alike for a bad picture and for its own faults, so see what it makes of others.
        if _has_failed(control := _tesseract(*command, image=_BLANK)):
            raise ToolError(what=f"tesseract does not work: {_complaint(control)}")
        result = _tesseract(*command, image=picture)
    if result.returncode < 0:  # the picture is of our own making, so a crash is not its fault
        raise ToolError(what=f"tesseract did not finish: {_complaint(result)}")
    if _has_failed(result):
        raise UnreadableError("damaged", f"tesseract failed with status {result.returncode}")
    rows = (line.split("\t") for line in result.stdout.decode(errors="replace").split("\n")[1:])
    return [_as_word(row) for row in rows if row[11:] and row[11].strip()]


def require(languages: Sequence[str]) -> None:
    if not available():
        _refuse_without(languages, frozenset())


def _as_word(row: list[str]) -> Word:
    """A level, five numbers for its place in the text, its box, a confidence and the word."""
    west, north, width, height = map(int, row[6:10])
    box = west, north, west + width, north + height
    return Word(tuple(row[1:5]), float(row[10]), row[11].strip(), box)


def _has_failed(result: subprocess.CompletedProcess[bytes]) -> bool:
    """With one of several languages broken, it exits with 0."""
    return bool(result.returncode or _broken_languages(result))


def _broken_languages(result: subprocess.CompletedProcess[bytes]) -> list[str]:
    names = re.findall(r"Failed loading language '(\w+)'", result.stderr.decode(errors="replace"))
    return [name for name in names if name != ORIENTATION or name in installed_languages()]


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


def _refuse_without(languages: Sequence[str], installed: frozenset[str]) -> None:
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


def fair_share(words: Sequence[Word]) -> float:
    """Of their letters, those in words that it is fairly sure of; 1 if there are none."""
    doubtful = sum(len(word.text) for word in words if word.confidence < _FAIR_CONFIDENCE)
    return 1 - doubtful / max(sum(len(word.text) for word in words), 1)


def confident_text(words: Sequence[Word]) -> str:
    lines: dict[tuple[str, ...], list[str]] = {}
    sure_letters = 0
    for line, confidence, word, _ in words:
        if confidence >= _MIN_CONFIDENCE:
            lines.setdefault(line, []).append(word)
        if confidence >= _SURE_CONFIDENCE and (len(word) > 2 or re.match(_UNSPACED, word)):
            sure_letters += sum(map(str.isalnum, word))
    if sure_letters < _MIN_SURE_LETTERS:
        return ""
    text = "\n".join(map(" ".join, lines.values()))
    # Mend words broken at a line end, and scripts that tesseract spaces out by character.
    return re.sub(rf"(?<=[^\W\d])-\n(?=[^\W\dA-Z])|(?<={_UNSPACED}) (?={_UNSPACED})", "", text)
