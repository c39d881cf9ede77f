"""`password_file`. A worker reads it on meeting a locked PDF, so no password is ever passed on."""

import os
from contextlib import suppress

from nbwatch.fs.paths import Paths, regular

_MAX_BYTES = 2**16
_NO_FILE = "none"


def version(password_file: str) -> str:
    """Changes whenever the passwords may have, and tells nothing about them."""
    with suppress(OSError), Paths() as paths:
        if password_file and (signature := paths.signature(password_file, follow=True)):
            return str(signature)
    return _NO_FILE


def passwords(password_file: str) -> list[str]:
    """Each line as it stands, and without the blanks around it."""
    from nbwatch.reading.formats.encoding import decode

    if not password_file:
        return []
    with Paths() as paths, open(paths.open(password_file, os.O_RDONLY, follow=True), "rb") as file:
        regular(file.fileno(), password_file)
        lines = decode(file.read(_MAX_BYTES)).splitlines()
    return list(dict.fromkeys(form for line in lines for form in (line, line.strip()) if form))
