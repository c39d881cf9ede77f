"""Notices that a document is a copy of one that is already there. None is ever deleted."""

from collections.abc import Iterator, Sequence

from nbwatch.filing.actions import Action, FileArrival
from nbwatch.filing.transfer import mirrored
from nbwatch.fs.paths import Paths
from nbwatch.store.store import Store


class Duplicates:
    """For one batch of actions. Each is `marked`, then aimed, then `noted`."""

    def __init__(self, store: Store, paths: Paths, actions: Sequence[Action]) -> None:
        self._store, self._settings, self._paths = store, store.settings, paths
        transfers = [action.transfer for action in actions if action.entry.has_row]
        self._filed = store.ledger.held_among([(t.signature.size, t.digest) for t in transfers])
        self._examples = (
            store.examples.labels_of([t.digest for t in transfers]) if transfers else {}
        )
        self._earlier: dict[str, str] = {}

    def marked(self, action: Action) -> Action:
        """With where its first copy is, and bound for unsure/ if the settings say so."""
        if not (action.entry.has_row and (first := self.first_of(action))):
            return action
        entry, transfer = action.entry, action.transfer
        reason = "; ".join(filter(None, [entry.reason, f"a duplicate of {first}"]))
        entry = entry._replace(reason=reason, copy_of=first)
        is_set_aside = self._settings.duplicates == "unsure" and entry.status == "sure"
        if not (is_set_aside and isinstance(action, FileArrival)) or action.is_lesson:
            return action._replace(entry=entry)
        transfer = transfer._replace(
            target=transfer.target and f"{self._settings.unsure}/{entry.file}",
            like=mirrored(transfer.source, entry.file),
        )
        return FileArrival(
            entry._replace(status="unsure", reason=f"a duplicate of {first}"), transfer
        )

    def note(self, action: Action) -> None:
        if isinstance(action, FileArrival) and action.entry.destination:
            self._earlier.setdefault(action.transfer.digest, action.entry.destination)

    def first_of(self, action: Action) -> str:
        """The place of an earlier file with the same bytes, if one is still there."""
        digest = action.transfer.digest
        for place in (
            self._holders(action) if digest in self._filed or digest in self._examples else ()
        ):
            if self._paths.may_exist(self._settings.path(place)):
                return place
        return self._earlier.get(digest, "")

    def _holders(self, action: Action) -> Iterator[str]:
        """Of two copies in unsure/, the one that came first is the original."""
        settings, own = self._settings, action.entry.document
        size, digest = action.transfer.signature.size, action.transfer.digest
        held = self._store.ledger.documents_holding(size, digest) if digest in self._filed else []
        for document in sorted(held, key=lambda d: (not d.label, d.id)):
            is_first = own is None or document.id < own or (document.label and document.id != own)
            if is_first and not document.state.is_away:
                yield document.place
        for path in (
            sorted(self._store.examples.paths_of(digest)) if digest in self._examples else ()
        ):
            yield settings.place(f"{settings.train}/{path}")
