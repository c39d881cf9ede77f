"""Train, classify a folder, write one file. Nothing is moved and no state is left."""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress

from nbwatch.errors import SettingsError, describe
from nbwatch.reading.files import Failure, Job, Reading
from nbwatch.reading.reader import Lanes, Reader
from nbwatch.settings.load import require_folder, scratch_settings
from nbwatch.sorting.decision import Decision
from nbwatch.sorting.output import format_row, timestamp
from nbwatch.watching.scan import Folder

# The workers are kept busy: with some test files while numpy loads, then with the examples, and
# with the other test files while the model is summed and calibrated.
_EARLY_FILES = 1024
_LAST_EXAMPLES = 1024


def run_batch(
    train: str,
    test: str,
    out: str,
    options: Mapping[str, object],
    progress: Callable[[int, int], None],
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
        lanes = resources.enter_context(Lanes(niceness=10, low_memory=settings.low_memory))
        reader = Reader(lanes, Job.of(settings))
        paths = [path for path in _files_in(test) if path != output]
        reader.add(paths[:_EARLY_FILES])
        unqueued, examples = paths[_EARLY_FILES:], 0

        from nbwatch.api import open_judge
        from nbwatch.service.logs import open_log

        def training(read: int, left: int) -> None:
            nonlocal examples
            examples = read
            progress(read, left + len(paths))
            if left < _LAST_EXAMPLES:
                reader.add(unqueued)
                unqueued.clear()

        log = open_log(level="warning")
        judge = open_judge(settings, lanes, resources, log, training)
        decisions: dict[str, Decision] = {}
        for results in reader.drain():
            readings = [result for result in results if isinstance(result, Reading)]
            decisions |= zip((r.path for r in readings), judge.decide(readings), strict=True)
            for path, error in (result for result in results if isinstance(result, Failure)):
                decisions[path] = Decision("", 0, "unreadable", describe(error))
            progress(examples + len(decisions), reader.pending)
    by_name = {path[len(test) + 1 :]: decisions[path] for path in paths}
    for file, decision in by_name.items():
        if decision.status == "unreadable":
            log.warning("unreadable", file=file, reason=decision.reason)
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
