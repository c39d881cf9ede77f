"""The text of scans, by content digest, so that no content goes through OCR twice."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from nbwatch.service.locks import locked

_KEEP_DAYS = 90


class OcrCache(NamedTuple):
    folder: str
    languages: tuple[str, ...]

    def get(self, digest: str) -> str | None:
        if not os.access(path := self._path(digest), os.F_OK):  # far cheaper than an exception
            return None
        try:
            with open(path, encoding="utf-8") as file:
                return file.read()
        except (OSError, UnicodeError):
            return None

    def put(self, digest: str, text: str) -> None:
        path = self._path(digest)
        with suppress(OSError):  # a full disk costs the cache, not the result
            with open(path + ".new", "w", encoding="utf-8", errors="replace") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            os.replace(path + ".new", path)

    @contextmanager
    def turn(self, digest: str) -> Iterator[None]:
        """Make a second worker with the same content wait for the first one's text."""
        os.makedirs(self.folder, 0o700, exist_ok=True)
        lock = self._path(digest) + ".lock"
        with locked(lock):
            try:
                yield
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(lock)

    def prune(self, is_example: Callable[[str], bool]) -> None:
        """Forget old scans that did not become examples."""
        oldest = time.time() - _KEEP_DAYS * 86400
        with suppress(FileNotFoundError), os.scandir(self.folder) as entries:
            for entry in entries:
                if entry.stat().st_mtime < oldest and not is_example(entry.name.split(".")[0]):
                    os.unlink(entry.path)

    def _path(self, digest: str) -> str:
        return f"{self.folder}/{digest}.{'+'.join(self.languages)}"
