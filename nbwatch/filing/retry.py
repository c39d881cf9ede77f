"""Second thoughts: which documents may be judged again, and the moves that follow."""

from collections.abc import Sequence
from contextlib import suppress

from nbwatch.filing.actions import Refile
from nbwatch.filing.decision import Decision, name_to_file_by
from nbwatch.filing.duplicates import Duplicates
from nbwatch.filing.judge import Judge
from nbwatch.filing.output import timestamp
from nbwatch.fs.linux import Writer
from nbwatch.fs.mounts import is_within
from nbwatch.reading.files import Reading
from nbwatch.store.records import Document, State
from nbwatch.store.store import Store


def left_unsure(store: Store) -> list[Document]:
    """Those that nbwatch itself put in unsure/. A person who did so has overruled it."""
    documents = store.in_unsure()
    stories = store.ledger.stories(document.id for document in documents)
    unsure = store.settings.place(store.settings.unsure)
    last = {number: story[-1] for number, story in stories.items() if story}
    return [
        document
        for document in documents
        if (entry := last.get(document.id))
        and entry.has_row
        and is_within(entry.destination, unsure)
    ]


def unconfirmed(store: Store) -> list[Document]:
    """Those in unsure/, those that are still where nbwatch guessed, and those put back."""
    ledger = store.ledger
    taught = {lesson.document for lesson in ledger.lessons()}
    guesses = [
        document
        for document in ledger.documents_in(State.FILED)
        if document.label
        and is_within(document.label, document.guess)
        and document.id not in taught
    ]
    returned = ledger.documents_in(State.RETURNED) if store.settings.action != "none" else []
    return sorted([*store.in_unsure(), *guesses, *returned], key=lambda document: document.id)


def reconsider(
    store: Store, judge: Judge, documents: Sequence[Document], readings: Sequence[Reading]
) -> list[tuple[Document, Reading, Decision]]:
    """Returns those documents that were read, each with what is decided on it now."""
    settings = store.settings
    by_path = {reading.path: reading for reading in readings}
    read = [(d, by_path[path]) for d in documents if (path := settings.path(d.place)) in by_path]
    stories = store.ledger.stories(document.id for document, _ in read)
    named = [r._replace(path=name_to_file_by(settings, d, stories[d.id])) for d, r in read]
    return [
        (d, r, decision)
        for (d, _), r, decision in zip(read, named, judge.decide(named), strict=True)
    ]


def refilings(store: Store, judged: Sequence[tuple[Document, Reading, Decision]]) -> list[Refile]:
    """The moves of those that are now sure of another label than they lie under."""
    settings, actions = store.settings, []
    with store.paths() as paths:
        for document, reading, decision in judged:
            path, is_back = settings.path(document.place), document.state is State.RETURNED
            is_there = document.label and document.guess == decision.label
            if (
                decision.status != "sure"
                or is_there
                or (is_back and reading.digest != document.digest)
            ):
                continue
            with suppress(FileNotFoundError):
                if paths.find_writer(path) is not Writer.SOME:
                    entry = decision.entry(timestamp(), "retried", document.file)
                    transfer = decision.transfer(settings, path, reading.path, reading)
                    transfer = transfer._replace(keep_source=is_back and settings.action == "copy")
                    actions.append(
                        Refile(entry._replace(document=document.id), transfer, decision.fingerprint)
                    )
        if settings.duplicates == "file":
            return actions
        duplicates = Duplicates(store, paths, actions)
        return [action for action in actions if not duplicates.first_of(action)]
