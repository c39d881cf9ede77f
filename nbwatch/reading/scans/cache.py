"""The text of scans, by content digest, so that no content goes through OCR twice."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress

from nbwatch.fs.private import PrivateFolder
from nbwatch.reading.analysis import PIPELINE_VERSION
from nbwatch.reading.text import Text

_KEEP_DAYS = 90


class OcrCache:
    def __init__(self, state: PrivateFolder, languages: tuple[str, ...]) -> None:
        self._folder = state.subfolder("ocr")
        self._ending = f".{PIPELINE_VERSION}.{'+'.join(languages)}"

    def get(self, digest: str, every_word: bool) -> tuple[Text, str] | None:
        """The text, and the problem if there is none."""
        with suppress(OSError, ValueError, TypeError):
            for name in (self._name(digest, None), self._name(digest, every_word)):
                if self._folder.identity_of(name):
                    (whole, members, *rest), problem = json.loads(self._folder.read(name) or "")
                    return Text(whole, tuple(members), *rest), problem
        return None

    def put(self, digest: str, every_word: bool | None, text: Text, problem: str) -> None:
        """`every_word` is None if the text is the same either way."""
        with suppress(OSError):  # a full disk costs the cache, not the result
            self._folder.write(self._name(digest, every_word), json.dumps([text, problem]).encode())

    def prune(self, is_example: Callable[[str], bool]) -> None:
        """Forget old scans that did not become examples, and what another version has read."""
        oldest = time.time() - _KEEP_DAYS * 86400
        with suppress(FileNotFoundError), os.scandir(self._folder.descriptor) as entries:
            for entry in entries:
                digest, _, ending = entry.name.partition(".")
                is_old = entry.stat(follow_symlinks=False).st_mtime < oldest
                is_current = ending.startswith(f"{PIPELINE_VERSION}.")
                if not is_current or (is_old and not is_example(digest)):
                    self._folder.remove(entry.name)

    def _name(self, digest: str, every_word: bool | None) -> str:
        return digest + self._ending + {None: "", True: ".whole", False: ".abridged"}[every_word]
