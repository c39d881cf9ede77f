"""Is it working, and what is waiting? Gathered from the stores and the daemon's report."""

import os
from collections import Counter
from itertools import islice
from typing import Any

from nbwatch.settings.load import require_folder
from nbwatch.settings.schema import Settings
from nbwatch.sorting.backlog import backlog
from nbwatch.store.database import DamagedError
from nbwatch.store.examples import ExampleStore
from nbwatch.store.ledger import Ledger
from nbwatch.store.report import MAX_LISTED, fingerprint, is_running, read_report
from nbwatch.store.sums import Sums
from nbwatch.watching.folders import labels_of_examples, linked_folder

_RECENT_ENTRIES = 5
_COUNTED_ROWS = 100
_STALE_SETTINGS = (
    "the daemon has other settings than this command; a restart or SIGHUP rereads them"
)


def gather_status(settings: Settings) -> dict[str, Any]:
    if not os.path.exists(settings.model_file):
        require_folder("train", settings.train)
    status: dict[str, Any] = {
        "running": is_running(settings),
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
        "tidied": 0,
        "left_in_inbox": 0,
        "problems": [],
    }
    report = read_report(settings)
    if os.path.exists(settings.model_file):
        try:
            status |= _of_model(settings)
        except DamagedError as error:
            status["problems"].append(str(error))
    if os.path.exists(settings.ledger_file):
        with Ledger(settings.ledger_file) as ledger:
            status |= _of_ledger(settings, ledger)
            waiting = {} if report else backlog(settings, ledger)
    else:
        waiting = backlog(settings, None)
    status["unsure"] = sum(1 for _ in linked_folder(settings, settings.unsure).scan())
    status["waiting"] = len(waiting)
    status["waiting_files"] = dict(islice(waiting.items(), MAX_LISTED))
    status |= report or {}
    if report and status.pop("settings") != fingerprint(settings):
        status["problems"].append(_STALE_SETTINGS)
    if len(status["labels"]) < 2:
        status["problems"] += _advice_on_tree(settings)
    return status


def _advice_on_tree(settings: Settings) -> list[str]:
    labels = set(labels_of_examples(settings))
    if len(labels - {""}) >= 2:
        return []
    strays = "; the files that lie directly in it count for nothing" if "" in labels else ""
    return [f"{settings.train} needs two or more label folders with examples in them{strays}"]


def _of_model(settings: Settings) -> dict[str, Any]:
    with (
        ExampleStore(settings.model_file) as store,
        Sums(store, low_memory=True).current() as counts,
    ):
        labels = {label: counts.totals[label].examples for label in counts.labels}
        revision, calibration = store.calibration()
        return {
            "scattered_labels": [s for s in calibration.get("scattered", ()) if s in labels],
            "documents": sum(labels.values()),
            "labels": labels,
            "vocabulary": counts.vocabulary,
            "calibrated": revision == store.revision(),
            "unreadable_examples": store.unreadable(),
            "conflicts": store.conflicts(),
        }


def _of_ledger(settings: Settings, ledger: Ledger) -> dict[str, Any]:
    entries = ledger.history(_COUNTED_ROWS)
    return {
        "recent": [entry._asdict() for entry in entries[-_RECENT_ENTRIES:]],
        "outcomes": dict(Counter(entry.status for entry in entries if entry.status)),
        "unreadable": {
            entry.destination or entry.file: entry.reason
            for entry in entries
            if entry.status == "unreadable"
            and os.path.lexists(
                settings.path(entry.destination or f"{settings.inbox}/{entry.file}")
            )
        },
        "tidied": len(ledger.tidied()),
        "left_in_inbox": ledger.count_left_behind(),
    }
