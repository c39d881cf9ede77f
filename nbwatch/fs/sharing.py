"""Whether anybody but its owner can write to a file."""

import grp
import os
import pwd
import stat


def is_shared(descriptor: int) -> bool:
    """A group that holds only the owner, as many systems give each user, does not count."""
    status = os.fstat(descriptor)
    if status.st_mode & stat.S_IWOTH:
        return True
    if not status.st_mode & stat.S_IWGRP:
        return False
    if hasattr(os, "listxattr") and "system.posix_acl_access" in os.listxattr(descriptor):
        return True
    try:
        group, owner = grp.getgrgid(status.st_gid), pwd.getpwuid(status.st_uid)
    except KeyError:
        return True
    members = {*group.gr_mem, *(u.pw_name for u in pwd.getpwall() if u.pw_gid == group.gr_gid)}
    return group.gr_name != owner.pw_name or not members <= {owner.pw_name}
