"""A file's name, taken apart: its extension, its words and dates, and whether it says anything."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from nbwatch.dates.spelling import Period, Spelled, spellings
from nbwatch.dates.words import plain

_EXTENSION = re.compile(r"(?i)(?<=.)(?:\.(?:tar|pdf|xml))?\.(?:[a-z][a-z0-9]{0,7}|7z|3gp)$")
_COPY_NUMBER = re.compile(r" ?\(\d{1,3}\)$")
_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+")
_LETTERS = re.compile(r"[^\W\d_]+")
_SHORT_NAME = re.compile(r"\b[a-z]\d\d?\b")  # of a firm or a form, such as O2 or P60
_RANDOM = re.compile(r"(?i)(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{11,}")
_MAX_DATE_WORDS = 3
# What scanners, cameras, phones and programs call a file.
_SAYS_NOTHING = re.compile(
    r"""\w{0,8}scan\w{0,8} | gescannte?s? | numeris\w+ | escanea\w+ | digitaliza\w+ | skan\w*
    | скан\w* | img | image[nm]? | immagine | bild | pic(?:ture)? | [pf]h?oto | dsc[fn]?
    | pxl | dcim | mvimg | screen | shot | screenshot | bildschirmfoto
    | whatsapp | wa | signal | lens
    | do[ck](?:ument[oi]?)? | документ | file | datei | fichier | archivo | bestand | pdf
    | text | page
    | untitled | unbenannt | sans | titre | new | neue?s? | nouveau | copy | kopie | copie | output
    | download | attachment | att | anhang | message | msg | e?mail | nachricht | note | fax | print
    | adobe | epson | canon | brother | br[nw] | hp | xerox | ricoh | skmbt | skm | ccf?
    | cce | office | at | am | pm | um | of | from | von | [a-z]""",
    re.VERBOSE,
)


class Piece(NamedTuple):
    before: str  # the spaces and punctuation that part it from the last one
    text: str
    dates: Sequence[Spelled] = ()  # the ways to read it as a date


def split_extension(name: str) -> tuple[str, str]:
    extension = _EXTENSION.search(name)
    return (name[: extension.start()], extension[0]) if extension else (name, "")


def says_nothing(stem: str) -> bool:
    """As `scan0075`, `IMG_2231` and `Scan Jan 12, 2026` do."""
    return any(map(_has_no_word, {stem, _RANDOM.sub(" ", stem)}))


def _has_no_word(stem: str) -> bool:
    words = (piece.text for piece in pieces(stem) if not _is_a_day(piece))
    text = plain(" ".join(words))
    return not _SHORT_NAME.search(text) and all(
        map(_SAYS_NOTHING.fullmatch, _LETTERS.findall(text))
    )


@lru_cache(4096)
def pieces(stem: str) -> tuple[Piece, ...]:
    """A date is one piece, however many words it has. A copy's `(2)` is left out."""
    stem = _COPY_NUMBER.sub("", stem)
    words, found, at = list(_WORD.finditer(stem)), [], 0
    while words:
        for count in range(min(_MAX_DATE_WORDS, len(words)), 0, -1):
            text = stem[words[0].start() : words[count - 1].end()]
            if dates := [each for each in spellings(text) if _stands_alone(text, each.period)]:
                break
        found.append(Piece(stem[at : words[0].start()], text, dates))
        at, words = words[count - 1].end(), words[count:]
    return tuple(found)


def months_in(path: str) -> list[Period]:
    """The readings of those dates in a file's name that leave no doubt about their month."""
    dated = (piece.dates for piece in pieces(split_extension(path.rpartition("/")[2])[0]))
    return [
        dates[0].period
        for dates in dated
        if len({period.month for _, period in dates}) == 1 and dates[0].period.month
    ]


def _stands_alone(text: str, period: Period) -> bool:
    """Without a year, only a month's name is a date."""
    return bool(period.year or (period.month and text.isalpha()))


def _is_a_day(piece: Piece) -> bool:
    return any(spelled.period.day for spelled in piece.dates)
