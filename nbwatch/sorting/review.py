"""What a person can ask for afterwards: undo, confirm and retry."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from nbwatch.errors import NbwatchError
from nbwatch.reading.files import Reading
from nbwatch.reading.identity import digest_of, signature_of
from nbwatch.reading.reader import Reader
from nbwatch.service.linux import has_writer
from nbwatch.settings.schema import Settings
from nbwatch.sorting.bookkeeping import Intent
from nbwatch.sorting.journal import Journal, Outcome
from nbwatch.sorting.lessons import Teacher
from nbwatch.sorting.output import timestamp
from nbwatch.sorting.transfer import Transfer
from nbwatch.store.ledger import Entry, Filed, Ledger
from nbwatch.watching.folders import labels_of_examples

if TYPE_CHECKING:
    from nbwatch.sorting.judge import Judge


class Review:
    def __init__(
        self, settings: Settings, ledger: Ledger, on_row: Callable[[Entry], object] = lambda _: None
    ) -> None:
        self._settings = settings
        self._ledger = ledger
        self._journal = Journal(settings, ledger, "filing", on_row)
        self._teacher = Teacher(settings, ledger)

    def find(self, name: str) -> list[Filed]:
        """By the path of a file or folder, from here or from ROOT, or by its name on arrival."""
        settings = self._settings
        here = os.path.abspath(name)
        resolved = os.path.join(os.path.realpath(os.path.dirname(here)), os.path.basename(here))
        for path in (here, resolved, os.path.normpath(settings.path(name))):
            if documents := list(self._ledger.filed_under(settings.place(path))):
                return documents
        if documents := self._ledger.latest_named(name):
            return documents
        raise NbwatchError(
            f"{name} is no file that nbwatch has in sorted or unsure; "
            "to teach it any other file, copy that into a label's folder in train"
        )

    def latest(self, count: int) -> list[Filed]:
        """The documents filed last that are still where they were last seen."""
        there = (
            d for d in self._ledger.newest_filed() if os.path.lexists(self._settings.path(d.place))
        )
        return list(islice(there, count))

    def undo(self, documents: Sequence[Filed]) -> list[Outcome]:
        """Put documents back where they arrived, to be left there, and withdraw their lessons."""
        with self._journal.turn():
            intents = []
            for document in documents:
                entry = Entry(timestamp(), "undone", document.file, document.label)
                transfer = self._transfer(document, f"{self._settings.inbox}/{document.file}")
                original_stayed = self._ledger.left_behind(document.file) is not None
                intents.append(Intent(entry, transfer, document.id, may_merge=original_stayed))
            outcomes = self._journal.deliver(intents)
        with self._teacher.journal.turn():
            for outcome in outcomes:
                back = self._ledger.last_at(outcome.intent.entry.destination)
                if outcome.placed and back and back.taught:
                    self._teacher.withdraw(back)
        return outcomes

    def confirm(self, document: Filed, label: str = "") -> Entry:
        """Make a document an example: of `label`, of its folder's label, or else of the guess."""
        if not (label or document.label or document.guess):
            raise NbwatchError(f"{document.place} has no label to confirm; give one with --label")
        if not self._has_training_tree:
            raise NbwatchError(f"the training tree {self._settings.train} is empty; is it mounted?")
        with self._teacher.journal.turn():
            if not document.label or label not in ("", document.label):
                document = self._move(document, label or document.guess)
            _, _, signature, digest, _ = self._transfer(document, "")
            document = document._replace(signature=signature, digest=digest)
            as_filed = not (label or document.taught or document.tidied or document.owed)
            if as_filed and not self._settings.files_among_examples:
                # With label_depth over 1, a dropped folder can look like part of the label.
                document = document._replace(label=document.guess)
            return self._teacher.teach(document, "confirmed")

    def in_unsure(self) -> list[Filed]:
        return list(self._ledger.filed_under(self._settings.place(self._settings.unsure)))

    def retry(self, reader: Reader, judge: "Judge") -> list[Outcome]:
        """Move the documents of `unsure` that are now sure, each with a new row."""
        settings = self._settings
        documents = {settings.path(document.place): document for document in self.in_unsure()}
        readings = [r for r in reader.read(list(documents)) if isinstance(r, Reading)]
        intents = []
        for reading, decision in zip(readings, judge.decide(readings), strict=True):
            if decision.status == "sure" and not has_writer(reading.path):
                document = documents[reading.path]
                target = decision.target(settings, self._name_of(document))
                transfer = Transfer(reading.path, target, reading.signature, reading.digest)
                entry = decision.entry(timestamp(), "retried", document.file)
                intents.append(Intent(entry, transfer, document.id))
        with self._journal.turn():
            return self._journal.deliver(intents)

    def _move(self, document: Filed, label: str) -> Filed:
        entry = Entry(timestamp(), "moved", document.file, label)
        target = f"{self._settings.sorted}/{label}/{self._name_of(document)}"
        with self._journal.turn():
            intent = Intent(entry, self._transfer(document, target), document.id)
            [outcome] = self._journal.deliver([intent])
        if outcome.error:
            raise outcome.error
        moved = self._ledger.last_at(outcome.intent.entry.destination)
        assert moved
        return moved

    def _name_of(self, document: Filed) -> str:
        """Its path below its label: as it arrived, unless a person has renamed it."""
        path = self._settings.path(document.place)
        folder = (
            f"{self._settings.sorted}/{document.label}" if document.label else self._settings.unsure
        )
        return (
            path.removeprefix(folder + "/")
            if path.startswith(folder + "/")
            else os.path.basename(path)
        )

    @cached_property
    def _has_training_tree(self) -> bool:
        """One lesson in an unmounted tree would make it look like a tree of one example."""
        return any(labels_of_examples(self._settings))

    def _transfer(self, document: Filed, target: str) -> Transfer:
        source = self._settings.path(document.place)
        if (signature := signature_of(source)) is None:
            raise NbwatchError(f"{document.place} is no longer there")
        return Transfer(source, target, signature, digest_of(source))
