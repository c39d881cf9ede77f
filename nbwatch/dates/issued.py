"""Chooses among a text's dates the one on which it was issued, by the words around each."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from enum import IntEnum, auto
from itertools import count, islice
from typing import NamedTuple

from nbwatch.dates.mentions import SIGN, Mention, mentions
from nbwatch.dates.record import Dates, Order
from nbwatch.dates.words import cues, plain

_HEAD_CHARACTERS, _TAIL_CHARACTERS = 6000, 1500  # a contract is dated at its end
_MAX_DATED_LINES = 60
_MAX_CANDIDATES = 3
_LABEL_WORDS = 4
_PROSE_WORDS = 6
_LIST_ROWS = 3
_NEAR_DAYS = 45
_STALE_DAYS = 400

_WORD = re.compile(r"[^\W\d_]{2,}")
_FIELD_END = re.compile(r".*(?:\d|\||;|\S  +(?=\w))")  # the greedy start leaves only the last field
_RANGE = re.compile(r"\W*(?:[-–]|to|au|al?|bis|tot|till?|t/m|ate|until|through|по)\W*")
_PLACE = re.compile(r"[^\d,:]{2,30},\s*(?:\w{1,3}\.?\s+)?|\W*(?:\w+(?:day|tag),?|le|den|the)\s+")
_ENDS_A_LABEL = re.compile(r"(?:n[or°º]|number|nummer|id|ref|#)?\W*")
_WEEKDAY = re.compile(r"(?<=:)\s*\w+,\s*$")
_TIME = re.compile(r"\b[012]?\d ?: ?[0-5]\d")


class Rank(IntEnum):
    """How much speaks for a date."""

    NONE = auto()
    BARE = auto()  # among a few other words, which say nothing of it
    OF_SOMETHING = auto()  # "Order date"
    ALONE = auto()  # on its line, after a place, or with a time of day
    DATE = auto()
    ISSUED = auto()


class _Ranked(NamedTuple):
    rank: Rank
    mention: Mention

    @property
    def earliest(self) -> date:
        return min(self.mention.days)

    @property
    def latest(self) -> date:
        return max(self.mention.days)


def find_dates(text: str, sent: str = "") -> Dates:
    """`sent` is the ISO date of the mail that the text is from, if any."""
    sent = sent if sent.startswith(("19", "20")) else ""
    if len(text) > _HEAD_CHARACTERS + _TAIL_CHARACTERS:
        text = f"{text[:_HEAD_CHARACTERS]}\n\n{text[-_TAIL_CHARACTERS:]}"
    found = list(_ranked(text))
    if not (found or sent):
        return Dates()
    everything = [each.mention for each in found]
    certain = {day for mention in everything if len(days := mention.days) == 1 for day in days}
    day_sent = date.fromisoformat(sent) if sent else None
    certain.update(filter(None, [day_sent]))
    best = _likeliest(found, day_sent)
    orders = [_order(mention, everything, certain) for mention in best]
    candidates = [*map(_readings, best, orders), *([(sent,)] if sent else [])]
    is_day_first = best and best[0].mark == "."
    order = orders[0] if orders else ""
    return Dates(tuple(dict.fromkeys(candidates)), order, "dmy" if is_day_first else "")


def _likeliest(found: Sequence[_Ranked], sent: date | None) -> list[Mention]:
    """A bare date counts only if there is no other, not even that of a mail's header."""
    if sent:  # nothing in a mail was issued after it was sent, time zones aside
        found = [each for each in found if (each.earliest - sent).days <= 1]
    if not (ranked := [each for each in found if each.rank > Rank.BARE]):
        bare = [each.mention for each in found if each.rank is Rank.BARE and not sent]
        return bare[:1] if len({frozenset(mention.days) for mention in bare}) == 1 else []
    head, newest = ranked[0], max(each.earliest for each in ranked)

    def preference(each: _Ranked) -> tuple[bool, float, int]:
        rank: float = each.rank
        if each is head and each.rank is Rank.ALONE:  # a letter's own, above those it speaks of
            rank = Rank.ISSUED + 1 if each.latest >= _latest_issued(ranked) else Rank.DATE + 0.5
        is_of_something_older = (newest - each.latest).days > _STALE_DAYS
        return (
            not is_of_something_older,
            rank,
            each.latest.toordinal() * (rank == Rank.OF_SOMETHING),
        )

    return [each.mention for each in sorted(ranked, key=preference, reverse=True)[:_MAX_CANDIDATES]]


def _latest_issued(ranked: Sequence[_Ranked]) -> date:
    return max((each.earliest for each in ranked if each.rank is Rank.ISSUED), default=date.min)


def _dated_lines(text: str) -> Iterator[tuple[int, list[Mention]]]:
    """The number of each line that has dates, and those."""
    number = end = 0
    while sign := SIGN.search(text, end):
        start = text.rfind("\n", 0, sign.start()) + 1
        number += text.count("\n", end, start)
        end = text.index("\n", sign.start())
        if found := list(mentions(text[start:end].strip())):
            yield number, found


def _ranked(text: str) -> Iterator[_Ranked]:
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n") + "\n"
    if not (dated := dict(islice(_dated_lines(text), _MAX_DATED_LINES))):
        return
    lines = [line.strip() for line in text.split("\n")]
    starts = {n: found[0].end for n, found in dated.items() if not found[0].start}
    rows = {n for n, end in starts.items() if _WORD.search(lines[n], end)}
    alone = {n for n, end in starts.items() if end == len(lines[n])}
    for number, found in dated.items():
        is_row = len(rows) >= _LIST_ROWS and number in rows  # of a list, such as a bank statement
        heading = number - _run_length(alone, number)  # a column of labels, then one of dates
        ranks = _ranks(lines[number], found, lines[heading] if heading >= 0 else "")
        for rank, mention in zip(ranks, found, strict=True):
            is_doubtful = rank < Rank.OF_SOMETHING or (rank is Rank.ALONE and number not in alone)
            if not (mention.may_be_a_number and is_doubtful):
                yield _Ranked(Rank.NONE if is_row else rank, mention)


def _run_length(numbers: set[int], number: int) -> int:
    """Of the consecutive numbers around this one."""
    first = next(n for n in count(number, -1) if n - 1 not in numbers)
    last = next(n for n in count(number) if n + 1 not in numbers)
    return last - first + 1 if number in numbers else 1


def _ranks(line: str, found: Sequence[Mention], above: str) -> list[Rank]:
    ends = [0, *(mention.end for mention in found)]
    starts = [*(mention.start for mention in found), len(line)]
    gaps = [plain(line[end:start]) for end, start in zip(ends, starts, strict=True)]
    if not any(map(_WORD.search, gaps)):
        if by_heading := _by_headings(plain(above), len(found)):
            return by_heading
        if len({frozenset(mention.days) for mention in found}) > 1:
            return [Rank.NONE] * len(found)
    is_range = [False, *(bool(_RANGE.fullmatch(gap)) for gap in gaps[1:-1]), False]
    return [
        Rank.NONE if is_range[n] or is_range[n + 1] else _rank(gaps[n], gaps[n + 1], above)
        for n in range(len(found))
    ]


def _rank(before: str, after: str, above: str) -> Rank:
    field = _FIELD_END.sub("", before, 1) or before
    label, rest = _WORD.findall(field), _WORD.findall(after)
    by_label = _by_label(" ".join(field.split()[-_LABEL_WORDS:]))
    is_followed = len(label) + len(rest) > _PROSE_WORDS and not _TIME.match(after.strip())
    is_prose = ":" not in field and (len(label) > _LABEL_WORDS + 1 or is_followed)
    if by_label is Rank.NONE or (is_prose and by_label is not Rank.ISSUED):
        return Rank.NONE
    if by_label:
        return by_label
    if _TIME.search(f"{before} {after}") or (not rest and _PLACE.fullmatch(before)):
        return Rank.ALONE
    if rest or re.search(r"\w", before):
        return Rank.BARE
    ends_a_sentence = after.startswith(".") and len(_WORD.findall(above)) > _PROSE_WORDS
    return Rank.NONE if ends_a_sentence else Rank.ALONE


def _by_label(label: str) -> Rank | None:
    """Columns run together, so the words that come last decide."""
    issued = [*cues("issued").finditer(label)][-1:]
    rest = label
    for last in issued:  # with the word before it, as in "Previous bill date"
        rest = f"{label[: last.start()].rstrip().rpartition(' ')[2]} x {label[last.end() :]}"
    if cues("other").search(rest):
        return Rank.NONE
    if issued:
        return Rank.ISSUED
    if not (cue := cues("date").search(label)):
        return None
    is_by_itself = len(_WORD.findall(_WEEKDAY.sub("", label))) == 1 and len(cue[0]) in range(4, 7)
    return Rank.DATE if is_by_itself else Rank.OF_SOMETHING


def _by_headings(above: str, count: int) -> list[Rank]:
    """For dates with no words beside them, which have their labels in the line above."""
    words = above.split()
    if count == 1 and len(words) <= _LABEL_WORDS and not re.search(r"\d", above):
        return [rank] if (rank := _by_label(above)) else []
    labels: list[Rank] = []
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if cues("date").match(word):
            is_qualified = not (_ENDS_A_LABEL.fullmatch(before) or cues("date").match(before))
            labels.append(_by_label(f"{before * is_qualified} {word}") or Rank.NONE)
        elif (
            not cues("date").match(after)
            and not cues("date").match(before)
            and (rank := _by_label(word))
        ):
            labels.append(rank)
    return labels if len(labels) == count else []


def _order(mention: Mention, everything: Sequence[Mention], certain: set[date]) -> Order:
    """By the dates that are written alike and allow only one order; else by those near to it."""
    if not mention.mark:
        return ""
    if not (mention.day_first and mention.month_first):
        return "dmy" if mention.day_first else "mdy"
    alike = [other for other in everything if other.mark == mention.mark]
    allows_day_first = all(other.day_first for other in alike)
    if allows_day_first != all(other.month_first for other in alike):
        return "dmy" if allows_day_first else "mdy"
    day_first, month_first = (
        any(day and abs((day - other).days) <= _NEAR_DAYS for other in certain)
        for day in (mention.day_first, mention.month_first)
    )
    return "" if day_first == month_first else "dmy" if day_first else "mdy"


def _readings(mention: Mention, order: Order) -> tuple[str, ...]:
    days = {"dmy": [mention.day_first], "mdy": [mention.month_first]}.get(order)
    return tuple(
        dict.fromkeys(str(day) for day in days or (mention.day_first, mention.month_first) if day)
    )
