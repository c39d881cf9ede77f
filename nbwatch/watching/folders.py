"""How each folder of a workspace is walked."""

from collections.abc import Iterator

from nbwatch.settings.schema import Settings
from nbwatch.watching.litter import litter_filter
from nbwatch.watching.scan import Folder


def inbox_folder(settings: Settings) -> Folder:
    """Others may write here, so links are never followed."""
    return Folder(settings.inbox, litter_filter(settings.ignore))


def linked_folder(settings: Settings, root: str) -> Folder:
    """A label may be a link to another disk, but not a way into the workspace's other folders."""
    folders = {settings.train, settings.inbox, settings.sorted, settings.unsure, settings.state}
    return Folder(root, litter_filter(settings.ignore), True, tuple(folders - {root}))


def labels_of_examples(settings: Settings) -> Iterator[str]:
    """The label of each file now in the training tree; empty for a stray beside the labels."""
    found = linked_folder(settings, settings.train).scan()
    return (settings.label_of(file.path) for file in found if file.signature)
