"""Where a document is to go."""

from typing import NamedTuple


class Placement(NamedTuple):
    """The folder starts at `sorted`. A document that is not to be filed has only its date."""

    date: str = ""
    folder: str = ""
    name: str = ""
    note: str = ""
