"""A workspace's state folder, opened: the ledger, the stored model, and safe paths around them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Self

from nbwatch.errors import SettingsError, describe
from nbwatch.fs import mounts
from nbwatch.fs.known_mounts import KnownMounts
from nbwatch.fs.links import RefusedLinkError
from nbwatch.fs.paths import Paths
from nbwatch.fs.private import PrivateFolder
from nbwatch.settings.load import require_folder
from nbwatch.settings.schema import Settings
from nbwatch.store import examples, ledger
from nbwatch.store.database import Database
from nbwatch.store.records import Document


class Store:
    """Any thread may use it. Each database is opened, and made, when it is first used."""

    def __init__(self, settings: Settings) -> None:
        """Makes the folder, private to its owner, unless this is plainly not a workspace."""
        self.settings = settings
        self.folder = _open_folder(settings)
        self.mounts = KnownMounts(self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for database in self._opened():
            database.close()

    @cached_property
    def ledger(self) -> ledger.Ledger:
        return ledger.Ledger(self.folder)

    @cached_property
    def examples(self) -> examples.ExampleStore:
        return examples.ExampleStore(self.folder)

    def paths(self) -> Paths:
        return Paths(self.folder.identity, self.mounts)

    def in_unsure(self) -> list[Document]:
        return list(self.ledger.documents_under(self.settings.place(self.settings.unsure)))

    def check_in_place(self) -> None:
        for database in self._opened():
            database.check_in_place()

    def set_aside(self, path: str) -> str:
        """Move a damaged database away, and say where to. Its next use makes a new one."""
        name = os.path.basename(path)
        if database := vars(self).pop("ledger" if name == ledger.FILE else "examples", None):
            database.close()
        for suffix in ("-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                self.folder.rename(name + suffix, f"{name}.damaged{suffix}")
        return f"{path}.damaged"

    def _opened(self) -> list[Database]:
        return [value for value in list(vars(self).values()) if isinstance(value, Database)]


def require_workspace(settings: Settings) -> None:
    """Once there is a model, a missing training tree is only a pause."""
    if mounts.is_network(settings.state):
        raise SettingsError(
            f"the state folder {settings.state} is on a network mount, where SQLite is not safe; "
            "set state to a folder on a local disk"
        )
    if not mounts.answers(settings.state):
        raise SettingsError(f"the state folder {settings.state} is on a mount that does not answer")
    if not os.path.exists(f"{settings.state}/{examples.FILE}"):
        require_folder("train", settings.train)


def _open_folder(settings: Settings) -> PrivateFolder:
    require_workspace(settings)
    try:
        with Paths() as paths:
            _make(paths, settings.state)
            above = [paths.folder(path).status for path in _folders_above(settings)]
        folder = PrivateFolder.at(settings.state)
    except RefusedLinkError as error:
        raise SettingsError(f"cannot use the state folder: {describe(error)}") from None
    # Whoever owns the state reads every document's words, so it must not be a stranger's.
    owner = folder.status.st_uid
    if any(f.st_mode & 0o022 and owner not in (0, os.geteuid(), f.st_uid) for f in above):
        raise SettingsError(
            f"the state folder {settings.state} belongs to another user, in a folder that others "
            "can write to; run nbwatch as that user, or set state to another folder"
        )
    if folder.status.st_mode & 0o077:
        os.chmod(folder.descriptor, 0o700)
    return folder


def _folders_above(settings: Settings) -> Iterator[str]:
    """The state's parent and, if that lies in ROOT, all up to there."""
    yield (folder := os.path.dirname(settings.state))
    while folder != "/" and mounts.is_within(folder := os.path.dirname(folder), settings.root):
        yield folder


def _make(paths: Paths, path: str) -> None:
    parent, _, name = path.rpartition("/")
    if not paths.is_folder(path):
        _make(paths, parent)
        with suppress(FileExistsError):
            os.mkdir(name, 0o700, dir_fd=paths.folder(parent).descriptor)
