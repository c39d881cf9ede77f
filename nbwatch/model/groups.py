"""Sorts documents that have no label into groups of those that resemble each other.

Groups are merged for as long as their members are, on average, similar enough (average linkage).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nbwatch.model.batch import Batch, Integers
from nbwatch.model.document import LOW_BITS, Document, opening

_MIN_SIMILARITY = 0.375
_COMPARED_TERMS = 150  # the letterhead and the opening say most about its kind
_DIMENSIONS = 1024
_DOCUMENTS_AT_ONCE = 5000  # the work grows with the square of this
_SHARED_BY = 0.8
_FEWEST_SHARED, _SHARED_TERMS = 4, 40

Matrix = NDArray[np.float32]


class Group(NamedTuple):
    members: list[int]  # positions, the most typical first
    terms: list[int]  # that nearly all of them have, the most telling first


def find_groups(documents: Sequence[Document]) -> list[Group]:
    """Returns those of two or more, the largest first. No document may be empty."""
    groups = [
        Group([start + member for member in members], terms)
        for start in range(0, len(documents), _DOCUMENTS_AT_ONCE)
        for members, terms in _groups_among(documents[start : start + _DOCUMENTS_AT_ONCE])
    ]
    return sorted(groups, key=lambda group: -len(group.members))


def _groups_among(documents: Sequence[Document]) -> Iterator[Group]:
    batch = Batch.of([opening(document, _COMPARED_TERMS) for document in documents])
    terms, columns, holders = np.unique(batch.terms, return_inverse=True, return_counts=True)
    owners = batch.spread(np.arange(len(documents)))
    # A term of one document alone, such as an amount, makes it only a little less like the rest.
    weights = np.where(holders > 1, np.log((len(documents) + 10) / holders) ** 0.5, 1)
    vectors = _folded(owners, batch.terms, weights[columns], len(documents))
    for members in _merged(vectors @ vectors.T):
        if len(members) > 1:
            typical = vectors[members] @ vectors[members].mean(axis=0)
            within = np.bincount(columns[batch.select(np.array(members))[0]], minlength=len(terms))
            shared = np.flatnonzero(within >= _SHARED_BY * len(members))
            telling = shared[np.argsort(holders[shared] / within[shared] ** 2, kind="stable")]
            ranked = [members[n] for n in np.argsort(-typical, kind="stable").tolist()]
            if len(shared) >= _FEWEST_SHARED:  # short notes are alike by a word or two
                yield Group(ranked, terms[telling[:_SHARED_TERMS]].tolist())


def _folded(
    owners: Integers, terms: NDArray[np.uint64], weights: NDArray[np.float64], count: int
) -> Matrix:
    """Unit vectors in few dimensions. Random signs let the terms that share one cancel out."""
    hashes = (terms >> LOW_BITS).astype(np.int64)
    signs = hashes // _DIMENSIONS % 2 * 2 - 1
    vectors = np.zeros((count, _DIMENSIONS), np.float32)
    np.add.at(vectors, (owners, hashes % _DIMENSIONS), (signs * weights).astype(np.float32))
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return vectors


def _merged(similarity: Matrix) -> Iterator[list[int]]:
    """Follows nearest neighbours until two are each other's, and merges those. It is quadratic."""
    np.fill_diagonal(similarity, -1)
    groups = {row: [row] for row in range(len(similarity))}
    closed = np.zeros(len(similarity), np.float32)  # -2 for a row that is merged or finished
    chain: list[int] = []
    while groups:
        chain = chain or [next(iter(groups))]
        row = similarity[last := chain[-1]] + closed
        nearest = int(row.argmax())
        if row[nearest] < _MIN_SIMILARITY:
            closed[chain.pop()] = -2
            yield groups.pop(last)
        elif len(chain) < 2 or row[nearest] > row[chain[-2]]:
            chain.append(nearest)
        else:
            *chain, kept, _ = chain
            share = len(groups[last]) / (len(groups[last]) + len(groups[kept]))
            mean = share * similarity[last] + (1 - share) * similarity[kept]
            similarity[kept] = similarity[:, kept] = mean
            similarity[kept, kept], closed[last] = -1, -2
            groups[kept] += groups.pop(last)
