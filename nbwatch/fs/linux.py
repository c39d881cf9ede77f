"""Calls that only Linux has. Elsewhere each gives the cautious answer."""

import ctypes
import errno
import fcntl
import os
import signal
import sys
from contextlib import suppress
from enum import Enum, auto

_LINUX = sys.platform == "linux"
_libc = ctypes.CDLL(None, use_errno=True)
_RENAME_NOREPLACE = 1
_PR_SET_PDEATHSIG = 1
_M_ARENA_MAX = -8


class Writer(Enum):
    NONE = auto()
    SOME = auto()
    UNKNOWN = auto()


def rename_no_replace(source: tuple[int, str], target: tuple[int, str]) -> bool:
    """Rename unless `target` exists. False if this system or file system cannot promise that.

    Each is the descriptor of a folder, and a name in it.
    """
    if not hasattr(_libc, "renameat2"):
        return False
    old, new = os.fsencode(source[1]), os.fsencode(target[1])
    if _libc.renameat2(source[0], old, target[0], new, _RENAME_NOREPLACE) == 0:
        return True
    code = ctypes.get_errno()
    if code in (errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP):
        return False
    raise OSError(code, os.strerror(code))


def find_writer(descriptor: int) -> Writer:
    """Whether a process on this machine has the same file open for writing."""
    if not _LINUX:
        return Writer.UNKNOWN
    try:
        # A writer that opens during the lease signals us. SIGURG is ignored; SIGIO would kill.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        # Closing is not enough: a child that is being started may share the descriptor.
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return Writer.SOME
    except OSError:  # it is another user's file, or the file system has no leases
        return Writer.UNKNOWN
    return Writer.NONE


def die_with_parent() -> None:
    """Have this process killed when the thread that started it ends."""
    if _LINUX:
        _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def resident_bytes(pid: int) -> int:
    try:
        with open(f"/proc/{pid}/statm", "rb") as statm:
            return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0


def share_one_heap() -> None:
    """Keep glibc from giving each thread a heap of its own, which it then never hands back."""
    if hasattr(_libc, "mallopt"):
        _libc.mallopt(_M_ARENA_MAX, 1)


def release_memory() -> None:
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)


def owner_of_connection(client_port: int, server_port: int) -> int | None:
    """The user whose socket is the client's end of a connection on 127.0.0.1, if that is known."""
    ends = f":{client_port:04X} 0100007F:{server_port:04X} 01 "  # the last means established
    with suppress(OSError), open("/proc/net/tcp", encoding="ascii") as sockets:
        return next((int(line.split()[7]) for line in sockets if ends in line), None)
    return None
