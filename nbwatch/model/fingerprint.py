"""A few of a document's terms, by which it is known again after its bytes have been rewritten.

Its opening terms show that another text is of the same kind. Its own terms, which no example had,
tell it from the next document of the same sender. The sum of all its terms shows the same text.
"""

from collections.abc import Set
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from nbwatch.model.batch import Batch
from nbwatch.model.counts import Counts
from nbwatch.model.document import Document

_TERMS = 48
_MANY, _MOST = 0.5, 0.8
_SHIFT = np.uint64(32)


class Likeness(IntEnum):
    NONE = 0
    AKIN = 1
    CLOSE = 2
    SAME = 3


class Fingerprint(NamedTuple):
    opening: frozenset[int]
    own: frozenset[int]
    total: int
    is_example: bool  # the very same bytes were one already

    @classmethod
    def of(cls, document: Document, counts: Counts, *, is_example: bool) -> Self:
        terms = Batch.of([document]).terms
        distinct, places = np.unique(terms, return_inverse=True)
        own = terms[counts.holders(distinct)[places] == 0]
        first, second = (frozenset((each[:_TERMS] >> _SHIFT).tolist()) for each in (terms, own))
        return cls(first, second, sum(short_terms(document)), is_example)

    @classmethod
    def parse(cls, text: str) -> Self:
        *parts, total, is_example = text.split(" ")
        opening, own = (frozenset(np.frombuffer(bytes.fromhex(p), "<u4").tolist()) for p in parts)
        return cls(opening, own, int(total), is_example == "1")

    def likeness(self, terms: Set[int]) -> Likeness:
        if sum(terms) == self.total:
            return Likeness.SAME
        if not self.own:  # so nothing tells it from the next of its kind
            return Likeness.AKIN if _share(self.opening, terms) >= _MOST else Likeness.NONE
        if min(_share(self.opening, terms), own := _share(self.own, terms)) < _MANY:
            return Likeness.NONE
        return Likeness.CLOSE if own >= _MOST else Likeness.AKIN

    def __str__(self) -> str:
        parts = (np.array(sorted(terms), "<u4").tobytes().hex() for terms in self[:2])
        return " ".join([*parts, str(self.total), str(int(self.is_example))])


def _share(some: Set[int], terms: Set[int]) -> float:
    return len(some & terms) / (len(some) or 1)


def short_terms(document: Document) -> Set[int]:
    """All of a document's terms, in the form that fingerprints hold."""
    return set((Batch.of([document]).terms >> _SHIFT).tolist())
