"""Bytes to term counts: one function for examples and arrivals, here or on a cluster."""

import re
import signal
import unicodedata
from typing import TYPE_CHECKING, NamedTuple

from nbwatch.dates.record import Dates
from nbwatch.model.document import Document
from nbwatch.reading import terms
from nbwatch.reading.limits import MAX_JUDGED_PARTS
from nbwatch.reading.scans.pieces import Scans
from nbwatch.reading.text import Text, is_slight
from nbwatch.reading.unreadable import FROM_OUTSIDE, ToolError, UnreadableError

if TYPE_CHECKING:
    from nbwatch.settings.schema import Settings

# Raise this whenever some bytes yield other text, terms or weights: stored models then rebuild.
PIPELINE_VERSION = 4

QUICK_SECONDS = 2
PATIENT_SECONDS = 600


class Recipe(NamedTuple):
    """How to read."""

    languages: tuple[str, ...]  # to choose from; empty for any
    ocr_languages: tuple[str, ...]
    phrases: tuple[str, ...] = ()
    keep_text: bool = False
    max_parts: int = MAX_JUDGED_PARTS
    password_file: str = ""
    finds_dates: bool = True
    every_word: bool = False  # of a long scan, where a decision needs only some

    @classmethod
    def of(cls, settings: "Settings") -> "Recipe":
        phrases = tuple(rule.phrase for rule in settings.rule if rule.phrase)
        return cls(
            settings.language,
            settings.tesseract_languages,
            phrases,
            password_file=settings.password_file,
            every_word=bool(phrases),
            finds_dates=settings.finds_dates,
        )

    @property
    def pipeline(self) -> str:
        """Differs whenever the same bytes may give other counts."""
        return f"{PIPELINE_VERSION} {'+'.join(self.languages)} {'+'.join(self.ocr_languages)}"


class Analysis(NamedTuple):
    """`document` is empty exactly when `problem` says why the bytes are unreadable."""

    document: Document = b""
    problem: str = ""
    phrases: tuple[str, ...] = ()
    text: Text = Text()  # its words are kept only if the recipe says so
    used_ocr: bool = False
    lacked_ocr: bool = False
    may_be_abridged: bool = False  # it depends on `every_word`
    parts: tuple[Document, ...] = ()  # each page or attachment, if it has several
    members: tuple[Document, ...] = ()
    dates: Dates = Dates()

    @property
    def gap(self) -> str:
        """Why all or some of its main content is missing. It is then never sure, nor learned."""
        return self.problem or self.text.unread

    @property
    def may_be_cut_short(self) -> bool:
        return self.problem.startswith("damaged:") and not self.text.unread


def analyse(data: bytes, recipe: Recipe, scans: Scans | None = None, seconds: int = 0) -> Analysis:
    """Call only in a worker: overrunning kills it. The result is void if `scans` wants more."""
    from nbwatch.reading.formats.extraction import Extraction  # only workers need the parsers

    scans = scans or Scans(recipe.ocr_languages, every_word=recipe.every_word)
    extraction = Extraction(scans, recipe.password_file)
    # The timer's signal has no handler, so it kills a parser that hangs in native code too.
    signal.setitimer(signal.ITIMER_REAL, seconds or PATIENT_SECONDS)
    try:
        analysis = analyse_text(extraction.read(data), recipe)
    except UnreadableError as error:
        analysis = Analysis(problem=str(error), text=Text(passwords=extraction.password_version))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    if not scans.known:
        return analysis
    reasons = {
        result.reason for result in scans.known.values() if isinstance(result, UnreadableError)
    }
    return analysis._replace(
        used_ocr=True, lacked_ocr="needs-ocr" in reasons, may_be_abridged=scans.may_be_abridged
    )


def blame(exit_status: int) -> Analysis:
    """Returns the analysis of bytes that ended their worker, or raises if they did not do it."""
    if exit_status >= 0 or -exit_status in FROM_OUTSIDE:
        how = f"exited with status {exit_status}" if exit_status >= 0 else "was killed"
        raise ToolError(what=f"the worker that read it {how}")
    if -exit_status == signal.SIGALRM:
        error = UnreadableError("too-large", f"reading took over {PATIENT_SECONDS} seconds")
    else:
        error = UnreadableError("damaged", "its parser crashed")
    return Analysis(problem=str(error))


def analyse_text(text: Text, recipe: Recipe) -> Analysis:
    phrases = _phrases_in(text.whole, recipe.phrases) if recipe.phrases else ()
    if text.unread and is_slight(text.whole):  # only a wrapper was read
        return Analysis(problem=text.unread, phrases=phrases, text=text)
    document, parts = terms.count_with_parts(text.whole, recipe.languages, recipe.max_parts)
    problem = "" if document else str(UnreadableError("no-text", "it holds no words to go by"))
    members = text.members if recipe.max_parts and len(text.members) > 1 else ()
    counted = tuple(terms.count_terms(member, recipe.languages) for member in members)
    dates = _dates_in(text, recipe) if recipe.finds_dates else Dates()
    return Analysis(document, problem, phrases, text, parts=parts, members=counted, dates=dates)


def _dates_in(text: Text, recipe: Recipe) -> Dates:
    """English is the only one of the languages in which the month may come first."""
    from nbwatch.dates.issued import find_dates  # only workers need its patterns

    dates = find_dates(text.whole, text.sent)
    is_open = any(len(days) > 1 for days in dates.candidates)
    is_foreign = is_open and terms.language_of(text.whole, recipe.languages) != "english"
    return dates._replace(usual_order="dmy") if is_foreign else dates


def _phrases_in(text: str, phrases: tuple[str, ...]) -> tuple[str, ...]:
    """Whatever their letter case and spacing, but not inside a longer word."""
    text = _flatten(text)
    spaced_letter = r"[^\W\u0e00-\U0010ffff]"
    inside_a_word = f"(?<={spaced_letter}){spaced_letter}"
    return tuple(
        phrase
        for phrase in phrases
        if (flat := _flatten(phrase)) in text
        and re.search(f"(?!{inside_a_word}){re.escape(flat)}(?!{inside_a_word})", text)
    )


def _flatten(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())
