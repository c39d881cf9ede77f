"""Which pieces of a file's scanned pages are read. The piece is the unit of work.

A page is first read the quick way: a dense one as its top and its rest, side by side. If that reads
badly, the whole page is read again with care. Of later pages the top will do, unless another
document may start there, or there are still too few words.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from nbwatch.reading.unreadable import UnreadableError, failures_named

if TYPE_CHECKING:
    from PIL.Image import Image

_ENOUGH_WORDS = 150


class Page(NamedTuple):
    """One page that needs OCR. `render` is told whether to be careful, and gives it in grey."""

    render: Callable[[bool], "Image"]
    is_first: bool  # of its document


class Piece(NamedTuple):
    page: int  # counted through the file and all that it holds
    kind: Literal["top", "rest", "careful"]


class Recognised(NamedTuple):
    text: str = ""
    reads_well: bool = True
    has_rest: bool = False


Known = Mapping[Piece, Recognised | UnreadableError]


class Scans:
    """The OCR of one file. What is not `known` is read at once if `now` allows, or else wanted.

    The pieces that are asked for depend on the file and on their results alone.
    """

    def __init__(
        self,
        languages: Sequence[str],
        known: Known | None = None,
        now: Callable[[Piece], bool] = lambda _: True,
        *,
        every_word: bool = True,
    ) -> None:
        self.known = dict(known or {})
        self.wanted: list[Piece] = []
        self.may_be_abridged = False  # whether `every_word` has made a difference
        self._languages, self._now, self._every_word = languages, now, every_word
        self._pages = self._words = 0

    def __call__(self, page: Page) -> str:
        number, self._pages = self._pages, self._pages + 1
        self._words = 0 if page.is_first else self._words
        top = self._result(Piece(number, "top"), page)
        rest: Recognised | None = Recognised()
        if top is None and (page.is_first or self._every_word):  # so that both are read at once
            self._result(Piece(number, "rest"), page)
        elif top and top.reads_well and top.has_rest and self._needs_rest(page, top):
            rest = self._result(Piece(number, "rest"), page)
        if top is None or rest is None:
            return ""
        if top.reads_well and rest.reads_well:
            text = f"{top.text}\n{rest.text}".strip()
        else:
            text = (self._result(Piece(number, "careful"), page) or Recognised()).text
        self._words += len(text.split())
        return text

    def _needs_rest(self, page: Page, top: Recognised) -> bool:
        from nbwatch.dates.issued import find_dates

        if page.is_first or find_dates(top.text).candidates:
            return True
        if self._words < _ENOUGH_WORDS:
            return not self.wanted  # the pages before may yet bring enough
        self.may_be_abridged = True
        return self._every_word

    def _result(self, piece: Piece, page: Page) -> Recognised | None:
        if piece not in self.known and self._now(piece):
            from nbwatch.reading.scans.recognition import recognise

            try:
                with failures_named():
                    self.known[piece] = recognise(page, piece, self._languages)
            except UnreadableError as error:
                self.known[piece] = error
        if (result := self.known.get(piece)) is None:
            self.wanted.append(piece)
        if isinstance(result, UnreadableError):
            raise result
        return result
