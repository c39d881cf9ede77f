"""Train, classify a folder, write one file. Nothing is moved and no state is left."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from importlib import import_module

import anyio
from anyio import to_thread

from nbwatch.errors import SettingsError, describe
from nbwatch.filing.decision import Decision
from nbwatch.filing.output import format_row, timestamp
from nbwatch.flows.reading import Attempt, Reader
from nbwatch.flows.streams import Input, Output, flow, gathered, run_to_end
from nbwatch.fs.paths import Paths
from nbwatch.reading.files import Failure, Job, Reading
from nbwatch.settings.load import require_folder
from nbwatch.watching.scan import Scanner
from nbwatch.workspace.workspace import Progress, Workspace

# The workers are kept busy: with some test files while numpy loads, then with the examples, and
# with the other test files while the model is summed and calibrated.
_EARLY_FILES = 1024
_LAST_EXAMPLES = 1024
_FILES_AT_ONCE = 1024


def run_batch(
    train: str,
    test: str,
    out: str,
    options: Mapping[str, object],
    progress: Progress,
    *,
    details: bool,
    force: bool,
) -> dict[str, Decision]:
    """Returns the decision for each file, by its path below `test`."""
    require_folder("test", os.path.abspath(test), "check the path")
    test, output = os.path.realpath(test), os.path.join(os.path.realpath(out), "output.tsv")
    if not force:
        _refuse_to_wipe(output)
    with Workspace.around(train, options) as workspace:
        workspace.settings = replace(workspace.settings, finds_dates=False)
        os.makedirs(out, exist_ok=True)
        files = [file for file in _files_in(test) if f"{test}/{file}" != output]
        decisions = run_to_end(_classify, workspace, test, files, progress)
    by_name = {file: decisions[file] for file in files}
    _write(output, by_name, details)
    return by_name


async def _classify(
    workspace: Workspace, test: str, files: list[str], progress: Progress
) -> dict[str, Decision]:
    """The examples flow, and the reading and deciding of the arrivals flow."""
    store, pools = workspace.store, workspace.pools
    job = Job.of(store.settings, store.folder, "named", test)._replace(files="examples")
    examples_read, nearly_learned = 0, anyio.Event()

    async def queue_files(output: Output[str]) -> None:
        await output.send(files[:_EARLY_FILES])
        await nearly_learned.wait()
        await output.send(files[_EARLY_FILES:])

    def learning(read: int, left: int) -> None:
        nonlocal examples_read
        examples_read = read
        progress(read, left + len(files))
        if left < _LAST_EXAMPLES:
            nearly_learned.set()

    decisions: dict[str, Decision] = {}
    async with flow() as stages:
        read: Input[Attempt] = stages.stage(Reader(pools, job).read, stages.stage(queue_files))
        await to_thread.run_sync(import_module, "nbwatch.workspace.model")
        from nbwatch.filing.judge import Judge
        from nbwatch.service.logs import open_log
        from nbwatch.workspace.model import catch_up

        await catch_up(store, pools, log := open_log(level="warning"), learning)
        nearly_learned.set()
        judge = Judge(store, low_memory=store.settings.low_memory)
        await to_thread.run_sync(judge.calibrate_if_stale)
        async for attempts in gathered(read, _FILES_AT_ONCE):
            readings = [attempt for attempt in attempts if isinstance(attempt, Reading)]
            decided = await to_thread.run_sync(
                list, judge.decide_with_scores(readings, for_all=False)
            )
            decisions |= {r.path: d for r, (d, _) in zip(readings, decided, strict=True)}
            for file, error in (attempt for attempt in attempts if isinstance(attempt, Failure)):
                decisions[file] = Decision("", 0, "unreadable", describe(error))
            progress(examples_read + len(decisions), len(files) - len(decisions))
    for file in files:
        if decisions[file].status == "unreadable":
            log.warning("unreadable", file=file, reason=decisions[file].reason)
    return decisions


def _files_in(folder: str) -> list[str]:
    with Paths() as paths:
        found = list(Scanner(folder, follow_links=True).scan(paths))
    if found and found[0].error and not found[0].path:
        raise found[0].error
    return [file.path for file in found]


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
