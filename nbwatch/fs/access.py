"""Owners, modes and ACLs for what nbwatch makes. What cannot be kept comes out stricter."""

import errno
import os
import stat
from collections.abc import Sequence
from contextlib import suppress

from nbwatch.fs.paths import Paths

_ACLS = ("system.posix_acl_access", "system.nfs4_acl")
_DEFAULT_ACL = "system.posix_acl_default"
_KEPT_ATTRIBUTES = ("user.", "security.selinux", "security.NTACL")
_OWNER_ONLY = 0o2700
_ALL_ENTER = stat.S_IXGRP | stat.S_IXOTH


def make_folder(paths: Paths, path: str, like: Sequence[str] = ()) -> None:
    """Like `makedirs`, but each new folder is durable, and has its parent's mode and owner.

    The last folders of `path` are also no more open than those of `like`, in turn.
    """
    if paths.is_folder(path):
        return
    parent, _, name = path.rpartition("/")
    make_folder(paths, parent, like[:-1])
    inherited = model = paths.folder(parent).status
    mode = inherited.st_mode & 0o2777
    if like:
        model = paths.folder(like[-1]).status
        mode &= model.st_mode | _OWNER_ONLY
    is_private = bool(like) and _is_private(paths, like[-1])
    first_mode = mode & (0o700 if is_private and model.st_gid != inherited.st_gid else 0o777)
    try:
        os.mkdir(name, first_mode, dir_fd=paths.folder(parent).descriptor)
    except FileExistsError:
        return
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    with paths.opened(path, os.O_RDONLY | os.O_DIRECTORY) as made:
        # Somebody may have put another folder in its place, which is not ours to hand out.
        if os.fstat(made).st_uid == os.geteuid() and not os.listdir(made):
            if is_private:
                with suppress(OSError, AttributeError):
                    os.removexattr(made, _DEFAULT_ACL)
                _set_access(made, model, mode, _attributes_of(paths, like[-1]))
            else:
                _set_mode(made, mode)
                _set_owner(made, -1, inherited.st_gid)
                _set_owner(made, inherited.st_uid, -1)
    paths.sync_folder(parent)


def copy_access(source: int, copy: int, behind: Sequence[os.stat_result] = ()) -> None:
    """Give a copy the original's attributes, but nothing that a folder it was `behind` denied."""
    original, attributes = os.fstat(source), _attributes(source)
    mode = original.st_mode & 0o777
    for guard in (guard for guard in behind if guard.st_mode & _ALL_ENTER != _ALL_ENTER):
        shares_group = guard.st_mode & stat.S_IXGRP and guard.st_gid == original.st_gid
        mode &= 0o770 if shares_group and attributes.keys().isdisjoint(_ACLS) else 0o700
        attributes = {name: value for name, value in attributes.items() if name not in _ACLS}
    _set_access(copy, original, mode, attributes)


def close_up(paths: Paths, file: str, behind: Sequence[str]) -> None:
    """Have a file's own mode deny what the folders did that it is about to leave."""
    if paths.status(file).st_mode & 0o077 and any(_is_private(paths, each) for each in behind):
        guards = [guard_of(paths, folder) for folder in behind]
        with paths.opened(file) as descriptor:
            copy_access(descriptor, descriptor, guards)


def guards_lost(paths: Paths, source: str, target: str) -> list[str]:
    """The real folders down to `source` that keep out somebody whom none down to `target` does."""
    target = paths.nearest_folder(target)
    ours, theirs = (_down_to(paths.folder(folder).real_path) for folder in (source, target))
    return [
        folder
        for folder in ours
        if folder not in theirs and not any(is_as_private(paths, each, folder) for each in theirs)
    ]


def _down_to(folder: str) -> list[str]:
    names = folder.split("/")
    return ["/".join(names[:end]) for end in range(1, len(names) + 1)]


def guard_of(paths: Paths, folder: str) -> os.stat_result:
    """A folder's status for `copy_access`. With an ACL, its group bits are no promise."""
    status = paths.folder(folder).status
    if _attributes_of(paths, folder).keys().isdisjoint(_ACLS):
        return status
    return os.stat_result((status.st_mode & ~0o077, *status[1:]))


def strictest(paths: Paths, folders: Sequence[str]) -> str:
    """Returns the folder that lets fewest in; of equals, the last."""
    return min(reversed(folders), key=lambda folder: guard_of(paths, folder).st_mode & _ALL_ENTER)


def is_as_private(paths: Paths, folder: str, other: str) -> bool:
    """Whether `folder` lets in nobody whom `other` keeps out."""
    if not _is_private(paths, other):
        return True
    ours, theirs = paths.folder(folder).status, paths.folder(other).status
    if ours.st_mode & ~theirs.st_mode & _ALL_ENTER:
        return False
    if not ours.st_mode & _ALL_ENTER:
        return ours.st_uid in (theirs.st_uid, os.geteuid(), 0)
    acls = [_attributes_of(paths, each).get(_ACLS[0]) for each in (folder, other)]
    return ours.st_gid == theirs.st_gid and _named(acls[0]) == _named(acls[1])


def _named(acl: bytes | None) -> set[bytes]:
    """The entries of a POSIX ACL for its group, and for named users and groups."""
    entries = [acl[at : at + 8] for at in range(4, len(acl), 8)] if acl else []
    return {entry for entry in entries if entry[0] in (2, 4, 8)}


def _is_private(paths: Paths, folder: str) -> bool:
    return guard_of(paths, folder).st_mode & _ALL_ENTER != _ALL_ENTER


def _attributes_of(paths: Paths, folder: str) -> dict[str, bytes]:
    with suppress(PermissionError), paths.opened(f"{folder}/.") as descriptor:
        return _attributes(descriptor)
    return {}


def _attributes(descriptor: int) -> dict[str, bytes]:
    attributes = {}
    with suppress(OSError, AttributeError):  # not every system has them
        for name in os.listxattr(descriptor):
            with suppress(OSError):
                attributes[name] = os.getxattr(descriptor, name)
    return attributes


def _set_access(made: int, model: os.stat_result, mode: int, attributes: dict[str, bytes]) -> None:
    """The owner comes last, since the file is then out of our hands."""
    for name, value in attributes.items():
        if name.startswith(_KEPT_ATTRIBUTES):
            with suppress(OSError):
                os.setxattr(made, name, value)
    has_group = _set_owner(made, -1, model.st_gid)
    acls = {name: attributes[name] for name in _ACLS if name in attributes}
    if not has_group:  # the group's rights would go to another, and its members become others
        least = 0 if acls else mode >> 3 & mode & 0o7
        mode, acls = mode & _OWNER_ONLY | least << 3 | least, {}
    if not _set_acls(made, acls):
        mode &= _OWNER_ONLY
    _set_mode(made, mode)
    _set_owner(made, model.st_uid, -1)


def _set_acls(made: int, acls: dict[str, bytes]) -> bool:
    """With none to set, the one that was inherited from the folder goes."""
    try:
        for name, value in acls.items():
            os.setxattr(made, name, value)
        if not acls and hasattr(os, "removexattr"):
            os.removexattr(made, _ACLS[0])
    except OSError as error:
        return not acls and error.errno in (errno.ENODATA, errno.EOPNOTSUPP)
    return True


def _set_mode(made: int, mode: int) -> None:
    """A sandbox may forbid the setgid bit, and a share may have no modes at all."""
    for attempt in (mode, mode & 0o777):
        with suppress(OSError):
            if stat.S_IMODE(os.fstat(made).st_mode) != attempt:
                os.chmod(made, attempt)
            return


def _set_owner(made: int, user: int, group: int) -> bool:
    with suppress(OSError):
        os.chown(made, user, group)
    return group in (-1, os.fstat(made).st_gid)
