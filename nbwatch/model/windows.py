"""Cut documents so that a table with a number for each entry and label stays small.

Where a document is cut depends on that document alone, so its neighbours never change its sums.
"""

from collections.abc import Iterator, Sequence

from nbwatch.model.batch import Batch
from nbwatch.model.counts import Counts
from nbwatch.model.document import Document

_ENTRY_BYTES = 8
_TABLE_SIZE = 300_000
_MAX_ENTRIES = 40_000


def window_entries(counts: Counts) -> int:
    return min(_TABLE_SIZE // len(counts.labels), _MAX_ENTRIES)


def groups(documents: Sequence[Document], entries: int) -> Iterator[slice]:
    """Runs of at most `entries` entries. A longer document is a run by itself."""
    start = size = 0
    for end, document in enumerate(documents):
        if size and size + len(document) > entries * _ENTRY_BYTES:
            yield slice(start, end)
            start, size = end, 0
        size += len(document)
    if size:
        yield slice(start, len(documents))


def windows(group: Batch, entries: int) -> Iterator[tuple[slice, Batch]]:
    """The whole of a group or, if it is one long document, its parts in turn."""
    for start in range(0, len(group.terms), entries):
        part = slice(start, start + entries)
        offsets = (group.offsets - start).clip(0, entries)
        yield part, Batch(group.terms[part], group.counts[part], offsets)
