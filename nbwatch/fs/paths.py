"""Every use of a path in the workspace goes through `Paths`.

It walks a path one name at a time, each from the descriptor of the folder before, and acts through
the last descriptor. So what was checked is what is used. On the way it refuses other people's
links, the state folder, mounts that do not answer, and mount points that are bare.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple, Self

from nbwatch.fs import linux, mounts
from nbwatch.fs.identity import Identity, Signature, identity_of, load
from nbwatch.fs.links import HANDLE, MAX_LINKS, Link, RefusedLinkError, read_link
from nbwatch.fs.linux import Writer

if TYPE_CHECKING:
    from nbwatch.fs.known_mounts import KnownMounts

GONE = (FileNotFoundError, NotADirectoryError)
MAX_NAME_BYTES = 255

_MAX_HELD_FOLDERS = 64
_FOLDER = HANDLE | os.O_DIRECTORY


class OpenFolder(NamedTuple):
    descriptor: int
    real_path: str  # empty for /
    status: os.stat_result


class Paths:
    """Holds the folders that it has walked until it is closed. Use one for one piece of work.

    Paths are absolute. A link that is a path's last name is followed only if `follow` is given.
    """

    def __init__(self, state: Identity | None = None, known: "KnownMounts | None" = None) -> None:
        self._state = state
        self._known = known
        self._mount_points = mounts.mount_table()
        self._folders: dict[str, OpenFolder] = {}
        self._links_left = MAX_LINKS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._let_go()

    def folder(self, path: str) -> OpenFolder:
        """The result is good until the next call."""
        if folder := self._folders.get(path):
            return folder
        if len(self._folders) > _MAX_HELD_FOLDERS:
            self._let_go()
        self._links_left = MAX_LINKS
        return self._walk(path)

    def status(self, path: str, *, follow: bool = False) -> os.stat_result:
        parent, _, name = path.rpartition("/")
        folder = self.folder(parent)
        if f"{folder.real_path}/{name}" not in self._mount_points:
            try:
                status = os.stat(name, dir_fd=folder.descriptor, follow_symlinks=False)
            except OSError as error:
                raise self._explained(error, folder, name) from None
            if not (follow and stat.S_ISLNK(status.st_mode)):
                return status
        with self.opened(path, HANDLE, follow=follow) as descriptor:
            return os.fstat(descriptor)

    def signature(self, path: str, *, follow: bool = False) -> Signature | None:
        """None unless a regular file is there."""
        try:
            status = self.status(path, follow=follow)
        except GONE:
            return None
        return Signature.of(status) if stat.S_ISREG(status.st_mode) else None

    def exists(self, path: str) -> bool:
        try:
            self.status(path)
        except GONE:
            return False
        return True

    def may_exist(self, path: str) -> bool:
        """True also where that cannot be told just now, as on a mount that is away."""
        try:
            return self.exists(path)
        except OSError:
            return True

    def is_folder(self, path: str) -> bool:
        try:
            self.folder(path)
        except GONE:
            return False
        return True

    def nearest_folder(self, path: str) -> str:
        """`path` if it is a folder, or else the first one above it."""
        while not self.is_folder(path):
            path = os.path.dirname(path)
        return path

    def inode(self, folder: str) -> str:
        """Empty if it is not there. As text, since a share's can overflow SQLite's integers."""
        try:
            return str(self.folder(folder).status.st_ino)
        except OSError:
            return ""

    def open(self, path: str, flags: int, mode: int = 0o600, *, follow: bool = False) -> int:
        parent, _, name = path.rpartition("/")
        folder, self._links_left = self.folder(parent), MAX_LINKS
        return self._open(folder, name, flags | os.O_NONBLOCK, mode, follow)[0]

    @contextmanager
    def opened(
        self, path: str, flags: int = os.O_RDONLY, mode: int = 0o600, *, follow: bool = False
    ) -> Iterator[int]:
        descriptor = self.open(path, flags, mode, follow=follow)
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    @contextmanager
    def entries(self, folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
        self.remember_mount(folder)
        with self.opened(f"{folder}/.", os.O_RDONLY) as descriptor, os.scandir(descriptor) as found:
            yield found

    def files_below(self, top: str) -> Iterator[tuple[str, Signature]]:
        """Hidden ones too, and through no link. It passes over what is closed, or has just gone."""
        folders = [top]
        for folder in folders:
            passed_over = () if folder == top else (PermissionError, *GONE)
            with suppress(*passed_over), self.entries(folder) as entries:
                for entry in entries:
                    path = f"{folder}/{entry.name}"
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(path)
                    elif signature := self.signature(path):
                        yield path, signature

    def digest(self, path: str) -> str:
        with self.opened(path) as descriptor:
            return load(descriptor, regular(descriptor, path).size)[1]

    def holds(self, path: str, digest: str) -> bool:
        """Whether a regular file with that digest is at `path`."""
        return self.signature(path) is not None and self.digest(path) == digest

    def find_writer(self, path: str) -> Writer:
        """On a share, the writer may be on another machine."""
        descriptor = self.open(path, os.O_RDONLY)
        try:
            is_local = mounts.is_local(self.folder(path.rpartition("/")[0]).real_path)
            return linux.find_writer(descriptor) if is_local else Writer.UNKNOWN
        finally:
            os.close(descriptor)

    def rename(self, source: str, target: str) -> None:
        """Raises `FileExistsError` rather than replace anything."""
        (old_parent, _, old), (new_parent, _, new) = source.rpartition("/"), target.rpartition("/")
        self.folder(old_parent)
        there = self._walk(new_parent).descriptor  # which lets go of no other folder
        here = self._walk(old_parent).descriptor
        try:
            if not linux.rename_no_replace((here, old), (there, new)):
                _rename_over_placeholder(here, old, there, new)
        except OSError as error:
            raise OSError(error.errno, error.strerror, target) from None

    def unlink(self, path: str) -> None:
        parent, _, name = path.rpartition("/")
        os.unlink(name, dir_fd=self.folder(parent).descriptor)

    def sync_folder(self, path: str) -> None:
        try:
            with self.opened(f"{path}/.") as descriptor:
                os.fsync(descriptor)
        except (*GONE, PermissionError):
            return
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.EOPNOTSUPP):  # some shares cannot
                raise

    def remember_mount(self, folder: str) -> None:
        """From now on, the mount point that this folder is on may not be bare."""
        point = mounts.mount_of(self.folder(folder).real_path)
        if self._known and point != "/":
            self._known.add(point, identity_of(self._walk(point).status))

    def _walk(self, path: str) -> OpenFolder:
        if folder := self._folders.get(path):
            return folder
        parent, _, name = path.rpartition("/")
        if path in ("", "/"):
            descriptor, real = os.open("/", _FOLDER), ""
        else:
            descriptor, real = self._open(self._walk(parent), name or ".", _FOLDER, 0, follow=True)
        folder = OpenFolder(descriptor, real, os.fstat(descriptor))
        try:
            if identity_of(folder.status) == self._state:
                raise RefusedLinkError(0, "it leads into the state folder", path)
            if self._known:
                self._known.check(real, identity_of(folder.status))
        except OSError:
            os.close(descriptor)
            raise
        self._folders[path] = folder
        return folder

    def _open(
        self, folder: OpenFolder, name: str, flags: int, mode: int, follow: bool
    ) -> tuple[int, str]:
        """Returns the descriptor, and the real path of what it is open on."""
        path = f"{folder.real_path}/{name}"
        if name in (".", ".."):
            path = os.path.normpath(path).rstrip("/")
        if path in self._mount_points and not mounts.answers(path):
            raise TimeoutError(errno.ETIMEDOUT, "this mount does not answer", path)
        # A mere handle would open a link itself. Any other way of opening fails on one.
        link = read_link(name, folder.descriptor) if follow and flags & _FOLDER == HANDLE else None
        if not link:
            try:
                return os.open(name, flags | os.O_NOFOLLOW, mode, dir_fd=folder.descriptor), path
            except OSError as error:
                if not (follow and (link := read_link(name, folder.descriptor))):
                    raise self._explained(error, folder, name) from None
        return self._follow(folder, path, link, flags, mode)

    def _follow(
        self, folder: OpenFolder, path: str, link: Link, flags: int, mode: int
    ) -> tuple[int, str]:
        self._links_left -= 1
        if self._links_left < 0:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
        target = os.path.join(f"{folder.real_path}/", link.text).rstrip("/")
        parent, _, name = target.rpartition("/")
        there, name = self._walk(parent), name or "."
        if link.is_ours:
            return self._open(there, name, flags, mode, follow=True)
        # Merely opening a device can do harm, so look first. It may be swapped, so look again.
        for is_look in (True, False):
            wanted = HANDLE if is_look else flags & ~os.O_CREAT
            descriptor, real = self._open(there, name, wanted, 0, follow=True)
            is_allowed = link.may_lead_to(os.fstat(descriptor))
            if is_look or not is_allowed:
                os.close(descriptor)
            if not is_allowed:
                raise RefusedLinkError(path=path)
        return descriptor, real

    def _explained(self, error: OSError, folder: OpenFolder, name: str) -> OSError:
        """The error with its whole path. A mount point that is missing is a worse error."""
        path = f"{folder.real_path}/{name}".removesuffix("/.")
        if self._known and isinstance(error, FileNotFoundError):
            self._known.check(path, None)
        return OSError(error.errno, error.strerror, path)

    def _let_go(self) -> None:
        while self._folders:
            os.close(self._folders.popitem()[1].descriptor)


def regular(descriptor: int, path: str) -> Signature:
    """The signature of an open file, unless a FIFO or the like has taken its place."""
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        raise OSError(0, "not a regular file", path)
    return Signature.of(status)


def _rename_over_placeholder(here: int, old: str, there: int, new: str) -> None:
    """Claim the name with an empty file, which is then ours to replace."""
    os.close(os.open(new, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=there))
    try:
        os.rename(old, new, src_dir_fd=here, dst_dir_fd=there)
    except OSError:
        is_still_here = os.access(
            old, os.F_OK, dir_fd=here, effective_ids=True, follow_symlinks=False
        )
        if is_still_here or not os.stat(new, dir_fd=there, follow_symlinks=False).st_size:
            os.unlink(new, dir_fd=there)
        raise
