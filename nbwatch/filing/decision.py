"""What was decided about a document, and the action that follows from it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from nbwatch.filing.actions import FileArrival
from nbwatch.filing.transfer import Transfer, mirrored
from nbwatch.fs.access import is_as_private
from nbwatch.fs.paths import Paths
from nbwatch.placing.layout import name_at, split
from nbwatch.placing.placement import Placement
from nbwatch.reading.files import Reading
from nbwatch.settings.schema import Settings
from nbwatch.store.records import Document, Entry, Event

Status = Literal["sure", "unsure", "unreadable"]


class Decision(NamedTuple):
    """`reason` says why a file is not sure, or what decided instead of the model."""

    label: str
    confidence: float
    status: Status
    reason: str = ""
    fingerprint: str = ""  # for a guess that is to lie among the examples
    placement: Placement = Placement()

    def entry(self, time: str, event: Event, file: str) -> Entry:
        reason = "; ".join(filter(None, [self.reason, self.placement.note]))
        outcome = self.label, self.confidence, self.status
        return Entry(time, event, file, *outcome, reason=reason, date=self.placement.date)

    def transfer(self, settings: Settings, source: str, name: str, reading: Reading) -> Transfer:
        """`name` is the end of `source` that a file in unsure/ keeps."""
        target, like = f"{settings.unsure}/{name}", mirrored(source, name)
        if self.status == "sure":
            target, like = target_of(settings, self.placement, source, name)
        return Transfer(source, target, reading.signature, reading.digest, like=like)

    def for_arrival(self, settings: Settings, reading: Reading, time: str) -> FileArrival:
        """The reading's path starts at the inbox."""
        file = reading.path
        transfer = self.transfer(settings, f"{settings.inbox}/{file}", file, reading)
        if settings.action != "move":
            target = transfer.target if settings.action == "copy" else ""
            transfer = transfer._replace(target=target, keep_source=True)
        return FileArrival(self.entry(time, "sorted", file), transfer, fingerprint=self.fingerprint)


def target_of(
    settings: Settings, placement: Placement, source: str, name: str
) -> tuple[str, tuple[str, ...]]:
    """Returns the path in `sorted`, and the folders that its last ones must be no more open than.

    `name` is the end of `source` that has the shape of a dropped folder. Among date folders that
    shape is given up, unless it is what keeps others out.
    """
    *dropped, _ = name.split("/")
    like = mirrored(source, name)
    if dropped and settings.has_date_folders:
        with suppress(OSError), Paths() as paths:
            if all(is_as_private(paths, split(settings, source)[0], folder) for folder in like):
                dropped, like = [], ()
    return "/".join([settings.sorted, placement.folder, *dropped, placement.name]), like


def name_to_file_by(settings: Settings, document: Document, story: Sequence[Entry]) -> str:
    """Its path below its label. A name that nbwatch gave it goes back to the one it came with."""
    folders, name = os.path.split(name_at(settings, settings.path(document.place)))
    given = {os.path.basename(e.destination) for e in story if e.status == "sure" or e.date}
    is_given = settings.destination and document.label and name in given
    return os.path.join(folders, os.path.basename(document.file) if is_given else name)
