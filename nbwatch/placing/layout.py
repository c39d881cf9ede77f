"""From a path to its label, and from a label to its folder.

A label is in Unicode's composed form, whichever form its folders are spelled in.
"""

from contextlib import suppress
from unicodedata import normalize

from nbwatch.dates.folders import date_folders
from nbwatch.fs.paths import Paths
from nbwatch.settings.schema import Settings


def as_label(name: str) -> str:
    return name if name.isascii() else normalize("NFC", name)


def label_below(settings: Settings, below_tree: str) -> str:
    """The label that a file's folders give it; empty for a file that lies beside the labels."""
    folders, depth = below_tree.split("/")[:-1], settings.label_depth
    if settings.has_date_folders:
        folders = [
            f for f, dates in zip(folders, date_folders((*folders,)), strict=True) if not dates
        ]
    return as_label("/".join(folders if depth == "auto" else folders[:depth]))


def label_folders(settings: Settings, below_tree: str, *, with_dates: bool = False) -> list[str]:
    """A file's folders as far as the last of its label and, if asked, the dates below that."""
    folders, label = below_tree.split("/")[:-1], label_below(settings, below_tree)
    starts = [folders[:end] for end in range(len(folders) + 1)]
    is_date = [False, *(date_folders((*folders,)) if settings.has_date_folders else ())]
    end = next(
        n for n, s in enumerate(starts) if label_below(settings, "/".join([*s, ""])) == label
    )
    while with_dates and any(is_date[end + 1 : end + 2]):
        end += 1
    return folders[:end]


def split(settings: Settings, path: str) -> tuple[str, str]:
    """Returns the workspace's folder that holds `path`, and the rest; else its parent and name."""
    for tree in (settings.sorted, settings.train, settings.unsure, settings.inbox):
        if path.startswith(f"{tree}/"):
            return tree, path[len(tree) + 1 :]
    parent, _, name = path.rpartition("/")
    return parent, name


def label_at(settings: Settings, path: str) -> str:
    """Empty outside the sorted tree and the training tree."""
    tree, rest = split(settings, path)
    return label_below(settings, rest) if tree in (settings.sorted, settings.train) else ""


def name_at(settings: Settings, path: str) -> str:
    """A document's path below the folders of its label and date, or below unsure/."""
    tree, rest = split(settings, path)
    is_labelled = tree in (settings.sorted, settings.train)
    folders = label_folders(settings, rest, with_dates=True) if is_labelled else []
    return rest.split("/", len(folders))[-1]


def is_in_train(settings: Settings, place: str) -> bool:
    return settings.path(place).startswith(f"{settings.train}/")


def spelled_as_found(paths: Paths, folder: str) -> str:
    """The same folder, with each name in the Unicode form that it already has on disk."""
    parent, _, name = folder.rpartition("/")
    with suppress(OSError):
        if not (folder.isascii() or paths.is_folder(folder)):
            parent = spelled_as_found(paths, parent)
            with paths.entries(parent) as entries:
                twins = sorted(e.name for e in entries if as_label(e.name) == as_label(name))
            name = name if name in twins or not twins else twins[0]
    return f"{parent}/{name}"
