"""What kind of file system a path is on. Reads the mount table alone, so it never stalls."""

import os
import re

_NETWORK = re.compile(
    r"nfs4?|cifs|smb3|smbfs|9p|afs|ceph|lustre|davfs|vboxsf|virtiofs"
    r"|fuse\.(sshfs|rclone|s3fs|gcsfuse|glusterfs|ceph-fuse|gvfsd-fuse|curlftpfs|smbnetfs)"
)


def is_within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def is_network(path: str) -> bool:
    return bool(_NETWORK.fullmatch(_types_under(path)[0]))


def is_local(path: str) -> bool:
    """Whether this kernel sees every change at and below `path`. Behind FUSE it may not."""
    return not any(
        _NETWORK.fullmatch(kind) or kind.partition(".")[0] == "fuse" for kind in _types_under(path)
    )


def _types_under(path: str) -> list[str]:
    """The type of the file system that holds `path`, then of those mounted below it."""
    mounts = _mount_table()
    holder = max((point for point in mounts if is_within(path, point)), key=len, default="")
    below = [kind for point, kind in mounts.items() if is_within(point, path)]
    return [mounts.get(holder, ""), *below]


def _mount_table() -> dict[str, str]:
    try:
        with open("/proc/self/mounts", "rb") as table:
            rows = [line.split() for line in table]
    except OSError:
        return {}
    return {
        os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda m: bytes([int(m[1], 8)]), point)): kind.decode()
        for _, point, kind, *_ in rows
    }
