"""Reading one file whole: its signature, digest and analysis all describe the same bytes."""

import os
import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from nbwatch.fs.identity import MAX_BYTES, ChangedError, Identity, Signature, load
from nbwatch.fs.paths import Paths, regular
from nbwatch.fs.private import PrivateFolder
from nbwatch.reading import passwords
from nbwatch.reading.analysis import QUICK_SECONDS, Analysis, Recipe, analyse, analyse_text
from nbwatch.reading.scans.cache import OcrCache
from nbwatch.reading.scans.pieces import Known, Piece, Scans
from nbwatch.reading.text import Text
from nbwatch.reading.unreadable import UnreadableError

if TYPE_CHECKING:
    from nbwatch.settings.schema import Settings

Files = Literal["arrivals", "examples", "named"]
Loaded = tuple[bytes | None, Signature, str]

_TOO_LARGE = Analysis(problem=str(UnreadableError("too-large", f"it is over {MAX_BYTES >> 20} MB")))


class Job(NamedTuple):
    """What all the files of one reader have in common.

    An arrival may be no link. An example may be one that `fs.links` allows, and must not change
    unseen later. A file that a person has named is opened as any program would open it.
    """

    recipe: Recipe
    files: Files
    state: tuple[str, Identity] | None = None
    prefix: str = ""  # of every path

    @classmethod
    def of(
        cls, settings: "Settings", state: PrivateFolder | None, files: Files, folder: str = ""
    ) -> "Job":
        """Paths start at `folder`, if one is given."""
        recipe = Recipe.of(settings)
        if files == "examples":
            recipe = recipe._replace(phrases=(), max_parts=0, every_word=False)
        return cls(
            recipe, files, (state.path, state.identity) if state else None, folder and f"{folder}/"
        )

    def keeping_text(self, *, every_word: bool = False) -> "Job":
        every_word |= self.recipe.every_word
        return self._replace(recipe=self.recipe._replace(keep_text=True, every_word=every_word))

    def open_paths(self) -> Paths:
        return Paths(self.state and self.state[1])

    def open_cache(self) -> OcrCache | None:
        return self.state and _cache_at(*self.state, self.recipe.ocr_languages)


class Reading(NamedTuple):
    path: str
    signature: Signature
    digest: str
    analysis: Analysis


class Failure(NamedTuple):
    """The file could not be read just now. That says nothing about its content."""

    path: str
    error: OSError


class Unfinished(NamedTuple):
    """A file whose reading must go on patiently: it needs these pieces, or else only more time."""

    path: str
    digest: str = ""
    wanted: Sequence[Piece] = ()


def read_quickly(files: list[str], job: Job) -> list[Reading | Failure | Unfinished]:
    results: list[Reading | Failure | Unfinished] = []
    with job.open_paths() as paths:
        for path in files:
            try:
                results.append(_read(load_file(paths, path, job), path, job, {}, QUICK_SECONDS))
            except OSError as error:
                results.append(Failure(path, error))
    return results


def read_patiently(file: Unfinished, job: Job, known: Known) -> Reading | Unfinished:
    """With what has been recognised so far. Raises `OSError` in place of a `Failure`."""
    return _read(_load_same(file, job), file.path, job, known)


def read_piece(file: Unfinished, job: Job, known: Known, piece: Piece) -> Known:
    recipe = job.recipe
    scans = Scans(recipe.ocr_languages, known, piece.__eq__, every_word=recipe.every_word)
    analyse(_load_same(file, job)[0] or b"", recipe, scans)
    return {piece: scans.known[piece]} if piece in scans.known else {}


def read_by(analyser: Callable[[bytes], Analysis], path: str, job: Job) -> Reading:
    """For an analysis that is made elsewhere, or that is known already."""
    data, signature, digest = _load_same(Unfinished(path), job)
    if not (analysis := _TOO_LARGE if data is None else _recalled(digest, job)):
        _remember(analysis := analyser(data or b""), digest, job)
    return Reading(path, signature, digest, _trimmed(analysis, job))


def read_blamed(path: str, job: Job, verdict: Analysis) -> Reading:
    return read_by(lambda _: verdict, path, job)


def _read(
    loaded: Loaded, path: str, job: Job, known: Known, seconds: int = 0
) -> Reading | Unfinished:
    (data, signature, digest), recipe = loaded, job.recipe
    scans = Scans(recipe.ocr_languages, known, _never, every_word=recipe.every_word)
    analysis = _TOO_LARGE if data is None else analyse(data, recipe, scans, seconds)
    if not scans.wanted:
        _remember(analysis, digest, job)
    elif cached := _recalled(digest, job):
        analysis = cached
    else:
        return Unfinished(path, digest, scans.wanted)
    return Reading(path, signature, digest, _trimmed(analysis, job))


def _never(_piece: Piece) -> bool:
    return False


def _load_same(file: Unfinished, job: Job) -> Loaded:
    with job.open_paths() as paths:
        loaded = load_file(paths, file.path, job)
    if file.digest not in ("", loaded[2]):
        raise ChangedError
    return loaded


def _remember(analysis: Analysis, digest: str, job: Job) -> None:
    if analysis.used_ocr and not analysis.lacked_ocr and (cache := job.open_cache()):
        every_word = job.recipe.every_word if analysis.may_be_abridged else None
        cache.put(digest, every_word, analysis.text, analysis.problem)


@lru_cache(1)
def _cache_at(state: str, identity: Identity, languages: tuple[str, ...]) -> OcrCache:
    return OcrCache(PrivateFolder.at(state, identity), languages)


def load_file(paths: Paths, path: str, job: Job) -> Loaded:
    """Returns its bytes, unless it is too large, with its signature and digest."""
    if job.files == "named":
        descriptor = os.open(job.prefix + path, os.O_RDONLY | os.O_NONBLOCK)
    else:
        descriptor = paths.open(job.prefix + path, os.O_RDONLY, follow=job.files == "examples")
    try:
        signature = regular(descriptor, job.prefix + path)
        if job.files == "examples":
            _outwait_clock(signature)
        data, digest = load(descriptor, signature.size)
        if Signature.of(os.fstat(descriptor)) != signature:
            raise ChangedError
    finally:
        os.close(descriptor)
    return data, signature, digest


def _recalled(digest: str, job: Job) -> Analysis | None:
    """The analysis of a file whose text has been recognised before."""
    cache = job.open_cache()
    if not (cached := cache and cache.get(digest, job.recipe.every_word)):
        return None
    text, problem = cached
    if text.passwords and text.passwords != passwords.version(job.recipe.password_file):
        return None
    return analyse_text(text, job.recipe) if text.whole else Analysis(problem=problem, text=text)


def _trimmed(analysis: Analysis, job: Job) -> Analysis:
    if job.recipe.keep_text:
        return analysis
    return analysis._replace(text=Text("", (), *analysis.text[2:]))


def _outwait_clock(signature: Signature) -> None:
    """Let the file system's clock tick, or a second write could leave the signature as it is."""
    tick_ns = 10**7 if signature.ctime_ns % 10**7 else 2 * 10**9
    age_ns = time.time_ns() - signature.ctime_ns
    if 0 <= age_ns < tick_ns:
        time.sleep((tick_ns - age_ns) / 1e9)
