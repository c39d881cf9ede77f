"""Finds the examples of a label that are most similar to a document.

Each example has a sketch: one bit for each of its opening terms. The sketches pick a few
candidates, and only those are compared in full. So the cost hardly grows with the tree.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbwatch.model.batch import Batch, Floats, Integers
from nbwatch.model.counts import Counts, weigh
from nbwatch.model.document import LOW_BITS, Document, opening
from nbwatch.model.examples import Examples

MAX_EXAMPLES = 4096  # of one label, that are searched
CANDIDATES = 8

_SKETCH_BITS = 1024
_SKETCHED_TERMS = 128
_COMPARED_TERMS = 500
_DOCUMENTS_AT_ONCE = 64


class _Table(NamedTuple):
    version: int
    digests: list[str]
    sketches: NDArray[np.uint64]


Sketches = dict[str, _Table]
"""By label. It is a cache, which outlives a change of the counts."""


class Neighbour(NamedTuple):
    similarity: float
    digest: str


class Neighbours:
    def __init__(self, counts: Counts, examples: Examples, sketches: Sketches) -> None:
        self.labels = counts.labels
        self._counts = counts
        self._examples = examples
        self._sketches = sketches
        self._of_examples: dict[str, dict[str, list[Neighbour]]] = {}

    def of(
        self, documents: Sequence[Document], label: str, candidates: int = CANDIDATES
    ) -> list[list[Neighbour]]:
        """Returns each document's closest examples under `label`, the closest first."""
        _, digests, table = self._table(label)
        found = []
        for start in range(0, len(documents), _DOCUMENTS_AT_ONCE):
            group = documents[start : start + _DOCUMENTS_AT_ONCE]
            rows = _best_matches(_sketch(group), table, candidates)
            chosen, places = np.unique(rows, return_inverse=True)
            loaded = self._examples.documents([digests[row] for row in chosen.tolist()])
            values = _similarities(self._counts, group, loaded, places.reshape(rows.shape))
            for similarities, own in zip(values.tolist(), rows.tolist(), strict=True):
                neighbours = map(Neighbour, similarities, (digests[row] for row in own))
                found.append(sorted(neighbours, reverse=True))
        return found

    def of_examples(self, digests: Sequence[str], label: str) -> list[list[Neighbour]]:
        """The two closest for some of the label's own examples, each without itself."""
        known = self._of_examples.setdefault(label, {})
        if new := [digest for digest in digests if digest not in known]:
            found = self.of(self._examples.documents(new), label, CANDIDATES + 1)
            for digest, neighbours in zip(new, found, strict=True):
                known[digest] = [other for other in neighbours if other.digest != digest][:2]
        return [known[digest] for digest in digests]

    def _table(self, label: str) -> _Table:
        old, version = self._sketches.get(label), self._examples.version(label)
        if old and old.version == version:
            return old
        digests = self._examples.digests(label, MAX_EXAMPLES)
        known = {digest: row for row, digest in enumerate(old.digests)} if old else {}
        rows = np.array([known.get(digest, -1) for digest in digests], int)
        sketches = old.sketches[rows] if old else np.empty((len(rows), _SKETCH_BITS // 64), "u8")
        if len(new := np.flatnonzero(rows < 0)):
            sketches[new] = _sketch(self._examples.documents([digests[n] for n in new.tolist()]))
        table = self._sketches[label] = _Table(version, digests, sketches)
        return table


def _sketch(documents: Sequence[Document]) -> NDArray[np.uint64]:
    batch = Batch.of([opening(document, _SKETCHED_TERMS) for document in documents])
    bits = np.zeros((len(documents), _SKETCH_BITS), bool)
    bits[batch.spread(np.arange(len(documents))), (batch.terms >> LOW_BITS) % _SKETCH_BITS] = True
    return np.packbits(bits, axis=1).view(np.uint64)


def _best_matches(queries: NDArray[np.uint64], table: NDArray[np.uint64], count: int) -> Integers:
    """Returns for each query the rows of the table that share most bits, by Jaccard's index."""
    if len(table) <= count:
        return np.tile(np.arange(len(table)), (len(queries), 1))
    shared = np.zeros((len(queries), len(table)), np.uint8)
    for theirs, ours in zip(np.ascontiguousarray(table.T), queries.T, strict=True):
        shared += np.bitwise_count(ours[:, None] & theirs)
    sizes = [np.bitwise_count(sketches).sum(axis=1, dtype=int) for sketches in (queries, table)]
    jaccard = shared / (np.add.outer(*sizes) - shared)
    # No two ranks are equal, so the choice does not depend on how numpy partitions.
    ranks = np.arange(len(table)) - (jaccard * 2**20).astype(int) * len(table)
    return np.argpartition(ranks, count, axis=1)[:, :count]


def _similarities(
    counts: Counts, documents: Sequence[Document], examples: Sequence[Document], pairs: Integers
) -> Floats:
    """`pairs` has a row of places in `examples` for each document. The result has its shape.

    A similarity is the geometric mean of how much of each lies in the terms that both have. On the
    document's side rare terms weigh more, and those that no example has weigh most.
    """
    ours, theirs = (
        Batch.of([opening(d, _COMPARED_TERMS) for d in s]) for s in (documents, examples)
    )
    terms, columns = np.unique(ours.terms, return_inverse=True)
    holders = np.maximum(counts.holders(terms), 1)
    rarity = 1 + np.log((counts.per_label("examples").sum() + 1) / (holders + 1))
    our_shares = np.zeros((len(documents), len(terms) + 1))  # the last is for all other terms
    owners = ours.spread(np.arange(len(documents)))
    our_shares[owners, columns] = _shares(ours, weigh(ours) * rarity[columns])

    their_terms, their_columns = np.unique(theirs.terms, return_inverse=True)
    places = terms.searchsorted(their_terms).clip(max=len(terms) - 1)  # quick if they are in order
    places = np.where(terms[places] == their_terms, places, len(terms))[their_columns]
    entries, paired = theirs.select(pairs.ravel())
    shares = our_shares[paired.spread(np.arange(pairs.size) // pairs.shape[1]), places[entries]]
    their_shares = _shares(theirs, weigh(theirs).astype(float))[entries] * (shares > 0)
    return np.sqrt(paired.sum(shares) * paired.sum(their_shares)).reshape(pairs.shape).clip(max=1)


def _shares(batch: Batch, weights: Floats) -> Floats:
    return weights**2 / batch.spread(batch.sum(weights**2))
