"""The text of scans, by content digest, so that no content goes through OCR twice."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from nbwatch.fs.private import PrivateFolder
from nbwatch.reading.analysis import PIPELINE_VERSION
from nbwatch.reading.text import Text

_KEEP_DAYS = 90


class OcrCache:
    def __init__(self, state: PrivateFolder, languages: tuple[str, ...]) -> None:
        self._folder = state.subfolder("ocr")
        self._ending = f".{PIPELINE_VERSION}.{'+'.join(languages)}"

    def get(self, digest: str) -> tuple[Text, str] | None:
        """The text, and the problem if there is none."""
        with suppress(OSError, ValueError, TypeError):
            (whole, members, *rest), problem = json.loads(
                self._folder.read(digest + self._ending) or ""
            )
            return Text(whole, tuple(members), *rest), problem
        return None

    def put(self, digest: str, text: Text, problem: str) -> None:
        with suppress(OSError):  # a full disk costs the cache, not the result
            self._folder.write(digest + self._ending, json.dumps([text, problem]).encode())

    @contextmanager
    def reserved(self, digest: str) -> Iterator[None]:
        """Make a second worker with the same content wait for the first one's text."""
        with self._folder.lock(digest):
            try:
                yield
            finally:
                self._folder.remove(f"{digest}.lock")

    def prune(self, is_example: Callable[[str], bool]) -> None:
        """Forget old scans that did not become examples, and what another version has read."""
        oldest = time.time() - _KEEP_DAYS * 86400
        with suppress(FileNotFoundError), os.scandir(self._folder.descriptor) as entries:
            for entry in entries:
                digest, _, ending = entry.name.partition(".")
                is_old = entry.stat(follow_symlinks=False).st_mtime < oldest
                is_current = ending.startswith((f"{PIPELINE_VERSION}.", "lock"))
                if not is_current or (is_old and not is_example(digest)):
                    self._folder.remove(entry.name)
