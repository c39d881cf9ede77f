"""What has been read in a file."""

from typing import NamedTuple

_SLIGHT_WORDS = 20  # a sender, a subject and "see attached"


class Text(NamedTuple):
    whole: str = ""
    members: tuple[str, ...] = ()  # the documents of a ZIP or a portfolio, each by itself
    sent: str = ""  # the ISO date in the header of the outermost mail
    unread: str = ""  # the reason, naming a part of its main content that is missing from `whole`
    passwords: str = ""  # the version of `password_file`, if it held a locked PDF


def is_slight(text: str, words: int = _SLIGHT_WORDS) -> bool:
    """Whether it has at most so many different words: a wrapper's, rather than a document's."""
    return len(set(text.split(maxsplit=100 * words))) <= words and len(text) < 1000 * words
