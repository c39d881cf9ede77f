"""Names that sync tools, editors, downloads and NAS boxes leave about: never documents."""

import fnmatch
import re
from collections.abc import Callable, Iterable

Filter = Callable[[str], object]

LITTER = (
    # hidden files, which include Syncthing's, rsync's, macOS's and nbwatch's own
    ".*",
    # NAS boxes and operating systems
    *("@eaDir", "@Recycle", "@Recently-Snapshot", "#recycle", "#snapshot", "$RECYCLE.BIN"),
    *("System Volume Information", "lost+found", "__MACOSX", "Thumbs.db", "desktop.ini", "Icon\r"),
    # editors
    *("*~", "~$*", "#*#", "*.swp", "*.swx", "*.tmp", "*.temp"),
    # downloads and transfers
    *("*.part", "*.partial", "*.filepart", "*.crdownload", "*.download", "*.opdownload"),
    *("*.!qb", "*.!sync", "*.aria2", "*:Zone.Identifier"),
)


def litter_filter(more: Iterable[str] = ()) -> Filter:
    """Tells whether one name, in any letter case, is litter."""
    globs = [glob.lower().rstrip("/") for glob in (*LITTER, *more)]
    # Most globs are plain endings, which one `endswith` tests far faster than a regex does.
    ending = [glob for glob in globs if re.fullmatch(r"\*[^*?\[]+", glob)]
    endings = tuple(glob[1:] for glob in ending)
    others = re.compile("|".join(fnmatch.translate(glob) for glob in globs if glob not in ending))
    return lambda name: (lower := name.lower()).endswith(endings) or others.match(lower)
