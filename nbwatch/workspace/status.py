"""Is it working, and what is waiting? Gathered from the stores and the daemon's report."""

import errno
import os
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from typing import Any

from nbwatch.errors import describe
from nbwatch.filing.restore import GUESSES_UNKNOWN
from nbwatch.fs.links import HANDLE, RefusedLinkError
from nbwatch.fs.mounts import is_within
from nbwatch.fs.paths import Paths
from nbwatch.placing.layout import label_below, label_folders, split
from nbwatch.settings.schema import Settings
from nbwatch.store import examples, ledger
from nbwatch.store.counts import StoredCounts
from nbwatch.store.database import DamagedError
from nbwatch.store.records import State
from nbwatch.store.report import MAX_LISTED, fingerprint, read_report
from nbwatch.store.store import Store, require_workspace
from nbwatch.watching.inbox import backlog
from nbwatch.watching.outline import outline
from nbwatch.watching.scan import inbox_scanner, linked_scanner

_RECENT_ENTRIES = 5
_COUNTED_ROWS = 100
_STALE_SETTINGS = (
    "the daemon has other settings than this command; a restart or SIGHUP rereads them"
)


def gather_status(settings: Settings) -> dict[str, Any]:
    """It makes nothing, and waits for no mount that does not answer."""
    require_workspace(settings)
    status: dict[str, Any] = {
        "running": False,
        "ready": False,
        "pid": None,
        "paused": "",
        "learning": 0,
        "watching": {},
        "documents": 0,
        "labels": {},
        "vocabulary": 0,
        "calibrated": False,
        "unreadable_examples": {},
        "conflicts": [],
        "scattered_labels": [],
        "recent": [],
        "outcomes": {},
        "unreadable": {},
        "duplicates": {},
        "tidied": 0,
        "left_in_inbox": 0,
    }
    with ExitStack() as stack:
        store = stack.enter_context(Store(settings)) if os.path.lexists(settings.state) else None
        paths = stack.enter_context(store.paths() if store else Paths())
        report = store and read_report(store.folder)
        problems = [*(report.problems if report else ()), *_of_folders(settings, paths)]
        if store and store.folder.identity_of(examples.FILE):
            try:
                status |= _of_model(store)
            except DamagedError as error:
                problems.append(str(error))
        has_ledger = store and store.folder.identity_of(ledger.FILE)
        if store and has_ledger:
            status |= _of_ledger(store, paths)
            problems += _of_old_folders(store, paths, status["labels"]) if status["labels"] else ()
            problems = [*filter(None, [store.ledger.fact(GUESSES_UNKNOWN)]), *problems]
        waiting = {} if report else backlog(store if has_ledger else None, settings)
        unsure = linked_scanner(settings, settings.unsure).scan(paths)
        status |= {
            "running": bool(store and store.folder.is_locked("daemon")),
            "unsure": sum(not file.error for file in unsure),
            "waiting": len(waiting),
            "waiting_files": dict(islice(waiting.items(), MAX_LISTED)),
        }
        status |= report._asdict() if report else {}
        if report and status.pop("settings") != fingerprint(settings):
            problems.append(_STALE_SETTINGS)
        if len(status["labels"]) < 2:
            problems += _advice_on_tree(settings, paths)
    return status | {"problems": list(dict.fromkeys(problems))}


def _of_folders(settings: Settings, paths: Paths) -> Iterator[str]:
    """Folders that are missing, links that are not followed, and mounts stalled or gone."""
    roots = dict.fromkeys((settings.train, settings.sorted, settings.unsure))
    for name in ("train", "inbox"):
        if not paths.may_exist(folder := getattr(settings, name)):
            yield f"the {name} folder {folder} is missing; if it has moved, say so in the config"
    errors: list[OSError] = []
    to_try = [settings.output]
    for scanner in (inbox_scanner(settings), *(linked_scanner(settings, root) for root in roots)):
        found = outline(paths, scanner)
        errors += found.errors.values()
        to_try += map(scanner.whole, found.shares)
    for path in to_try:
        try:
            os.close(paths.open(path, HANDLE, follow=True))
        except OSError as error:
            errors.append(error)
    for problem in errors[:MAX_LISTED]:
        if isinstance(problem, RefusedLinkError):
            yield f"left alone: {describe(problem)}"
        elif problem.errno in (errno.ENODEV, errno.ETIMEDOUT):
            yield describe(problem)


def _advice_on_tree(settings: Settings, paths: Paths) -> list[str]:
    found = linked_scanner(settings, settings.train).scan(paths)
    labels = {label_below(settings, file.path) for file in found if file.signature}
    if len(labels - {""}) >= 2:
        return []
    strays = "; the files that lie directly in it count for nothing" if "" in labels else ""
    return [f"{settings.train} needs two or more label folders with examples in them{strays}"]


def _of_model(store: Store) -> dict[str, Any]:
    stored = store.examples
    with StoredCounts(stored, low_memory=True).current() as counts:
        labels = {label: counts.totals[label].examples for label in counts.labels}
        revision, calibration = stored.calibration()
        return {
            "documents": sum(labels.values()),
            "labels": labels,
            "vocabulary": counts.vocabulary,
            "calibrated": revision == stored.revision(),
            "unreadable_examples": stored.unreadable(),
            "conflicts": stored.conflicts(),
            "scattered_labels": [s for s in calibration.get("scattered", ()) if s in labels],
        }


def _of_old_folders(store: Store, paths: Paths, labels: Collection[str]) -> Iterator[str]:
    """Folders in sorted/ whose label has been renamed or removed in the training tree."""
    settings = store.settings
    known = {*labels, *(rule.label for rule in settings.rule)}
    for label, place in store.ledger.places_by_label().items():
        path = settings.path(place)
        if is_within(path, settings.train) or any(is_within(label, other) for other in known):
            continue
        folders = label_folders(settings, split(settings, path)[1])
        with suppress(OSError):
            is_unlearned = paths.is_folder("/".join([settings.train, *folders]))
            if paths.exists(path) and not is_unlearned:
                yield (
                    f"{settings.place('/'.join([settings.sorted, *folders]))} has no label in "
                    f"{settings.place(settings.train)} any more; if that was renamed, rename this "
                    "too, or try `nbwatch retry --all`"
                )


def _of_ledger(store: Store, paths: Paths) -> dict[str, Any]:
    settings, entries = store.settings, store.ledger.history(_COUNTED_ROWS)
    unreadable, duplicates = {}, {}
    for entry in (entry for entry in entries if entry.status == "unreadable" or entry.copy_of):
        with suppress(OSError):
            if paths.exists(settings.path(entry.destination or f"{settings.inbox}/{entry.file}")):
                if entry.status == "unreadable":
                    unreadable[entry.destination or entry.file] = entry.reason
                if entry.copy_of:
                    duplicates[entry.destination or entry.file] = entry.copy_of
    return {
        "recent": [entry._asdict() for entry in entries[-_RECENT_ENTRIES:]],
        "outcomes": dict(Counter(entry.status for entry in entries if entry.status)),
        "unreadable": unreadable,
        "duplicates": duplicates,
        "tidied": store.ledger.count_in(State.TIDIED),
        "left_in_inbox": store.ledger.count_left_behind(),
    }
