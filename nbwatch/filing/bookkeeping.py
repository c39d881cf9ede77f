"""What each kind of action means for the ledger, once its file has been placed."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from nbwatch.filing.actions import Action, FileArrival, PutBack, Refile, Teach, Withdraw
from nbwatch.filing.transfer import Source
from nbwatch.fs.identity import Signature
from nbwatch.fs.mounts import is_within
from nbwatch.placing.layout import label_at
from nbwatch.settings.schema import Settings
from nbwatch.store.ledger import Ledger
from nbwatch.store.records import Copy, Document, KeptSource, LeftBehind, Lesson, State


@dataclass(slots=True)
class Outcome:
    """With neither an error nor `placed`, it was an arrival that had had its row already."""

    action: Action
    error: OSError | None = None
    placed: bool = False
    arrived: Signature | None = None  # at the target
    source: Source = Source.STAYS


def had_its_row(ledger: Ledger, action: Action) -> bool:
    """Whether this is a file left in the inbox, of which no more than the times have changed."""
    if not isinstance(action, FileArrival) or not (left := ledger.left_behind(action.entry.file)):
        return False
    if left.digest != action.transfer.digest:
        ledger.forget_left([left.file])
        return False
    ledger.leave([left._replace(signature=str(action.transfer.signature))])
    return True


def write_up(
    settings: Settings, ledger: Ledger, done: Sequence[Outcome], folder_inodes: Mapping[str, str]
) -> None:
    _give_ids(ledger, done)
    documents = []
    for outcome in done:
        action, (entry, transfer) = outcome.action, outcome.action[:2]
        if isinstance(action, FileArrival | Refile | PutBack) and entry.document:
            inode = folder_inodes[transfer.target.rpartition("/")[0]]
            documents.append(_as_document(settings, ledger, action, outcome.arrived, inode))
        if isinstance(action, PutBack) or outcome.source is not Source.GONE:
            _note_what_stays(settings, ledger, outcome)
        was_put_back = isinstance(action, Refile) and is_within(transfer.source, settings.inbox)
        if was_put_back and outcome.source is not Source.STAYS:
            ledger.forget_left([transfer.source.removeprefix(f"{settings.inbox}/")])
        if entry.document and (not isinstance(action, FileArrival) or action.is_lesson):
            _update_lesson(ledger, outcome, entry.document)
    ledger.record([outcome.action.entry for outcome in done])
    ledger.file(documents)


def _give_ids(ledger: Ledger, done: Sequence[Outcome]) -> None:
    """A file that `undo` put back, and that is now sorted again, is the same document."""
    returned = {(d.digest, d.signature.inode): d.id for d in ledger.documents_in(State.RETURNED)}
    new_ids = count(ledger.next_document_id())
    for outcome in done:
        action, transfer = outcome.action, outcome.action.transfer
        if isinstance(action, FileArrival) and transfer.target:
            number = returned.pop((transfer.digest, transfer.signature.inode), None) or next(
                new_ids
            )
            outcome.action = action._replace(entry=action.entry._replace(document=number))


def _as_document(
    settings: Settings,
    ledger: Ledger,
    action: FileArrival | Refile | PutBack,
    arrived: Signature | None,
    folder_inode: str,
) -> Document:
    entry, transfer = action.entry, action.transfer
    assert entry.document
    before = ledger.document(entry.document) if entry.event == "undone" else None
    guess = before.guess if before else entry.label
    if isinstance(action, PutBack):
        state, fingerprint = State.RETURNED, ""
    else:
        state, fingerprint = State.FILED if arrived else State.MISSING, action.fingerprint
    return Document(
        entry.document,
        entry.file,
        guess,
        state,
        entry.destination,
        label_at(settings, transfer.target),
        transfer.digest,
        arrived or transfer.signature,
        folder_inode,
        fingerprint=fingerprint,
    )


def _note_what_stays(settings: Settings, ledger: Ledger, outcome: Outcome) -> None:
    action, transfer = outcome.action, outcome.action.transfer
    if isinstance(action, PutBack):
        file = transfer.target.removeprefix(f"{settings.inbox}/")
        ledger.leave([LeftBehind(file, transfer.digest, str(outcome.arrived), action.inbox_inode)])
    elif isinstance(action, FileArrival) and outcome.source is Source.STAYS:
        signature = str(transfer.signature)
        ledger.leave(
            [LeftBehind(action.entry.file, transfer.digest, signature, action.inbox_inode)]
        )
    if outcome.source is Source.KEPT:
        places = map(settings.place, (transfer.hidden(transfer.source, "taken"), transfer.source))
        ledger.keep_sources(
            [KeptSource(next(places), next(places), transfer.signature, time.time())]
        )


def _update_lesson(ledger: Ledger, outcome: Outcome, document: int) -> None:
    """What a move means for a lesson is recorded with the move, so no crash can part them."""
    action, entry = outcome.action, outcome.action.entry
    lesson = ledger.lesson(document)
    match action:
        case FileArrival() | Refile() if entry.event in ("sorted", "moved"):
            ledger.set_lesson(Lesson(document, entry.label, "confirmed", lesson and lesson.copy))
        case PutBack() | Refile() if lesson and entry.event == "undone":
            ledger.set_lesson(lesson._replace(label="", due="withdrawn"))
        case Teach() | Withdraw():
            is_own = isinstance(action, Teach) and not action.transfer.merge
            copy = (
                Copy(entry.destination, action.transfer.digest, outcome.arrived) if is_own else None
            )
            settle_lesson(ledger, document, entry.label, copy)


def settle_lesson(ledger: Ledger, document: int, label: str, copy: Copy | None) -> None:
    """The training tree now has the document under `label`. A newer decision stays due."""
    lesson = ledger.lesson(document)
    if lesson and lesson.due and lesson.label != label:
        ledger.set_lesson(lesson._replace(copy=copy))
    else:
        ledger.set_lesson(Lesson(document, label, None, copy))
