"""What was decided about a document, and the action that follows from it."""

from typing import Literal, NamedTuple

from nbwatch.filing.actions import FileArrival
from nbwatch.filing.transfer import Transfer, mirrored
from nbwatch.reading.files import Reading
from nbwatch.settings.schema import Settings
from nbwatch.store.records import Entry, Event

Status = Literal["sure", "unsure", "unreadable"]


class Decision(NamedTuple):
    """`reason` says why a file is not sure, or what decided instead of the model."""

    label: str
    confidence: float
    status: Status
    reason: str = ""
    fingerprint: str = ""  # for a guess that is to lie among the examples

    def entry(self, time: str, event: Event, file: str) -> Entry:
        return Entry(time, event, file, self.label, self.confidence, self.status, "", self.reason)

    def transfer(self, settings: Settings, source: str, name: str, reading: Reading) -> Transfer:
        """`name` is the end of `source` that the file keeps."""
        folder = f"{settings.sorted}/{self.label}" if self.status == "sure" else settings.unsure
        like = mirrored(source, name)
        return Transfer(source, f"{folder}/{name}", reading.signature, reading.digest, like=like)

    def for_arrival(self, settings: Settings, reading: Reading, time: str) -> FileArrival:
        """The reading's path starts at the inbox."""
        file = reading.path
        transfer = self.transfer(settings, f"{settings.inbox}/{file}", file, reading)
        if settings.action != "move":
            target = transfer.target if settings.action == "copy" else ""
            transfer = transfer._replace(target=target, keep_source=True)
        return FileArrival(self.entry(time, "sorted", file), transfer, fingerprint=self.fingerprint)
