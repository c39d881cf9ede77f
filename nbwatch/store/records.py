"""What the ledger holds. A place is a path that starts at ROOT if it lies below it."""

from enum import StrEnum, auto
from typing import Literal, NamedTuple

from nbwatch.fs.identity import Signature

BY_A_PERSON = "filed by a person"  # the reason in the row of an arrival that nobody else judged

Event = Literal["sorted", "retried", "undone", "moved", "corrected", "confirmed", "withdrawn"]
MOVES: tuple[Event, ...] = ("sorted", "retried", "undone", "moved")
TEACHINGS: tuple[Event, ...] = ("corrected", "confirmed")


class Entry(NamedTuple):
    """One line of history. `file` is the path that the document had in the inbox."""

    time: str
    event: Event
    file: str
    label: str = ""
    confidence: float | None = None
    status: str = ""
    destination: str = ""
    reason: str = ""
    document: int | None = None
    date: str = ""  # on which the document was issued
    copy_of: str = ""  # the place of a document with the same bytes, which was there before

    @property
    def has_row(self) -> bool:
        return self.event in ("sorted", "retried")


class State(StrEnum):
    FILED = auto()  # where nbwatch or a person has put it
    MOVED = auto()  # to another label, and it is too early to tell a correction from tidying
    TIDIED = auto()  # to another label, in a way that teaches nothing
    RETURNED = auto()  # to the inbox, by `undo`
    MISSING = auto()

    @property
    def is_away(self) -> bool:
        return self in (State.RETURNED, State.MISSING)


class Document(NamedTuple):
    """A file that nbwatch has filed, as it was last seen. It keeps its id for life."""

    id: int
    file: str
    guess: str
    state: State
    place: str
    label: str  # of the folder that it is in; empty in unsure/ and the inbox
    digest: str
    signature: Signature
    folder_inode: str
    moved_ns: int | None = None  # when it became MOVED
    fingerprint: str = ""  # of its terms, if it was filed among the examples


class Copy(NamedTuple):
    """A lesson's own file in the training tree. Its signature may be unknown."""

    place: str
    digest: str
    signature: Signature | None


class Lesson(NamedTuple):
    """A person has said that a document is an example of `label` or, if that is empty, of none."""

    document: int
    label: str
    due: Event | None = None  # what history will say, once the training tree has caught up
    copy: Copy | None = None


class GuessCopy(NamedTuple):
    """A file in the training tree that was made from a guess, and so is no example either."""

    place: str
    signature: str


class LeftBehind(NamedTuple):
    """A file in the inbox that has had its row."""

    file: str
    digest: str
    signature: str
    inbox_inode: str  # tells an unmounted inbox from one that has been emptied


class KeptSource(NamedTuple):
    """The source of a move between disks, kept under a hidden name in case it is still written."""

    place: str
    original: str
    signature: Signature
    since: float
