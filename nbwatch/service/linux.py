"""Calls that only Linux has. Elsewhere each gives the cautious answer."""

import ctypes
import errno
import fcntl
import os
import signal
import sys

from nbwatch.service.mounts import is_local

_LINUX = sys.platform == "linux"
_libc = ctypes.CDLL(None, use_errno=True)
_AT_FDCWD = -100
_RENAME_NOREPLACE = 1
_PR_SET_PDEATHSIG = 1
_M_ARENA_MAX = -8


def rename_no_replace(source: str, target: str) -> bool:
    """Rename unless `target` exists. False if this system or file system cannot promise that."""
    if not hasattr(_libc, "renameat2"):
        return False
    old, new = os.fsencode(source), os.fsencode(target)
    if _libc.renameat2(_AT_FDCWD, old, _AT_FDCWD, new, _RENAME_NOREPLACE) == 0:
        return True
    code = ctypes.get_errno()
    if code in (errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP):
        return False
    raise OSError(code, os.strerror(code), target)


def has_writer(path: str) -> bool | None:
    """Whether some process has the file open for writing; None where that cannot be known."""
    if not _LINUX:
        return None
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        # A writer that opens during the lease signals us. SIGURG is ignored; SIGIO would kill.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        # Closing is not enough: a child that is being started may share the descriptor.
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return True if is_local(path) else None  # NFS and SMB refuse leases for other reasons too
    except OSError:
        return None
    finally:
        os.close(descriptor)
    return False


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
