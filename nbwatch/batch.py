"""Train, classify a folder, write one file. Nothing is moved and no state is left."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from nbwatch.api import open_judge, scratch_settings
from nbwatch.errors import SettingsError, describe
from nbwatch.reading.files import Failure, Job, Reading
from nbwatch.reading.reader import Lanes, Reader
from nbwatch.service.logs import Log
from nbwatch.settings.load import require_folder
from nbwatch.sorting.judge import Decision
from nbwatch.sorting.output import format_row, timestamp
from nbwatch.training.setup import Progress
from nbwatch.watching.scan import Folder

_OVERLAP_FILES = 1024  # test files are queued once this few examples are left to read


def run_batch(
    train: str,
    test: str,
    out: str,
    options: Mapping[str, object],
    lanes: Lanes,
    log: Log,
    progress: Progress,
    *,
    details: bool,
    force: bool,
) -> dict[str, Decision]:
    """Returns the decision for each file, by its path below `test`."""
    require_folder("test", test, "check the path")
    test, output = os.path.realpath(test), os.path.join(os.path.realpath(out), "output.tsv")
    if not force:
        _refuse_to_wipe(output)
    with ExitStack() as resources:
        settings = scratch_settings(train, options, resources)
        os.makedirs(out, exist_ok=True)
        reader = Reader(lanes, Job.of(settings))
        paths = [path for path in _files_in(test) if path != output]
        unqueued, examples = paths.copy(), 0

        def training(read: int, left: int) -> None:
            nonlocal examples
            examples = read
            progress(read, left + len(paths))
            if left < _OVERLAP_FILES:
                reader.add(unqueued)
                unqueued.clear()

        judge = open_judge(settings, lanes, resources, log, training)
        decisions: dict[str, Decision] = {}
        for results in reader.drain():
            readings = [result for result in results if isinstance(result, Reading)]
            decisions |= zip((r.path for r in readings), judge.decide(readings), strict=True)
            for path, error in (result for result in results if isinstance(result, Failure)):
                decisions[path] = Decision("", 0, "unreadable", describe(error))
            progress(examples + len(decisions), reader.pending)
    by_name = {path[len(test) + 1 :]: decisions[path] for path in paths}
    _write(output, by_name, details)
    return by_name


def _files_in(folder: str) -> list[str]:
    paths = []
    for found in Folder(folder, follow_links=True).scan():
        if found.error and not found.path:
            raise found.error
        paths.append(f"{folder}/{found.path}")
    return paths


def _refuse_to_wipe(output: str) -> None:
    with suppress(FileNotFoundError), open(output, "rb") as lines:
        if any(line.count(b"\t") != 1 for line in lines if line.strip()):
            raise SettingsError(
                f"{output} is not a two-column file, so it may be a daemon's record; "
                "choose another folder, or replace it with --force"
            )


def _write(output: str, decisions: dict[str, Decision], details: bool) -> None:
    when = timestamp()
    entries = (decision.entry(when, "sorted", file) for file, decision in decisions.items())
    with open(f"{os.path.dirname(output)}/.output.tsv.{os.getpid()}", "xb") as new:
        try:
            new.writelines(format_row(entry, details=details) for entry in entries)
            new.flush()
            os.replace(new.name, output)
        except OSError:
            os.unlink(new.name)
            raise
