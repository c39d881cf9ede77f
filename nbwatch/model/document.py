"""A document as the model sees it: how often each of its terms occurs.

It is a run of 64-bit integers, one for each distinct term: a 48-bit hash of the term, then a 16-bit
count. Terms are in order of first use, which the calibrated model takes into account.

With hashes, workers need no shared vocabulary and the model stores no words. Nothing here imports
numpy, which keeps workers small.
"""

import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import islice
from operator import add
from typing import NamedTuple

Document = bytes

LOW_BITS = 16
MAX_TERMS = 2**LOW_BITS - 1
ENTRY_BYTES = 8

_HASH_BITS = 2**64 - 2**LOW_BITS
_GOLDEN_RATIO = 0x9E3779B97F4A7C15  # of 2**64


class Example(NamedTuple):
    """One content under one label. A negative number of `copies` takes it away."""

    label: str
    document: Document
    copies: int = 1


def hash_term(term: str) -> int:
    """The number that stands for `term`. Its low bits are zero."""
    return int.from_bytes(blake2b(term.encode(), digest_size=6).digest()) << LOW_BITS


def hash_pairs(runs: Sequence[str]) -> list[int]:
    """A term for each two neighbouring characters. There are too many to remember, or to digest.

    Their low 16 bits are put side by side, and scattered by Knuth's multiplicative hashing.
    """
    pairs = bytearray("".join([run[:-1] for run in runs]).encode("utf-32-le"))
    seconds = "".join([run[1:] for run in runs]).encode("utf-32-le")
    pairs[2::4], pairs[3::4] = seconds[0::4], seconds[1::4]
    return [pair * _GOLDEN_RATIO & _HASH_BITS for pair in memoryview(pairs).cast("I")]


def pack(terms: Iterable[int]) -> Document:
    """Count the first `MAX_TERMS` hashed terms of a text."""
    counts = Counter(islice(terms, MAX_TERMS))
    return struct.pack(f"{len(counts)}Q", *map(add, counts, counts.values()))


def opening(document: Document, terms: int) -> Document:
    """The document's first so many distinct terms."""
    return document[: terms * ENTRY_BYTES]


def holds(document: Document, term: int) -> bool:
    return any(entry >> LOW_BITS == term >> LOW_BITS for entry in memoryview(document).cast("Q"))
