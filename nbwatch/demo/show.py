"""The demo's story. It uses the daemon as a person would: through folders and output.tsv."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from nbwatch.demo.adopted import adopt_and_file
from nbwatch.errors import NbwatchError
from nbwatch.filing.output import read_rows
from nbwatch.fs.linux import die_with_parent
from nbwatch.fs.paths import Paths
from nbwatch.settings.example import example_config
from nbwatch.settings.load import load
from nbwatch.settings.schema import CONFIG_NAME
from nbwatch.store.records import Entry
from nbwatch.workspace.status import gather_status

_DOCUMENTS = Path(__file__).with_name("documents")
_PATIENCE_SECONDS = 60


def show(root: str) -> Iterator[tuple[str, list[Entry]]]:
    """Each scene: what happens, and the rows that it gave."""
    example, rows = adopt_and_file()
    yield f"It has adopted an archive of files like {example}:", rows
    Path(root, "inbox").mkdir(parents=True)
    Path(root, CONFIG_NAME).write_text(example_config(), "utf-8")
    stage = _Stage(root)
    examples = stage.teach("train")
    command = [sys.executable, "-P", "-m", "nbwatch", "run", "--config", f"{root}/demo.toml"]
    Path(root, "demo.toml").write_text("settle_seconds = 0.2\n", "utf-8")
    with open(f"{root}/demo.log", "wb") as log:
        daemon = subprocess.Popen(
            [*command, "--root", root], stderr=log, preexec_fn=die_with_parent
        )
    try:
        labels = ", ".join(stage.wait_until_learned(daemon, examples))
        yield (
            f"A new workspace has {examples} examples: {labels}. Files arrive:",
            stage.drop(daemon, "arrivals"),
        )
        yield "A letter from school arrives. No label fits it:", stage.drop(daemon, "later")
        added = stage.teach("new-label")
        stage.wait_until_learned(daemon, examples + added)
        yield (
            f"While it runs, {added} examples are put in train/school/. The letter comes again:",
            stage.drop(daemon, "later"),
        )
    finally:
        daemon.terminate()
        daemon.wait()
        os.unlink(f"{root}/demo.toml")


class _Stage:
    def __init__(self, root: str) -> None:
        self._settings = load(root)

    def teach(self, part: str) -> int:
        examples = sorted(_DOCUMENTS.glob(f"{part}/*/*"))
        for example in examples:
            folder = Path(self._settings.train, example.parent.name)
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(example, folder / example.name)
        return len(examples)

    def wait_until_learned(self, daemon: subprocess.Popen[bytes], examples: int) -> list[str]:
        def is_learned() -> bool:
            status = gather_status(self._settings)
            return bool(
                status["ready"] and status["calibrated"] and status["documents"] == examples
            )

        self._wait(daemon, is_learned)
        return list(gather_status(self._settings)["labels"])

    def drop(self, daemon: subprocess.Popen[bytes], part: str) -> list[Entry]:
        before = len(self._rows())
        arrivals = sorted((_DOCUMENTS / part).iterdir())
        for arrival in arrivals:
            shutil.copyfile(arrival, Path(self._settings.inbox, arrival.name))
        self._wait(daemon, lambda: len(self._rows()) == before + len(arrivals))
        return sorted(self._rows()[before:], key=lambda row: (row.status, row.file))

    def _rows(self) -> list[Entry]:
        with Paths() as paths:
            return list(read_rows(paths, self._settings.output))

    def _wait(self, daemon: subprocess.Popen[bytes], condition: Callable[[], bool]) -> None:
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            if daemon.poll() is not None or time.monotonic() > give_up_at:
                log = Path(self._settings.root, "demo.log").read_text("utf-8").strip()
                raise NbwatchError(
                    f"the demo's daemon did not answer: {log.rpartition(chr(10))[2]}"
                )
            time.sleep(0.05)
