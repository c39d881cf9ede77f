"""The reading of one file, and of all that it holds. Every failure becomes a reason.

Any change to the text that a file yields must raise `analysis.PIPELINE_VERSION`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from nbwatch.reading import passwords
from nbwatch.reading.formats.encoded import replace_files
from nbwatch.reading.formats.encoding import decode
from nbwatch.reading.formats.identify import PICTURED, identify
from nbwatch.reading.legibility import is_garbled
from nbwatch.reading.limits import (
    MAX_CHARACTERS,
    MAX_DEPTH,
    MAX_MEMBERS,
    MAX_OCR_PAGES,
    MAX_UNPACKED_BYTES,
)
from nbwatch.reading.scans.pieces import Page
from nbwatch.reading.terms import PART_BREAK
from nbwatch.reading.text import Text, is_slight
from nbwatch.reading.unreadable import NoContentError, UnreadableError, failures_named

Ocr = Callable[[Page], str]

_MAX_TEXT_BYTES = 16 * 2**20  # room for the characters that count, and a file in base64
_BLANKS = " \t\r\n\xa0"
_MAX_NAME_CHARACTERS = 60
_LOGO_PIXELS, _BANNER_PIXELS, _BANNER_SHAPE = 200_000, 400_000, 2


class _TooDeepError(UnreadableError):
    """Refuses the whole file, where other errors cost only the part that has them."""


class Extraction:
    """It runs the format modules, holds the limits that they share, and notes what is not read."""

    def __init__(self, ocr: Ocr, password_file: str = "") -> None:
        self.ocr_pages_left = MAX_OCR_PAGES
        self.password_version = self.sent = ""
        self._ocr, self._password_file = ocr, password_file
        self._depth = self._unpacked_bytes = 0
        self._names: list[str] = []  # of the part in hand, and of those around it
        self._members: list[str] = []
        self._unread: list[UnreadableError] = []
        self._unread_pictures: list[UnreadableError] = []  # which may be mere decoration

    def read(self, data: bytes) -> Text:
        """The first `MAX_CHARACTERS` of a document, never blank; or `UnreadableError`."""
        try:
            whole = self.text(data)
        except UnreadableError as error:
            causes = [*self._unread, *self._unread_pictures] if error.reason == "no-text" else []
            raise next(iter(causes), error) from None
        unread = self._unread or (
            self._unread_pictures and is_slight(whole) and self._unread_pictures
        )
        reason = str(unread[0]) if unread else ""
        return Text(whole, tuple(self._members), self.sent, reason, self.password_version)

    def text(self, data: bytes) -> str:
        with failures_named():
            name = identify(data)
            text = self.vetted(_start_of(data)) if name == "plain" else self._parse(name, data)
        text = text[:MAX_CHARACTERS]
        if not text or text.isspace():
            blank = NoContentError()
            raise UnreadableError(blank.reason, blank.detail) if name in PICTURED else blank
        return text if name == "plain" else self._noting_garble(text)

    def vetted(self, text: str) -> str:
        """Decoded text, with any file that lies within it in base64 read as a part."""
        return self._noting_garble(replace_files(text, self.embedded))

    def embedded(self, data: bytes) -> str:
        return self.attachment(
            data, "an embedded file", is_inline_picture=identify(data) == "image"
        )

    def _noting_garble(self, text: str) -> str:
        if is_garbled(text):
            self.skip(UnreadableError("garbled", "its text is in mixed or wrong encodings"))
        return text

    def attachment(self, data: bytes, name: str = "", *, is_inline_picture: bool = False) -> str:
        """Returns its text as a part by itself, or notes why there is none."""
        with self.part(name, is_inline_picture=is_inline_picture):
            if not data:
                raise UnreadableError("no-text", "the file is empty")
            return PART_BREAK + self.unwrapped(data) + PART_BREAK
        return ""

    def unwrapped(self, data: bytes) -> str:
        """The text of a file that was within this one."""
        self.unpack(len(data))
        with self.nested():
            return self.text(data)

    def members(self, loaders: Sequence[tuple[str, Callable[[], bytes]]]) -> Iterator[str]:
        """Documents of equal standing, each with its name. Each gets its share of the text."""
        if len(self._members) + len(loaders) > MAX_MEMBERS:
            raise UnreadableError("too-large", f"it holds over {MAX_MEMBERS:,} files")
        for name, load in loaders:
            text = ""
            with self.part(name):
                text = self.attachment(load())[: MAX_CHARACTERS // len(loaders)]
            if text:
                self._members.append(text)
                yield text

    @contextmanager
    def part(self, name: str, *, is_inline_picture: bool = False) -> Iterator[None]:
        """A failure within is noted as that part's, and the reading goes on after it."""
        self._names.append(name)
        try:
            with failures_named():
                yield
        except _TooDeepError:
            raise
        except NoContentError:
            pass
        except UnreadableError as error:
            may_be_decoration = is_inline_picture and error.reason in ("no-text", "unsupported")
            (self._unread_pictures if may_be_decoration else self._unread).append(
                self._in_this_part(error)
            )
        finally:
            self._names.pop()

    def skip(self, error: UnreadableError) -> None:
        self._unread.append(self._in_this_part(error))

    def is_logo(self, width: int, height: int) -> bool:
        """Whether a picture within another file is too small for a document, or a mere banner."""
        most = _BANNER_PIXELS if width > _BANNER_SHAPE * height else _LOGO_PIXELS
        return bool(self._depth) and width * height < most

    def recognise(self, page: Page) -> str:
        if not self.ocr_pages_left:
            raise UnreadableError("too-large", f"over {MAX_OCR_PAGES} pages before it needed OCR")
        self.ocr_pages_left -= 1
        return self._ocr(page)

    def passwords(self) -> list[str]:
        self.password_version = passwords.version(self._password_file)
        try:
            return passwords.passwords(self._password_file)
        except (OSError, UnreadableError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not text"
            detail = f"the PDF is encrypted, and password_file cannot be read: {cause}"
            raise UnreadableError("password", detail) from None

    def unpack(self, size_bytes: int) -> None:
        """Called before unpacking that much."""
        if self._unpacked_bytes + size_bytes > MAX_UNPACKED_BYTES:
            raise UnreadableError("too-large", f"unpacks to over {MAX_UNPACKED_BYTES >> 20} MB")
        self._unpacked_bytes += size_bytes

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self._depth >= MAX_DEPTH:
            raise _TooDeepError("too-large", f"its parts are nested over {MAX_DEPTH} deep")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def _in_this_part(self, error: UnreadableError) -> UnreadableError:
        where = " in ".join(filter(None, reversed(self._names)))
        return UnreadableError(error.reason, f"{where}: {error.detail}" if where else error.detail)

    def _parse(self, name: str, data: bytes) -> str:
        return joined(import_module(f"{__package__}.{name}").read(data, self))


def _start_of(data: bytes) -> str:
    """As much of a text as counts. It is cut at a line end, so as to split no character."""
    if len(data) > _MAX_TEXT_BYTES:
        end = data.rfind(b"\n", _MAX_TEXT_BYTES // 2, _MAX_TEXT_BYTES)
        is_wide = b"\0" in data[:_MAX_NAME_CHARACTERS]
        data = data[: _MAX_TEXT_BYTES if is_wide or end < 0 else end]
    return decode(data)


def named(kind: str, file_name: str) -> str:
    """How a reason speaks of a part: `attachment "bill.pdf"`, or `an unnamed attachment`."""
    shown = "".join(filter(str.isprintable, file_name[-_MAX_NAME_CHARACTERS:])).strip()
    return f'{kind} "{shown}"' if shown else f"an unnamed {kind}"


def joined(pieces: Iterable[str]) -> str:
    """It stops once there is enough."""
    kept, length = [], 0
    for piece in pieces:
        if piece := piece.strip(_BLANKS):
            kept.append(piece)
            length += len(piece) + 1
        if length > MAX_CHARACTERS:
            break
    # Escapes in RTF, PDF and mail can spell halves of surrogate pairs: join or drop them.
    return "\n".join(kept).strip().encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
