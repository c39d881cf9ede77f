"""What was decided about a document, and the delivery that follows from it."""

from typing import Literal, NamedTuple

from nbwatch.reading.files import Reading
from nbwatch.settings.schema import Settings
from nbwatch.sorting.bookkeeping import Intent
from nbwatch.sorting.transfer import Transfer
from nbwatch.store.ledger import Entry, Event

Status = Literal["sure", "unsure", "unreadable"]


class Decision(NamedTuple):
    """`reason` says why a file is unsure or unreadable, or what decided instead of the model."""

    label: str
    confidence: float
    status: Status
    reason: str = ""

    def entry(self, time: str, event: Event, file: str) -> Entry:
        return Entry(time, event, file, self.label, self.confidence, self.status, "", self.reason)

    def target(self, settings: Settings, file: str) -> str:
        if self.status == "sure":
            return f"{settings.sorted}/{self.label}/{file}"
        return f"{settings.unsure}/{file}"

    def intent(self, settings: Settings, file: str, reading: Reading, time: str) -> Intent:
        """For an arrival at `file` in the inbox."""
        target = "" if settings.action == "none" else self.target(settings, file)
        keep_source = settings.action != "move"
        transfer = Transfer(reading.path, target, reading.signature, reading.digest, keep_source)
        return Intent(self.entry(time, "sorted", file), transfer)
