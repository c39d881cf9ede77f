"""From a path to its label, and from a label to its folder.

A label is in Unicode's composed form, whichever form its folders are spelled in.
"""

from contextlib import suppress
from unicodedata import normalize

from nbwatch.fs.paths import Paths
from nbwatch.settings.schema import Settings


def as_label(name: str) -> str:
    return name if name.isascii() else normalize("NFC", name)


def label_below(settings: Settings, below_tree: str) -> str:
    """The label that a file's folders give it; empty for a file that lies beside the labels."""
    return as_label("/".join(below_tree.split("/", settings.label_depth)[:-1]))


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
    """A document's path below its label's folder, or below unsure/."""
    label = label_at(settings, path)
    return split(settings, path)[1].split("/", label.count("/") + bool(label))[-1]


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
