"""A name in the manner of the closest examples. Only what their names share carries over."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date
from enum import Enum, auto
from typing import NamedTuple

from nbwatch.dates.spelling import Period
from nbwatch.dates.words import plain
from nbwatch.placing.file_names import Piece, pieces, says_nothing, split_extension
from nbwatch.placing.kin import Kin, Relative, closest
from nbwatch.placing.votes import Habit, Witness, elect
from nbwatch.reading.languages import function_words


class Fit(Enum):
    """How a word from the examples' names suits the document in hand."""

    IN_ITS_TEXT = auto()
    LIKELY = auto()  # it is in no text at all, but the document is very like those examples
    NO = auto()


WordTest = Callable[[str, Sequence[Relative]], Fit]

_FIRST, _LATER, _UNDATED = "<", ">", ""  # where a name has its date
_NUMBER_EXAMPLES = 3  # that must share a number: two may be an invoice and its reminder
_NEAR_MONTHS = (0, -1, 1, -2, 2, -12)
_AFFIX = re.compile(r"[A-Z]{1,3}|[Nn](?:[or]|um)?|kr")  # of a number: INV-12, Nr. 12, 12 EUR
_BRACKETS = re.compile(r"[()\[\]{}]")


class _Name(NamedTuple):
    example: Relative
    pieces: list[Piece]
    witness: Witness

    @property
    def words(self) -> set[str]:
        return {plain(piece.text) for piece in self.pieces if not piece.dates}


def name_by_example(label: str, day: date, kin: Kin, suits: WordTest, today: date) -> str:
    """Returns it without an extension."""
    stems = ((each, split_extension(os.path.basename(each.path))[0]) for each in kin)
    split = [(each, pieces(stem)) for each, stem in stems if not says_nothing(stem)]
    no_dates = {
        p.text for each, parts in split for p in parts if not _is_its_date(p, each.days(today))
    }
    named = [_as_name(each, parts, no_dates, today) for each, parts in split]
    near = closest(kin)
    wordings = [name.words for name in named if name.example in near]
    names = [name for name in named if name.words in wordings]
    while names:  # a manner whose names share no word gives way to the next
        habit = elect([name.witness for name in names])
        alike = [name for name in names if habit.spelling in dict(name.witness.readings)]
        if shared := _suitable(_shared(alike, names), alike, suits):
            model = max(alike, key=lambda name: (len(name.words & shared), -len(name.words)))
            if written := _written(model.pieces, shared, habit, day):
                return written
        names = [name for name in names if name not in alike] if len(names) - len(alike) > 1 else []
    return f"{day} {label.rpartition('/')[2]}"


def _as_name(example: Relative, whole: Sequence[Piece], no_dates: set[str], today: date) -> _Name:
    days = example.days(today)
    parts = [piece._replace(dates=()) if piece.text in no_dates else piece for piece in whole]
    readings: list[tuple[str, Period]] = [(_UNDATED, Period())]
    if dated := [piece for piece in parts if piece.dates]:
        own = _fullest(dated)
        where = _FIRST if own is parts[0] else _LATER
        readings = [(where + spelling, period) for spelling, period in own.dates]
    return _Name(example, parts, Witness(readings, days, example.similarity))


def _fullest(dated: Sequence[Piece]) -> Piece:
    return max(dated, key=lambda piece: sum(map(bool, piece.dates[0].period)))


def _is_its_date(piece: Piece, days: Sequence[date]) -> bool:
    """`Jan` may be a person and `2019` a number, unless they are near the example's own date."""
    if not days or any(
        period.year and period.month for _, period in piece.dates if not piece.text.isdigit()
    ):
        return True
    return any(
        period._replace(day=0).holds(day, shift)
        for _, period in piece.dates
        for day in days
        for shift in _NEAR_MONTHS
    )


def _shared(alike: Sequence[_Name], everyone: Sequence[_Name]) -> set[str]:
    among_alike = Counter(word for name in alike for word in name.words)
    among_all = Counter(word for name in everyone for word in name.words)
    return {
        word
        for word, count in among_alike.items()
        if 2 * count > len(alike)
        and among_all[word]
        >= (_NUMBER_EXAMPLES if re.search(r"\d", word) else min(2, len(everyone)))
    }


def _suitable(words: set[str], alike: Sequence[_Name], suits: WordTest) -> set[str]:
    """If one word shows that this is another kind of document, only those in its text are left."""
    spelled = {plain(piece.text): piece.text for name in alike for piece in name.pieces}
    fits = {word: suits(spelled[word], [name.example for name in alike]) for word in words}
    if not any(fit is Fit.NO and word not in function_words() for word, fit in fits.items()):
        return words
    return {
        word for word, fit in fits.items() if fit is Fit.IN_ITS_TEXT or word in function_words()
    }


def _written(model: Sequence[Piece], shared: set[str], habit: Habit, day: date) -> str:
    """A name that has lost its number gets the whole date, or it would be the same all year."""
    stays = [not piece.dates and plain(piece.text) in shared for piece in model]
    is_number = [
        piece.text.isdigit() and not piece.dates and not stays[n] for n, piece in enumerate(model)
    ]
    own = _fullest(dated) if (dated := [piece for piece in model if piece.dates]) else None
    if own and any(is_number) and not own.dates[0].period.month:
        is_number[model.index(own)], own = True, None
    kept: list[Piece] = []
    is_next_kept = True
    for n, piece in reversed(list(enumerate(model))):
        is_joining = not is_next_kept and plain(piece.text) in function_words()
        is_affix = _AFFIX.fullmatch(piece.text) and (
            (any(is_number[n + 1 : n + 2]) and _is_bound(piece, model[n + 1]))
            or (n and is_number[n - 1] and n == len(model) - 1)
        )
        if is_next_kept := piece is own or (stays[n] and not (is_joining or is_affix)):
            kept.append(piece._replace(text=habit.spelled(day)[1:]) if piece is own else piece)
    if not any(_is_telling(piece) for piece in kept):
        return ""
    first, *rest = reversed(kept)
    name = first.text + "".join((_BRACKETS.sub("", p.before) or " ") + p.text for p in rest)
    return name if own else f"{day} {name}"


def _is_telling(piece: Piece) -> bool:
    is_word = len(piece.text) > 1 and piece.text[0].isalpha() and not piece.dates
    return is_word and plain(piece.text) not in function_words()


def _is_bound(affix: Piece, number: Piece) -> bool:
    """`INV-12` is one number, where `IRS 12` has a sender."""
    return not affix.text.isupper() or " " not in number.before
