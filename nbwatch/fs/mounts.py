"""Which mount a path is on, and whether that answers. Nothing here hangs on a stalled one."""

import os
import re
import select
import threading
from collections.abc import Mapping
from contextlib import suppress

ANSWER_SECONDS = 2

# Other machines write to these, so this kernel sees neither their events nor their locks.
_NETWORK = re.compile(
    r"nfs4?|cifs|smb3|smbfs|9p|afs|ceph|lustre|davfs|gfs2|ocfs2|gpfs|beegfs|pvfs2"
    r"|vboxsf|virtiofs|drvfs|prl_fs|vmhgfs"
    r"|fuse\.(sshfs|rclone|s3fs|gcsfuse|glusterfs|ceph-fuse|gvfsd-fuse|curlftpfs|smbnetfs"
    r"|prl_fsd|vmhgfs-fuse)"
)
_TABLE = "/proc/self/mounts"


def is_within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def mount_of(path: str) -> str:
    """Returns the innermost mount point at or above a path that has no links in it."""
    table = mount_table()
    while path and path not in table:
        path = path.rpartition("/")[0]
    return path or "/"


def is_network(path: str) -> bool:
    return bool(_NETWORK.fullmatch(mount_table().get(mount_of(path), "")))


def is_local(path: str) -> bool:
    """Whether this kernel sees every change at `path`. Behind FUSE it may not."""
    kind = mount_table().get(mount_of(path), "")
    return not (_NETWORK.fullmatch(kind) or kind.partition(".")[0] == "fuse")


def answers(path: str) -> bool:
    """Whether a path's mount replies soon. One that still owes a reply gets no more time."""
    if is_local(point := mount_of(path)):
        return True
    with _lock:
        if not (probe := _probes.get(point)) or not probe.is_alive():
            probe = _probes[point] = _Probe(point)
    if not probe.is_overdue:
        probe.join(ANSWER_SECONDS)
        probe.is_overdue = probe.is_alive()
    return not probe.is_alive()


class _Probe(threading.Thread):
    def __init__(self, point: str) -> None:
        super().__init__(daemon=True)
        self.is_overdue = False
        self._point = point
        self.start()

    def run(self) -> None:
        with suppress(OSError):  # an error is an answer too
            os.statvfs(self._point)  # unlike `stat`, this is not served from a cache


class _Table:
    """The kernel says when the table has changed, so it is read again only then."""

    def __init__(self) -> None:
        self._kinds: dict[str, str] = {}
        self._changes: select.poll | None = None

    def __call__(self) -> Mapping[str, str]:
        """Returns the type of file system at each mount point."""
        with _lock, suppress(OSError):
            if self._changes is None:
                self._changes = select.poll()
                self._changes.register(os.open(_TABLE, os.O_RDONLY), select.POLLPRI)
            elif not self._changes.poll(0):
                return self._kinds
            with open(_TABLE, "rb") as table:
                rows = map(bytes.split, table)
                self._kinds = {_unescape(point): kind.decode() for _, point, kind, *_ in rows}
        return self._kinds


def _unescape(point: bytes) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda match: bytes([int(match[1], 8)]), point))


_lock = threading.Lock()
_probes: dict[str, _Probe] = {}
mount_table = _Table()
