"""Follows a whole tree that has been moved or copied, and that the settings now name instead."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property

from nbwatch.fs.identity import Signature
from nbwatch.fs.mounts import is_within
from nbwatch.fs.paths import Paths
from nbwatch.store.records import GuessCopy
from nbwatch.store.store import Store

_FACT = "places of the trees"
_MANY_SCOPES = 100
_TREES = ("train", "sorted", "unsure")


class Relocation:
    """A record moves only once its file is seen in the new tree, so a wrong config does no harm."""

    def __init__(self, store: Store) -> None:
        self._settings, self._ledger = store.settings, store.ledger

    def follow(self, paths: Paths, root: str, scopes: Collection[str]) -> None:
        """Move the records of what was in these scopes where the tree at `root` used to be."""
        for former in self._former_places[root]:
            for scope in ("",) if len(scopes) > _MANY_SCOPES else scopes:
                self._follow(paths, former, root, f"{former}/{scope}".rstrip("/"))

    def was_in_train(self, place: str) -> bool:
        """Whether it is in the training tree, or where that used to be."""
        train = self._settings.train
        roots = (self._settings.place(train), *self._former_places[train])
        return any(is_within(place, root) for root in roots)

    def _follow(self, paths: Paths, former: str, root: str, scope: str) -> None:
        def seen(place: str, size: int) -> tuple[str, Signature] | None:
            with suppress(OSError):
                signature = paths.signature(path := root + place.removeprefix(former))
                if signature and signature.size == size:
                    return self._settings.place(path), signature
            return None

        ledger = self._ledger
        for document in ledger.documents_ever_under(scope):
            found = seen(document.place, document.signature.size)
            if found and not any(ledger.documents_under(found[0])):
                ledger.update(document, document._replace(place=found[0]))
        for copy in ledger.guess_copies_under(scope):
            if found := seen(copy.place, Signature.parse(copy.signature).size):
                ledger.note_guess_copy(GuessCopy(found[0], str(found[1])))
                ledger.forget_guess_copy(copy)
        for number, own in ledger.lesson_copies_under(scope).items():
            if own.signature and (found := seen(own.place, own.signature.size)):
                ledger.move_lesson_copy(number, *found)

    @cached_property
    def _former_places(self) -> Mapping[str, set[str]]:
        """By each tree's present path. It also puts the present places on record."""
        settings = self._settings
        roots = {name: getattr(settings, name) for name in _TREES}
        known = json.loads(self._ledger.fact(_FACT) or "[]")
        present = [[name, settings.place(root)] for name, root in roots.items()]
        if new := [each for each in present if each not in known]:
            self._ledger.set_fact(_FACT, json.dumps(known + new))
        former: dict[str, set[str]] = {root: set() for root in roots.values()}
        for name, place in known:
            # What is in the training tree under the name of a filed document may be its lesson.
            is_merged = name == "sorted" and settings.files_among_examples
            if not (is_merged or settings.path(place) in former):
                former[roots[name]].add(place)
        return former
