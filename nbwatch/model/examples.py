"""Where the model finds the examples themselves: in the store, or in a list."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import islice
from typing import Protocol

from nbwatch.model.document import Document, Example


class Examples(Protocol):
    """A label's distinct contents are in order of digest: a fair order, set by the tree alone."""

    def digests(self, label: str, size: int) -> list[str]:
        """Returns those of the label's first contents."""

    def version(self, label: str) -> int:
        """It changes whenever the label's contents do."""

    def documents(self, digests: Sequence[str]) -> list[Document]: ...

    def sample(self, label: str, size: int) -> list[Example]:
        """Returns the label's first contents that lie under no other label."""


class ListedExamples:
    def __init__(self, examples: Iterable[Example]) -> None:
        self._copies: dict[str, Counter[str]] = defaultdict(Counter)
        self._documents: dict[str, Document] = {}
        for digest, example in sorted((sha256(e.document).hexdigest(), e) for e in examples):
            self._copies[example.label][digest] += example.copies
            self._documents[digest] = example.document
        self._labels = Counter(digest for copies in self._copies.values() for digest in copies)

    def digests(self, label: str, size: int) -> list[str]:
        return list(islice(self._copies[label], size))

    def version(self, label: str) -> int:
        return 0

    def documents(self, digests: Sequence[str]) -> list[Document]:
        return [self._documents[digest] for digest in digests]

    def sample(self, label: str, size: int) -> list[Example]:
        own = (item for item in self._copies[label].items() if self._labels[item[0]] == 1)
        return [Example(label, self._documents[d], copies) for d, copies in islice(own, size)]
