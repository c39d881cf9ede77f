"""Why a file gives no text. Unreadable is a result, never a guess."""

import errno
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

Reason = Literal[
    "password", "no-text", "damaged", "garbled", "unsupported", "too-large", "needs-ocr"
]

# No file makes a process die of these. They come from a person, or from a shortage of memory.
FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class UnreadableError(Exception):
    """`detail` says what is wrong and what to do, and never quotes the document."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"


class NoContentError(UnreadableError):
    """A logo, a signature or blank text: within another file, nothing is lost by skipping it."""

    def __init__(self, detail: str = "the file holds no text") -> None:
        super().__init__("no-text", detail)


class ToolError(OSError):
    """What should read the file has failed. That says nothing about the file, so it is retried."""

    def __init__(self, _code: object = 0, what: str = "") -> None:
        super().__init__(errno.EIO, what)


@contextmanager
def failures_named() -> Iterator[None]:
    """Whatever a parser raises becomes a reason."""
    try:
        yield
    except (UnreadableError, ToolError, KeyboardInterrupt, SystemExit):
        raise
    except ImportError as error:
        raise ToolError(what=f"a library that reads it does not load: {error}") from None
    except (MemoryError, RecursionError):
        raise UnreadableError("too-large", "too big or too deeply nested to read") from None
    except BaseException as error:  # a panic in a Rust parser is no Exception
        # Only the error's type is given, since its message may quote the document.
        detail = f"the file is cut short or corrupt ({type(error).__name__})"
        raise UnreadableError("damaged", detail) from None
