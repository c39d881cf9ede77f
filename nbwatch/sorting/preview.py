"""What a run would do with the inbox as it is now. Nothing is moved or appended."""

from collections.abc import Iterator

from nbwatch.reading.files import Reading
from nbwatch.reading.reader import Reader
from nbwatch.sorting.judge import Judge
from nbwatch.sorting.names import Names
from nbwatch.sorting.output import timestamp
from nbwatch.store.ledger import Entry, Ledger


def preview(judge: Judge, reader: Reader, ledger: Ledger, files: list[str]) -> Iterator[Entry]:
    settings, names = judge.settings, Names()
    readings = {}
    for file, result in zip(
        files, reader.read([f"{settings.inbox}/{f}" for f in files]), strict=True
    ):
        left = ledger.left_behind(file)
        if isinstance(result, Reading) and not (left and left.digest == result.digest):
            readings[file] = result
    decisions = judge.decide(list(readings.values()))
    for (file, reading), decision in zip(readings.items(), decisions, strict=True):
        entry, transfer, *_ = decision.intent(settings, file, reading, timestamp())
        yield entry._replace(
            destination=transfer.target and settings.place(names.free(transfer.target))
        )
