"""A document's date, and its path below `sorted`, by the `destination` setting."""

import os
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import NamedTuple

from nbwatch.dates.record import Dates, Order
from nbwatch.fs.paths import MAX_NAME_BYTES
from nbwatch.model.counts import Counts
from nbwatch.model.document import Document
from nbwatch.model.neighbours import Neighbours, Sketches
from nbwatch.placing import dating
from nbwatch.placing.file_names import says_nothing, split_extension
from nbwatch.placing.folders_by_example import folder_habit
from nbwatch.placing.kin import Kin, Relative
from nbwatch.placing.names_by_example import Fit, name_by_example
from nbwatch.placing.placement import Placement
from nbwatch.placing.votes import Habit
from nbwatch.reading.files import Reading
from nbwatch.reading.terms import has_word
from nbwatch.settings import template
from nbwatch.store.store import Store

NO_DATE = "no date was found, so it kept its name, and any date folders follow its mtime"

_KIN = 16
_LAST_SECOND = 4e9
_SAME_SENDER_SHARE = 0.8


class Wish(NamedTuple):
    reading: Reading
    label: str
    name: str  # that the file came with; empty if only its date is wanted


class Placer:
    """For one snapshot of the model, and one day."""

    def __init__(self, store: Store, counts: Counts, sketches: Sketches) -> None:
        self._settings, self._examples = store.settings, store.examples
        self._counts, self._neighbours = counts, Neighbours(counts, store.examples, sketches)
        self._today = date.today()

    def is_for(self, counts: Counts) -> bool:
        return counts is self._counts and self._today == date.today()

    def place(self, wishes: Sequence[Wish]) -> list[Placement]:
        by_label: dict[str, list[int]] = {}
        for number, wish in enumerate(wishes):
            if self._needs_kin(wish):
                by_label.setdefault(wish.label, []).append(number)
        kin: dict[int, Kin] = {}
        for label, numbers in by_label.items():
            documents = [wishes[number].reading.analysis.document for number in numbers]
            kin |= zip(numbers, self._kin(documents, label), strict=True)
        return [self._place(wish, kin.get(number, ())) for number, wish in enumerate(wishes)]

    def habit(self, label: str) -> Habit:
        """Of the label's date folders as a whole."""
        return folder_habit(label, self._kin([b""], label)[0], self._today)

    def _needs_kin(self, wish: Wish) -> bool:
        is_by_example = wish.name and self._settings.destination == template.BY_EXAMPLE
        return bool(wish.label and (is_by_example or self._is_open(wish.reading.analysis.dates)))

    def _is_open(self, dates: Dates) -> bool:
        """Whether its day depends on the order."""
        return bool(dates.candidates) and len(dates.possible_days(str(self._today))) > 1

    def _place(self, wish: Wish, kin: Kin) -> Placement:
        (reading, label, name), destination = wish, self._settings.destination
        day = self._day(reading.analysis.dates, kin)
        placement = Placement(str(day or ""), label, name)
        if not (name and destination):
            return placement
        when = day or _day_of(reading.signature.mtime_ns)
        stem, extension = split_extension(name)
        if destination != template.BY_EXAMPLE:
            folder = template.fill_folder(destination, label, when)
            stem = template.fill_name(destination, label, day, stem) if day else stem
        else:
            dates = reading.analysis.dates
            kin = dating.settled(kin, self._today, dates.order or self._order(dates, kin))
            folder = folder_habit(label, kin, self._today).spelled(when)
            if day and says_nothing(stem):
                stem = self._name(wish, day, kin)
        while len(os.fsencode(stem + extension)) > MAX_NAME_BYTES:
            stem = stem[:-1]
        return Placement(placement.date, folder, stem + extension, "" if day else NO_DATE)

    def _day(self, dates: Dates, kin: Kin) -> date | None:
        order = self._order(dates, kin) if self._is_open(dates) else ""
        return dating.settle(dates, self._today, order) if dates.candidates else None

    def _order(self, dates: Dates, kin: Kin) -> Order:
        by_kin = dating.order_of(kin, self._today)
        return by_kin or self._settings.date_order or dates.usual_order or self._tree_order

    @cached_property
    def _tree_order(self) -> Order:
        return dating.agreed(self._examples.date_orders())

    def _name(self, wish: Wish, day: date, kin: Kin) -> str:
        def suits(word: str, examples: Sequence[Relative]) -> Fit:
            digests = [example.digest for example in examples]
            if has_word(wish.reading.analysis.document, word):
                return Fit.IN_ITS_TEXT
            if any(has_word(each, word) for each in self._examples.documents(digests)):
                return Fit.NO
            [others] = self._neighbours.of_examples(digests[:1], wish.label)
            usual = others[0].similarity if others else 0
            return Fit.LIKELY if examples[0].similarity >= _SAME_SENDER_SHARE * usual else Fit.NO

        is_ranked = kin and kin[0].similarity
        return name_by_example(wish.label, day, kin if is_ranked else (), suits, self._today)

    def _kin(self, documents: Sequence[Document], label: str) -> list[Kin]:
        """For a document without terms, the label's first examples stand in."""
        found = [[(0.0, digest) for digest in self._examples.digests(label, _KIN)]] * len(documents)
        if found[0]:
            ranked = iter(self._neighbours.of(list(filter(None, documents)), label, _KIN))
            found = [list(next(ranked)) if document else found[0] for document in documents]
        digests = list({digest for neighbours in found for _, digest in neighbours})
        examples = self._examples.dated(label, digests)
        return [
            [
                Relative(path, similarity, dates, _day_of(mtime_ns), digest)
                for similarity, digest in neighbours
                for path, mtime_ns, dates in [examples[digest]]
            ]
            for neighbours in found
        ]


def _day_of(mtime_ns: int) -> date:
    """A file system may hold any time, but a folder's year must be one that reads as a year."""
    return date.fromtimestamp(min(max(mtime_ns / 1e9, 0), _LAST_SECOND))
