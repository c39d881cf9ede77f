"""The sparse table of sums: one cell for each term and label that occur together.

A cell's key is its term's hash with the label's slot in the low bits. Cells are kept in key order.
Every sum is an integer, so taking a document away undoes adding it exactly.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from nbwatch.model.batch import LOW_MASK, Terms, runs

CELL = np.dtype([("key", "<u8"), ("weight", "<i8"), ("count", "<i4"), ("documents", "<i4")])
SUMS = ("weight", "count", "documents")

Cells = NDArray[np.void]
Lookup = Callable[[Terms], Cells]
"""Gives the cells of some terms, which must be sorted and distinct."""

NO_CELLS: Cells = np.zeros(0, CELL)


def join(*parts: Cells) -> Cells:
    return np.frombuffer(b"".join(part.data for part in parts), CELL)


def combine(cells: Cells) -> Cells:
    """Add up the cells that share a key, and drop those that come to nothing."""
    if not len(cells):
        return cells
    cells = cells.take(np.argsort(cells["key"]))
    starts = _starts(cells["key"])
    combined = cells.take(starts)
    for name in SUMS:
        combined[name] = np.add.reduceat(cells[name], starts)
    return combined.compress(np.any([combined[name] for name in SUMS], axis=0))


def terms_of(cells: Cells) -> Terms:
    terms: Terms = cells["key"] & ~LOW_MASK
    return terms.take(_starts(terms))


def index(cells: Cells) -> Lookup:
    """Look terms up in cells that are held in memory."""
    if not len(cells):
        return lambda _: NO_CELLS
    bounds = np.append(_starts(cells["key"] & ~LOW_MASK), len(cells))
    known = cells["key"][bounds[:-1]] & ~LOW_MASK

    def lookup(terms: Terms) -> Cells:
        places = known.searchsorted(terms).clip(max=len(known) - 1)
        places = places[known[places] == terms]
        found: Cells = cells.take(runs(bounds[places], bounds[places + 1] - bounds[places]))
        return found

    return lookup


def _starts(ordered: Terms) -> NDArray[np.intp]:
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(first)
