"""The four Naive Bayes scores that the calibrated model blends. See docs/model.md.

Each is a sum over a document's terms of: the term's weight in the document, how much this score
emphasises the term, and the term's vote for each label. All come from the counts at query time.
Tables have a row a label and a column a term, which is the faster way round for few labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nbwatch.model.batch import Batch, Floats, Terms, groups
from nbwatch.model.counts import WEIGHT_UNIT, Counts, weigh
from nbwatch.model.document import Document
from nbwatch.model.windows import window_entries, windows

Table = NDArray[np.float32]

SCORES = 4

_SHARE_SMOOTHING = 0.25
_RATE_SMOOTHING = 4
_COMPLEMENT_SMOOTHING = 0.01
_MULTINOMIAL_SMOOTHING = 0.07
_TINY = 1e-12
_UNIT = np.float32(WEIGHT_UNIT)


class TermSums(NamedTuple):
    """The counts of some terms, and the labels' totals as one column or as a column a term."""

    weight: Table
    documents: Table
    label_weight: Table
    label_examples: Table

    @classmethod
    def of(cls, counts: Counts, terms: Terms) -> Self:
        weight, documents = counts.tables(terms, "weight", "documents")
        return cls(
            weight.T.astype(np.float32, order="C") / _UNIT,
            documents.T.astype(np.float32, order="C"),
            counts.per_label("weight")[:, None].astype(np.float32) / _UNIT,
            counts.per_label("examples")[:, None].astype(np.float32),
        )


class Profile(NamedTuple):
    """What the counts say about some terms. A term never seen has zeros throughout."""

    votes: Table  # score × label × term, emphasis included
    emphasis: Table  # score × term
    commonness: Table  # term: the share of examples that have it, in the label where most do


def profile(sums: TermSums) -> Profile:
    weight, documents, label_weight, label_examples = sums
    holders = documents.sum(axis=0)
    rates = weight / label_weight
    skew = _skew(rates, holders)
    rarity = np.log((label_examples.sum(axis=0) + 1) / (holders + 0.5))
    commonness = (documents / (label_examples + _RATE_SMOOTHING)).max(axis=0)
    emphasis = np.array([skew * rarity, skew, (skew * commonness) ** 2, skew * commonness**0.5])

    total_weight = label_weight.sum(axis=0)
    elsewhere = weight.sum(axis=0) + _COMPLEMENT_SMOOTHING - weight
    # Smoothing that is the same for all labels favours small ones, and one in proportion to size
    # favours large ones. The square root is about neutral.
    smoothing = _MULTINOMIAL_SMOOTHING * np.sqrt(len(weight) / total_weight / label_weight)
    votes = np.empty((SCORES, *weight.shape), np.float32)
    np.log(np.maximum(total_weight - label_weight, 1) / elsewhere, out=votes[0])
    votes[1:3] = np.log(rates + smoothing)
    np.sqrt(weight / label_examples, out=votes[3])
    votes *= emphasis[:, None]
    return Profile(votes, emphasis, commonness)


def _skew(rates: Table, holders: Table) -> Table:
    """How unevenly each term is spread: the KL divergence of P(label | term) from uniform."""
    belief = holders / (holders + _SHARE_SMOOTHING)
    lift = rates * (len(rates) * belief / (rates.sum(axis=0) + _TINY))
    lift += 1 - belief + _TINY
    lift *= np.log(lift)
    divergence: Table = np.maximum(lift.sum(axis=0) / len(rates), 0)
    return divergence


@dataclass
class Tally:
    """TermSums over the terms of some documents, a row a document."""

    votes: Floats  # document × score × label
    squares: Floats  # document × score: of weight × emphasis
    familiarity: Floats  # the mean commonness of its terms, by squared weight
    known_terms: Floats

    @classmethod
    def empty(cls, documents: int, labels: int) -> Self:
        votes, squares = np.zeros((documents, SCORES, labels)), np.zeros((documents, SCORES))
        return cls(votes, squares, np.zeros(documents), np.zeros(documents))

    def rows(self, part: slice) -> "Tally":
        """What is added to the result is added to this too."""
        return Tally(*(values[part] for values in vars(self).values()))

    def add(self, batch: Batch, weights: Table, terms: Profile, columns: NDArray[np.intp]) -> None:
        """Add the entries of `batch`, whose terms are at `columns` of the profile."""
        by_term = np.ascontiguousarray(terms.votes.reshape(-1, terms.votes.shape[2]).T)
        votes = [weights[a:b] @ by_term.take(columns[a:b], 0) for a, b in pairwise(batch.offsets)]
        self.votes += np.reshape(votes, self.votes.shape)
        emphasised = terms.emphasis.take(columns, 1) * weights
        self.squares += np.add.reduceat(emphasised**2, batch.offsets[:-1], axis=1).T
        commonness = terms.commonness.take(columns)
        self.familiarity += batch.sum(weights**2 * commonness)
        self.known_terms += batch.sum(commonness > 0)

    @property
    def clarity(self) -> Floats:
        """How much of the document is in terms that are both common and telling."""
        return np.sqrt(self.squares[:, -1])

    def scores(self) -> Floats:
        return self.normalise(self.votes)

    def normalise(self, votes: Floats) -> Floats:
        """Take away what all labels share, and divide by the length of the emphasised weights."""
        centred: Floats = votes - votes.mean(axis=2, keepdims=True)
        centred /= np.sqrt(self.squares)[..., None] + _TINY
        return centred


def term_weights(batch: Batch) -> Table:
    return weigh(batch).astype(np.float32) / _UNIT


def tally(counts: Counts, documents: Sequence[Document]) -> Tally:
    result, entries = Tally.empty(len(documents), len(counts.labels)), window_entries(counts)
    for group in groups(documents, entries):
        whole, rows = Batch.of(documents[group]), result.rows(group)
        weights = term_weights(whole)
        for part, batch in windows(whole, entries):
            terms, columns = np.unique(batch.terms, return_inverse=True)
            rows.add(batch, weights[part], profile(TermSums.of(counts, terms)), columns)
    return result
