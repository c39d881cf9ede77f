"""Reading one file whole: its signature, digest and analysis all describe the same bytes."""

import errno
import os
import time
from collections.abc import Callable
from typing import NamedTuple

from nbwatch.reading.analysis import Analysis, Recipe, analyse, analyse_text
from nbwatch.reading.identity import Signature, load, open_regular
from nbwatch.reading.limits import MAX_BYTES
from nbwatch.reading.ocr import OcrDeferredError
from nbwatch.reading.ocr_cache import OcrCache
from nbwatch.reading.unreadable import UnreadableError
from nbwatch.settings.schema import Settings

Analyser = Callable[[bytes, Recipe, bool], Analysis]

_TOO_LARGE = UnreadableError("too-large", f"it is over {MAX_BYTES // 2**20} MB")


class Job(NamedTuple):
    """What all the files of one reader have in common."""

    recipe: Recipe
    ocr_cache: OcrCache | None = None
    prefix: str = ""  # of every path
    follow_links: bool = True
    outwait_clock: bool = False

    @classmethod
    def of(cls, settings: Settings, *, keep_text: bool = False) -> "Job":
        languages = settings.tesseract_languages
        phrases = tuple(rule.phrase for rule in settings.rule if rule.phrase)
        recipe = Recipe(settings.language, languages, phrases, keep_text)
        has_state = os.path.isdir(settings.state)
        return cls(recipe, OcrCache(f"{settings.state}/ocr", languages) if has_state else None)


class Reading(NamedTuple):
    path: str
    signature: Signature
    digest: str
    analysis: Analysis


class Failure(NamedTuple):
    """The file could not be read just now. That says nothing about its content."""

    path: str
    error: OSError


class ChangedError(OSError):
    """The file is no longer the one that was looked at."""

    def __init__(self, *_: object) -> None:
        super().__init__(errno.EAGAIN, "it changed meanwhile")


def read_quickly(paths: list[str], job: Job) -> list[Reading | Failure | str]:
    """A file that needs OCR comes back as its bare path."""
    results: list[Reading | Failure | str] = []
    for path in paths:
        try:
            results.append(read_file(path, job, patient=False))
        except OcrDeferredError:
            results.append(path)
    return results


def read_file(
    path: str, job: Job, patient: bool = True, analyser: Analyser = analyse
) -> Reading | Failure:
    try:
        data, signature, digest = _load(path, job)
        if data is None:
            analysis = Analysis(problem=str(_TOO_LARGE))
        elif job.ocr_cache and patient:
            with job.ocr_cache.turn(digest):
                analysis = _recall(digest, job) or analyser(data, job.recipe, True)
                if analysis.used_ocr and not analysis.lacked_ocr:
                    job.ocr_cache.put(digest, analysis.text)
        else:
            analysis = _recall(digest, job) or analyser(data, job.recipe, patient)
    except OSError as error:
        return Failure(path, error)
    if analysis.text and not job.recipe.keep_text:
        analysis = analysis._replace(text="")
    return Reading(path, signature, digest, analysis)


def _load(path: str, job: Job) -> tuple[bytes | None, Signature, str]:
    descriptor, signature = open_regular(job.prefix + path, follow_links=job.follow_links)
    try:
        if job.outwait_clock:
            _outwait_clock(signature)
        data, digest = load(descriptor, signature.size)
        if Signature.of(os.fstat(descriptor)) != signature:
            raise ChangedError
    finally:
        os.close(descriptor)
    return data, signature, digest


def _recall(digest: str, job: Job) -> Analysis | None:
    text = job.ocr_cache.get(digest) if job.ocr_cache else None
    return None if text is None else analyse_text(text, job.recipe)


def _outwait_clock(signature: Signature) -> None:
    """Let the file system's clock tick, or a second write could leave the signature as it is."""
    tick_ns = 10**7 if signature.ctime_ns % 10**7 else 2 * 10**9
    age_ns = time.time_ns() - signature.ctime_ns
    if 0 <= age_ns < tick_ns:
        time.sleep((tick_ns - age_ns) / 1e9)
