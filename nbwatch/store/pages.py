"""The sums on disk: 4,096 pages of cells, each holding the keys that start with its number."""

import json
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from nbwatch.model.batch import Terms
from nbwatch.model.cells import CELL, NO_CELLS, Cells, combine, index, join
from nbwatch.store.database import Database, seal

_PAGE_SHIFT = np.uint64(52)
_PAGES_AT_ONCE = 128


class Pages:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read_all(self) -> Cells:
        return self._select("")

    def look_up(self, terms: Terms) -> Cells:
        found = [index(self._read(numbers))(terms[part]) for numbers, part in _by_pages(terms)]
        return join(NO_CELLS, *found)

    def add(self, change: Cells) -> None:
        with self._database.writing() as sql:
            for numbers, part in _by_pages(change["key"]):
                cells = combine(join(self._read(numbers), change[part]))
                pages = cells["key"] >> _PAGE_SHIFT
                starts = [*pages.searchsorted(np.array(numbers, np.uint64)), len(cells)]
                blobs = [seal(cells[a:b].tobytes()) for a, b in pairwise(starts)]
                sql.executemany(
                    "REPLACE INTO pages VALUES (?, ?)", zip(numbers, blobs, strict=True)
                )

    def _read(self, numbers: list[int]) -> Cells:
        return self._select("WHERE number IN (SELECT value FROM json_each(?))", json.dumps(numbers))

    def _select(self, condition: str, *parameters: str) -> Cells:
        cells = bytearray()
        with self._database.reading() as sql:
            query = f"SELECT cells FROM pages {condition} ORDER BY number"
            for (blob,) in sql.execute(query, parameters):
                cells += self._database.unseal(blob)
        return np.frombuffer(cells, CELL)


def _by_pages(keys: Terms) -> Iterator[tuple[list[int], slice]]:
    """Cut sorted keys into stretches of a few pages each, so that memory stays bounded."""
    numbers, starts = np.unique(keys >> _PAGE_SHIFT, return_index=True)
    bounds = pairwise([*starts[::_PAGES_AT_ONCE], len(keys)])
    for at, (start, end) in zip(range(0, len(numbers), _PAGES_AT_ONCE), bounds, strict=True):
        yield numbers[at : at + _PAGES_AT_ONCE].tolist(), slice(start, end)
