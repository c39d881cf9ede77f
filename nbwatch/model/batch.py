"""Many documents as flat arrays, so that numpy can work on them together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from nbwatch.model.document import ENTRY_BYTES, MAX_TERMS, Document

Terms = NDArray[np.uint64]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
_Number = TypeVar("_Number", bound=np.generic)

LOW_MASK = np.uint64(MAX_TERMS)


@dataclass(frozen=True)
class Batch:
    """Document `i` owns entries `offsets[i]:offsets[i + 1]`, and has at least one."""

    terms: Terms
    counts: Integers
    offsets: Integers

    @classmethod
    def of(cls, documents: Sequence[Document]) -> Self:
        entries = np.frombuffer(b"".join(documents), np.uint64)
        offsets = np.cumsum([0, *map(len, documents)]) // entries.itemsize
        return cls(entries & ~LOW_MASK, (entries & LOW_MASK).astype(np.int64), offsets)

    def sum(self, values: NDArray[np.generic]) -> Floats:
        """Add up one value an entry into one value a document."""
        return np.add.reduceat(values, self.offsets[:-1], dtype=np.float64)

    def spread(self, values: NDArray[_Number]) -> NDArray[_Number]:
        """Repeat one value a document for each of its entries."""
        return np.repeat(values, np.diff(self.offsets), axis=0)

    def select(self, documents: Integers) -> tuple[Integers, "Batch"]:
        """Returns the entries of some documents, which may repeat, and the batch that they make."""
        sizes = np.diff(self.offsets)[documents]
        entries = runs(self.offsets[documents], sizes)
        return entries, Batch(self.terms[entries], self.counts[entries], np.r_[0, sizes.cumsum()])


def runs(starts: Integers, sizes: Integers) -> Integers:
    """Runs of consecutive positions, laid end to end."""
    shifts: Integers = np.repeat(starts - (sizes.cumsum() - sizes), sizes)
    return shifts + np.arange(len(shifts))


def groups(documents: Sequence[Document], entries: int) -> Iterator[slice]:
    """Runs of at most `entries` entries. A longer document is a run by itself."""
    start = size = 0
    for end, document in enumerate(documents):
        if size and size + len(document) > entries * ENTRY_BYTES:
            yield slice(start, end)
            start, size = end, 0
        size += len(document)
    if size:
        yield slice(start, len(documents))
