"""Checks what a person has typed. A label, a folder or a name never leaves the sorted tree."""

import os

from nbwatch.errors import SettingsError
from nbwatch.fs.paths import MAX_NAME_BYTES
from nbwatch.placing.file_names import split_extension
from nbwatch.placing.layout import as_label, label_below
from nbwatch.placing.placement import Placement
from nbwatch.store.store import Store
from nbwatch.watching.litter import litter_filter
from nbwatch.workspace.review import check_label, twin_of


def typed_label(store: Store, text: str) -> str:
    """Returns it as its folders are spelled, if they exist in another letter case."""
    label = _as_path(store, text, "a label")
    check_label(store.settings, label)
    return twin_of(store, label) or label


def typed_place(store: Store, offered: Placement, folder: str, name: str) -> tuple[str, Placement]:
    """Returns the label that the folder stands for, and the place. The extension is kept."""
    folder, extension = _as_path(store, folder, "a folder"), split_extension(offered.name)[1]
    if not (label := label_below(store.settings, f"{folder}/file")):
        raise SettingsError(f'"{folder}" is only a date; add a folder for the subject')
    if twin := twin_of(store, label):
        spelled = dict(zip(label.split("/"), twin.split("/"), strict=True))
        label, folder = twin, "/".join(spelled.get(part, part) for part in folder.split("/"))
    if "/" in name:
        raise SettingsError("a name cannot hold a /; put folders in the field above it")
    name = _as_path(store, name, "a name")
    name = (
        name
        if name.lower().endswith(extension.lower())
        else _as_path(store, name + extension, "a name")
    )
    return label, Placement(offered.date, folder, name)


def _as_path(store: Store, text: str, what: str) -> str:
    parts = [part.strip() for part in as_label(text).strip().removesuffix("/").split("/")]
    is_litter = litter_filter(store.settings.ignore)
    for part in parts:
        if not part:
            raise SettingsError(f"{what} cannot be empty, or start with a /")
        if any(character < " " for character in part):
            raise SettingsError(f"{what} cannot hold a control character")
        if is_litter(part):
            raise SettingsError(f'{what} cannot be "{part}", which is hidden or taken for litter')
        if len(os.fsencode(part)) > MAX_NAME_BYTES:
            raise SettingsError(f"{what} cannot be longer than {MAX_NAME_BYTES} bytes")
    return "/".join(parts)
