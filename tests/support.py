"""A real workspace, and the real daemon on it, in this process or in another."""

import itertools
import json
import os
import random
import subprocess
import sys
import time
from contextlib import ExitStack, asynccontextmanager, contextmanager
from io import StringIO
from pathlib import Path

import anyio
import numpy as np
import pytest

from nbwatch.daemon.serve import serve
from nbwatch.filing.output import read_rows
from nbwatch.fs.paths import Paths
from nbwatch.model.cells import terms_of
from nbwatch.model.counts import Counts
from nbwatch.model.document import Example
from nbwatch.reading.terms import count_terms
from nbwatch.service.logs import open_log
from nbwatch.service.systemd import Notifier
from nbwatch.settings.load import load
from nbwatch.store.counts import StoredCounts
from nbwatch.store.store import Store
from nbwatch.workspace.status import gather_status

REPO = Path(__file__).parents[1]
SHARED = REPO.parent / "shared"
NBWATCH = [sys.executable, "-m", "nbwatch"]
PATIENCE_SECONDS = 60
LONG = 3600  # as a setting: so long that a test which passes cannot have waited for it

TOPICS = {
    "bills": "invoice amount payable meter tariff debit electricity charge balance overdue "
    "supplier kilowatt billing rebate standing arrears",
    "medical": "patient doctor clinic blood dose symptom diagnosis nurse tablet surgery "
    "hospital therapy fever pharmacy referral vaccine",
    "school": "pupil teacher lesson homework classroom uniform assembly playground timetable "
    "exam grade headmaster curriculum satchel recess blackboard",
    "garden": "tulip compost spade seedling hedge lawn trellis mulch orchard greenhouse "
    "pruning shrub bulb rake weed blossom",
}
GIBBERISH = "zorblat quenfy wibblox drantum plexor snarfle"
_serials = itertools.count()

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def letter(topic, seed=None):
    """A text on the topic, unlike any other unless the seed is the same."""
    seed = next(_serials) + 10**6 if seed is None else seed
    words = random.Random(f"{topic}{seed}").choices(TOPICS[topic].split(), k=40)
    return f"Dear customer, please keep this letter. {' '.join(words)} ref{seed}\n"


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def files_in(folder):
    return sorted(str(p.relative_to(folder)) for p in folder.rglob("*") if not p.is_dir())


def wait_for(condition, seconds=PATIENCE_SECONDS):
    give_up_at = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up_at, "the condition never came true"
        time.sleep(0.01)
    return value


async def until(condition):
    with anyio.fail_after(PATIENCE_SECONDS):
        while not (value := condition()):
            await anyio.sleep(0.01)
    return value


def nbwatch(*arguments, status=0, **options):
    options = {"capture_output": True, "text": True, "timeout": 300} | options
    done = subprocess.run([*NBWATCH, *map(str, arguments)], check=False, **options)
    assert status in (None, done.returncode), done.stderr
    assert "Traceback" not in str(done.stderr)
    return done


def assert_counts_equal_fresh_build(settings, files, *, language=(), low_memory=False):
    """`files` gives each example's label and text. The oracle shares no code with the store."""
    examples = [Example(label, count_terms(text, language)) for label, text in files]
    fresh = Counts().changed([example for example in examples if example.document])
    with (
        Store(settings) as store,
        StoredCounts(store.examples, low_memory=low_memory).current() as counts,
    ):
        assert counts.labels == fresh.labels
        assert counts.vocabulary == fresh.vocabulary
        for total in ("examples", "occurrences", "weight"):
            assert counts.per_label(total).tolist() == fresh.per_label(total).tolist()
        terms = terms_of(fresh.overlay)
        sums = ("count", "weight", "documents")
        np.testing.assert_array_equal(counts.tables(terms, *sums), fresh.tables(terms, *sums))


class Space:
    def __init__(self, root):
        self.root = root
        self.train, self.inbox, self.sorted, self.unsure, self.output, self.state = (
            root / name for name in ("train", "inbox", "sorted", "unsure", "output.tsv", ".nbwatch")
        )
        self.train.mkdir(parents=True)
        self.inbox.mkdir()
        self.values = {}
        self.configure(settle_seconds=0.05)
        self.stream = StringIO()

    def configure(self, tables="", **values):
        self.values |= values
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in self.values.items()]
        put(self.root / "nbwatch.toml", "".join(lines) + tables).chmod(0o644)

    @property
    def settings(self):
        return load(str(self.root), str(self.root / "nbwatch.toml"))

    def teach(self, *topics, count=4):
        for topic in topics:
            for number in range(count):
                put(self.train / topic / f"{number}.txt", letter(topic, number))

    def drop(self, name, content):
        """Write a file in the inbox, as a scanner does."""
        return put(self.inbox / name, content)

    def move_in(self, name, content):
        """Rename an old, whole file into the inbox, as dragging it there does."""
        outside = put(self.root / "outside" / "file", content)
        os.utime(outside, (1e9, 1e9))
        (self.inbox / name).parent.mkdir(parents=True, exist_ok=True)
        return outside.rename(self.inbox / name)

    def rows(self):
        with Paths() as paths:
            return list(read_rows(paths, str(self.output)))

    async def until_rows(self, count):
        await until(lambda: len(self.rows()) >= count)
        rows = self.rows()
        assert len(rows) == count
        return rows

    def status(self):
        return gather_status(self.settings)

    async def until_labels(self, **labels):
        def learned():
            status = self.status()
            return status["labels"] == labels and status["calibrated"] and not status["learning"]

        await until(learned)

    async def until_waiting(self, name, why):
        await until(lambda: why in self.status()["waiting_files"].get(name, ""))

    def logged(self, event):
        lines = map(json.loads, self.stream.getvalue().splitlines())
        return [line for line in lines if line["event"] == event]

    def run(self, *arguments, **options):
        return nbwatch(*arguments, "--root", self.root, **options)

    def history(self, *filters):
        lines = self.run("history", "--json", *filters).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def assert_model_is_of_tree(self):
        files = [(path.split("/")[0], self.train / path) for path in files_in(self.train)]
        texts = [(label, path.read_text()) for label, path in files]
        assert_counts_equal_fresh_build(self.settings, texts)

    async def once(self):
        await serve(self.settings, open_log("json", stream=self.stream), Notifier(), once=True)

    @asynccontextmanager
    async def daemon(self):
        async with anyio.create_task_group() as group:
            group.start_soon(serve, self.settings, open_log("json", stream=self.stream), Notifier())
            await until(lambda: self.status()["ready"])
            yield
            group.cancel_scope.cancel()

    @contextmanager
    def process(self, *arguments, ready=True, **options):
        with ExitStack() as stack:
            log = stack.enter_context(open(self.root / "daemon.log", "ab"))
            command = [*NBWATCH, "run", "--root", self.root, *arguments]
            daemon = stack.enter_context(subprocess.Popen(command, **({"stderr": log} | options)))
            stack.callback(daemon.kill)
            wait_for(lambda: not ready or daemon.poll() is not None or self.status()["ready"])
            assert daemon.poll() is None, (self.root / "daemon.log").read_text()
            yield daemon
