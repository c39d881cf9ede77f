"""The text of scans, by content digest, so that no content goes through OCR twice."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from nbwatch.fs.private import PrivateFolder

_KEEP_DAYS = 90


class OcrCache:
    def __init__(self, state: PrivateFolder, languages: tuple[str, ...]) -> None:
        self._folder = state.subfolder("ocr")
        self._ending = f".{'+'.join(languages)}"

    def get(self, digest: str) -> str | None:
        try:
            text = self._folder.read(digest + self._ending)
            return None if text is None else text.decode()
        except (OSError, UnicodeError):
            return None

    def put(self, digest: str, text: str) -> None:
        with suppress(OSError):  # a full disk costs the cache, not the result
            self._folder.write(digest + self._ending, text.encode(errors="replace"))

    @contextmanager
    def reserved(self, digest: str) -> Iterator[None]:
        """Make a second worker with the same content wait for the first one's text."""
        with self._folder.lock(digest):
            try:
                yield
            finally:
                self._folder.remove(f"{digest}.lock")

    def prune(self, is_example: Callable[[str], bool]) -> None:
        """Forget old scans that did not become examples."""
        oldest = time.time() - _KEEP_DAYS * 86400
        with suppress(FileNotFoundError), os.scandir(self._folder.descriptor) as entries:
            for entry in entries:
                is_old = entry.stat(follow_symlinks=False).st_mtime < oldest
                if is_old and not is_example(entry.name.split(".")[0]):
                    self._folder.remove(entry.name)
