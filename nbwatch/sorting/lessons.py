"""Making a filed document an example, and telling examples from nbwatch's own guesses.

A lesson is a copy in the training tree, so it outlives the emptying of `sorted`. Where `sorted` is
the training tree itself, it is only a note in the ledger.
"""

import glob
import os

from nbwatch.reading.identity import Signature, holds, signature_of
from nbwatch.reading.limits import MAX_BYTES
from nbwatch.settings.schema import Settings
from nbwatch.sorting.bookkeeping import Intent
from nbwatch.sorting.journal import Journal, places_in_transit
from nbwatch.sorting.output import timestamp
from nbwatch.sorting.transfer import Transfer
from nbwatch.store.ledger import Entry, Event, Filed, Ledger


class Teacher:
    """Call its methods during a turn of its journal."""

    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self.journal = Journal(settings, ledger, "teaching")
        self._settings = settings
        self._ledger = ledger

    def teach(self, document: Filed, event: Event) -> Entry:
        """Make the document an example of the label that it lies under."""
        settings = self._settings
        entry = Entry(timestamp(), event, document.file, document.label, destination=document.place)
        if settings.files_among_examples:
            self._note(document._replace(taught=document.label), entry)
            return entry
        source = settings.path(document.place)
        target = f"{settings.train}/{document.label}/{os.path.basename(source)}"
        own_copy = self._own_copy(document)
        if own_copy and os.path.dirname(own_copy.source) == os.path.dirname(target):
            entry = entry._replace(destination=settings.place(own_copy.source))
            self._note(document._replace(taught=document.label, lesson=entry.destination), entry)
            return entry
        if own_copy:
            transfer = own_copy._replace(target=target)
        else:
            transfer = Transfer(source, target, document.signature, document.digest, True)
        [outcome] = self.journal.deliver([Intent(entry, transfer, document.id, may_merge=True)])
        if outcome.error:
            raise outcome.error
        return outcome.intent.entry

    def withdraw(self, document: Filed) -> Entry:
        """The document went back to `unsure` or the inbox, so it no longer stands for its label."""
        own_copy = self._own_copy(document)
        if own_copy and holds(self._settings.path(document.place), own_copy.digest):
            os.unlink(own_copy.source)
        entry = Entry(timestamp(), "withdrawn", document.file, destination=document.place)
        self._note(document._replace(taught="", lesson="", lesson_digest=""), entry)
        return entry

    def _own_copy(self, document: Filed) -> Transfer | None:
        """nbwatch's copy in the training tree, unless someone has moved or changed it."""
        if not document.lesson:
            return None
        paths = [self._settings.path(document.lesson)]
        folder, name = os.path.split(paths[0])
        if not os.path.isdir(folder):  # its label has been renamed
            labels = "/*" * (document.taught.count("/") + 1)
            paths = glob.glob(f"{glob.escape(self._settings.train)}{labels}/{glob.escape(name)}")
        for path in paths:
            # The digest of a larger file would not show a change in its middle.
            signature = signature_of(path)
            if signature and signature.size <= MAX_BYTES and holds(path, document.lesson_digest):
                return Transfer(path, "", signature, document.lesson_digest)
        return None

    def _note(self, document: Filed, entry: Entry) -> None:
        with self._ledger.writing_durably():
            self._ledger.file([document._replace(tidied=False, owed=False)])
            self._ledger.record([entry])


class Guesses:
    """Where `sorted` is the training tree: which of its files nbwatch put there itself."""

    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self._settings = settings
        self._ledger = ledger
        self._last_entry = ledger.last_entry_id()

    def include(self, below_tree: str, signature: Signature) -> bool:
        if not self._settings.files_among_examples:
            return False
        place = self._settings.place(f"{self._settings.train}/{below_tree}")
        with self._ledger.reading():
            for document in (here := list(self._ledger.filed_under(place))):
                if document.signature.same_bytes(signature):
                    return not document.taught
            moved = self._ledger.filed_of_size(signature.size, only_missing=False)
            if any(self._has_become(document, place, signature) for document in moved):
                return True
            edited = any(not document.taught for document in here)
            return edited or place in places_in_transit(self._ledger)

    def under(self, scope: str) -> set[str]:
        """The paths below the tree that are on record as guesses."""
        if not self._settings.files_among_examples:
            return set()
        prefix = self._settings.place(self._settings.train) + "/"
        documents = self._ledger.filed_under((prefix + scope).rstrip("/"))
        return {
            document.place.removeprefix(prefix) for document in documents if not document.taught
        }

    def newly_taught(self) -> list[str]:
        """Paths below the tree that became examples since the last call, with no event to show."""
        if not self._settings.files_among_examples:
            return []
        prefix = self._settings.place(self._settings.train) + "/"
        paths = []
        for self._last_entry, entry in self._ledger.entries_after(self._last_entry):  # noqa: B020
            if entry.event in ("corrected", "confirmed"):
                paths.append(entry.destination.removeprefix(prefix))
        return paths

    def _has_become(self, guess: Filed, place: str, signature: Signature) -> bool:
        """Whether the file is a guess that has moved or come back, ahead of the ledger."""
        was = guess.signature
        if guess.taught or not was.same_bytes(signature) or was.ctime_ns > signature.ctime_ns:
            return False
        if guess.place == place:
            return True
        could_be = was.inode == signature.inode or not guess.missing
        return could_be and not os.path.lexists(self._settings.path(guess.place))
