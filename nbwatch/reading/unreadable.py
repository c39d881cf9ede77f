"""Why a file gives no text. Unreadable is a result, never a guess."""

from typing import Literal

Reason = Literal["password", "no-text", "damaged", "unsupported", "too-large", "needs-ocr"]


class UnreadableError(Exception):
    """`detail` says what is wrong and what to do, and never quotes the document."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"
