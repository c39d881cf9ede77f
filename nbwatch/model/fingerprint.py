"""A few of a document's terms, by which it is known again after its bytes have been rewritten.

Its opening terms show that another text is of the same kind. Its own terms, which no example had,
tell it from the next document of the same sender.
"""

from collections.abc import Set
from typing import NamedTuple, Self

import numpy as np

from nbwatch.model.batch import Batch
from nbwatch.model.counts import Counts
from nbwatch.model.document import Document

_TERMS = 48
_SHIFT = np.uint64(32)


class Fingerprint(NamedTuple):
    opening: frozenset[int]
    own: frozenset[int]
    is_example: bool  # the very same bytes were one already

    @classmethod
    def of(cls, document: Document, counts: Counts, *, is_example: bool) -> Self:
        terms = Batch.of([document]).terms
        distinct, places = np.unique(terms, return_inverse=True)
        own = terms[counts.holders(distinct)[places] == 0]
        first, second = (frozenset((each[:_TERMS] >> _SHIFT).tolist()) for each in (terms, own))
        return cls(first, second, is_example)

    @classmethod
    def parse(cls, text: str) -> Self:
        *parts, is_example = text.split(" ")
        opening, own = (frozenset(np.frombuffer(bytes.fromhex(p), "<u4").tolist()) for p in parts)
        return cls(opening, own, is_example == "1")

    def __str__(self) -> str:
        parts = (np.array(sorted(terms), "<u4").tobytes().hex() for terms in self[:2])
        return " ".join([*parts, str(int(self.is_example))])


def short_terms(document: Document) -> Set[int]:
    """All of a document's terms, in the form that fingerprints hold."""
    return set((Batch.of([document]).terms >> _SHIFT).tolist())
