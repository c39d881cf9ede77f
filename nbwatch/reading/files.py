"""Reading one file whole: its signature, digest and analysis all describe the same bytes."""

import os
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from nbwatch.fs.identity import MAX_BYTES, ChangedError, Identity, Signature, load
from nbwatch.fs.paths import Paths, regular
from nbwatch.fs.private import PrivateFolder
from nbwatch.reading import passwords
from nbwatch.reading.analysis import Analysis, Recipe, analyse, analyse_text
from nbwatch.reading.ocr import OcrDeferredError
from nbwatch.reading.ocr_cache import OcrCache
from nbwatch.reading.unreadable import UnreadableError

if TYPE_CHECKING:
    from nbwatch.settings.schema import Settings

Files = Literal["arrivals", "examples", "named"]
Analyser = Callable[[bytes, Recipe, bool], Analysis]

_TOO_LARGE = UnreadableError("too-large", f"it is over {MAX_BYTES // 2**20} MB")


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
            recipe = recipe._replace(phrases=(), max_parts=0)
        return cls(
            recipe, files, (state.path, state.identity) if state else None, folder and f"{folder}/"
        )

    def keeping_text(self) -> "Job":
        return self._replace(recipe=self.recipe._replace(keep_text=True))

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


def read_quickly(files: list[str], job: Job) -> list[Reading | Failure | str]:
    """A file that needs OCR comes back as its bare path."""
    results: list[Reading | Failure | str] = []
    cache = job.open_cache()
    with job.open_paths() as paths:
        for path in files:
            try:
                data, signature, digest = load_file(paths, path, job)
                analysis = _without_work(data, digest, cache, job)
                analysis = analysis or analyse(data or b"", job.recipe, False)
                results.append(Reading(path, signature, digest, _trimmed(analysis, job)))
            except OcrDeferredError:
                results.append(path)
            except OSError as error:
                results.append(Failure(path, error))
    return results


def read_patiently(
    path: str, job: Job, known: Analysis | None = None, analyser: Analyser = analyse
) -> Reading:
    """Raises `OSError` where `read_quickly` gives a `Failure`. `known` spares the analysis."""
    with job.open_paths() as paths:
        data, signature, digest = load_file(paths, path, job)
    cache = job.open_cache()
    with cache.reserved(digest) if cache else nullcontext():
        analysis = known or _without_work(data, digest, cache, job)
        analysis = analysis or analyser(data or b"", job.recipe, True)
        if cache and analysis.used_ocr and not analysis.lacked_ocr:
            cache.put(digest, analysis.text, analysis.problem)
    return Reading(path, signature, digest, _trimmed(analysis, job))


@lru_cache(1)
def _cache_at(state: str, identity: Identity, languages: tuple[str, ...]) -> OcrCache:
    return OcrCache(PrivateFolder.at(state, identity), languages)


def load_file(paths: Paths, path: str, job: Job) -> tuple[bytes | None, Signature, str]:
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


def _without_work(
    data: bytes | None, digest: str, cache: OcrCache | None, job: Job
) -> Analysis | None:
    """The analysis of a file that is too large, or whose text has been recognised before."""
    if data is None:
        return Analysis(problem=str(_TOO_LARGE))
    if not (cached := cache and cache.get(digest)):
        return None
    text, problem = cached
    if text.passwords and text.passwords != passwords.version(job.recipe.password_file):
        return None
    return analyse_text(text, job.recipe) if text.whole else Analysis(problem=problem, text=text)


def _trimmed(analysis: Analysis, job: Job) -> Analysis:
    if job.recipe.keep_text:
        return analysis
    return analysis._replace(text=analysis.text._replace(whole="", members=()))


def _outwait_clock(signature: Signature) -> None:
    """Let the file system's clock tick, or a second write could leave the signature as it is."""
    tick_ns = 10**7 if signature.ctime_ns % 10**7 else 2 * 10**9
    age_ns = time.time_ns() - signature.ctime_ns
    if 0 <= age_ns < tick_ns:
        time.sleep((tick_ns - age_ns) / 1e9)
