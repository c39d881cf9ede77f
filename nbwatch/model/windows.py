"""Cut documents so that a table with a number for each entry and label stays small.

Where a document is cut depends on that document alone, so its neighbours never change its sums.
"""

from collections.abc import Iterator

from nbwatch.model.batch import Batch
from nbwatch.model.counts import Counts

_TABLE_SIZE = 600_000
_MAX_ENTRIES = 80_000


def window_entries(counts: Counts) -> int:
    return min(_TABLE_SIZE // len(counts.labels), _MAX_ENTRIES)


def windows(group: Batch, entries: int) -> Iterator[tuple[slice, Batch]]:
    """The whole of a group or, if it is one long document, its parts in turn."""
    for start in range(0, len(group.terms), entries):
        part = slice(start, start + entries)
        offsets = (group.offsets - start).clip(0, entries)
        yield part, Batch(group.terms[part], group.counts[part], offsets)
