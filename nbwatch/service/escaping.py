"""Values as text for a row or a terminal. Names stay on one line, inert, and can be restored."""

import re

_NAMED = {"\t": "\\t", "\n": "\\n", "\r": "\\r", "\\": "\\\\"}
_UNNAMED = {escaped.encode(): plain.encode() for plain, escaped in _NAMED.items()}
_CONTROLS = r"\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\udc80-\udcff"
_UNPRINTABLE = re.compile(f"[{_CONTROLS}]")
_UNSAFE_IN_A_CELL = re.compile(rf'[{_CONTROLS}\\]|^[=+\-@"]')
_ESCAPE = re.compile(rb"\\(?:x[0-9a-f]{2}|[tnr\\])")


def printable(text: str) -> str:
    """For a log or a terminal."""
    return text if text.isprintable() and text.isascii() else _UNPRINTABLE.sub(_escape, text)


def escape_cell(text: str) -> str:
    return _UNSAFE_IN_A_CELL.sub(_escape, text)


def format_confidence(confidence: float | None) -> str:
    """Rounded down, so that an unsure file never shows the threshold itself."""
    return f"{int((confidence or 0) * 10_000 + 1e-9) / 10_000:.4f}"


def unescape_cell(cell: bytes) -> str:
    plain = _ESCAPE.sub(lambda m: _UNNAMED.get(m[0]) or bytes([int(m[0][2:], 16)]), cell)
    return plain.decode("utf-8", "surrogateescape")


def _escape(match: re.Match[str]) -> str:
    raw = match[0].encode("utf-8", "surrogateescape")
    return _NAMED.get(match[0]) or "".join(f"\\x{byte:02x}" for byte in raw)
