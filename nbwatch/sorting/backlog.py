"""The inbox at a glance, for commands that have no daemon to ask."""

from nbwatch.errors import describe
from nbwatch.service.linux import has_writer
from nbwatch.settings.schema import Settings
from nbwatch.store.ledger import Ledger
from nbwatch.watching.folders import inbox_folder
from nbwatch.watching.scan import Found
from nbwatch.watching.settling import BEING_WRITTEN, EMPTY, READY, SPECIAL


def backlog(settings: Settings, ledger: Ledger | None) -> dict[str, str]:
    """Each file that has not had its row, and what it waits for."""
    left = {left.file: left.signature for left in ledger.left_under("")} if ledger else {}
    return {
        found.path: _why(settings, found)
        for found in inbox_folder(settings).scan()
        if left.get(found.path) != str(found.signature)
    }


def _why(settings: Settings, found: Found) -> str:
    if found.error:
        return describe(found.error)
    if not found.signature or not found.signature.size:
        return EMPTY if found.signature else SPECIAL
    try:
        return BEING_WRITTEN if has_writer(f"{settings.inbox}/{found.path}") else READY
    except OSError as error:
        return describe(error)
