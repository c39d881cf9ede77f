"""The reading of one file: it runs the format modules, and holds the limits they share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from nbwatch.reading.formats.identify import identify
from nbwatch.reading.formats.plain import decode
from nbwatch.reading.limits import MAX_CHARACTERS, MAX_DEPTH, MAX_OCR_PAGES, MAX_UNPACKED_BYTES
from nbwatch.reading.ocr import OcrDeferredError
from nbwatch.reading.terms import PART_BREAK
from nbwatch.reading.unreadable import ToolError, UnreadableError

Ocr = Callable[[bytes], str]

_BLANKS = " \t\r\n\xa0"


class _TooDeepError(UnreadableError):
    """Refuses the whole file, where other errors cost only the attachment that has them."""


class Extraction:
    def __init__(self, ocr: Ocr) -> None:
        self._ocr = ocr
        self._depth = 0
        self._unpacked_bytes = 0
        self.ocr_pages_left = MAX_OCR_PAGES
        self.inline = False  # whether the bytes in hand are displayed within a mail's body

    def text(self, data: bytes) -> str:
        try:
            name = identify(data)
            text = decode(data) if name == "plain" else self._parse(name, data)
        except (UnreadableError, ToolError, OcrDeferredError, KeyboardInterrupt, SystemExit):
            raise
        except ImportError as error:
            raise ToolError(what=f"a library that reads it does not load: {error}") from None
        except (MemoryError, RecursionError):
            raise UnreadableError("too-large", "too big or too deeply nested to read") from None
        except BaseException as error:  # a panic in a Rust parser is no Exception
            # Only the error's type is given, since its message may quote the document.
            detail = f"the file is cut short or corrupt ({type(error).__name__})"
            raise UnreadableError("damaged", detail) from None
        text = text[:MAX_CHARACTERS]
        if not text or text.isspace():
            raise UnreadableError("no-text", "the file holds no text")
        return text

    def attachment(self, data: bytes, *, inline: bool, last_of_cut_file: bool = False) -> str:
        """Empty if unreadable, so that the rest of the mail still counts."""
        self.inline = inline
        try:
            self.unpack(len(data))
            with self.nested():
                return PART_BREAK + self.text(data) + PART_BREAK
        except UnreadableError as error:
            if isinstance(error, _TooDeepError) or (last_of_cut_file and error.reason == "damaged"):
                raise
            return ""

    def recognise(self, image: bytes) -> str:
        self.ocr_pages_left -= 1
        return self._ocr(image)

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

    def _parse(self, name: str, data: bytes) -> str:
        pieces: list[str] = []
        length = 0
        for piece in import_module(f"{__package__}.{name}").read(data, self):
            if piece := piece.strip(_BLANKS):
                pieces.append(piece)
                length += len(piece) + 1
            if length > MAX_CHARACTERS:
                break
        # Escapes in RTF, PDF and mail can spell halves of surrogate pairs: join or drop them.
        text = "\n".join(pieces).strip()
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
