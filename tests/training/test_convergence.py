"""Whatever is done to the tree, seen live or found at a restart, the counts are a fresh build's."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from anyio.from_thread import start_blocking_portal
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from nbwatch.flows.context import Context
from nbwatch.flows.examples import Examples
from nbwatch.reading.pools import Pools
from nbwatch.service.logs import open_log
from nbwatch.store.store import Store
from nbwatch.training import learner
from nbwatch.watching.tree import Hint
from tests.support import Space, assert_counts_equal_fresh_build, files_in, put

# "a" and "a-b" sort one way as names and the other way as paths.
folders = st.sampled_from(["a", "a-b", "é", "a/deep"])
names = st.sampled_from(["1", "2.txt", "deep.txt"])
texts = st.lists(st.sampled_from(["red", "green", "blue", "cats", "cat", "the"]), max_size=5).map(
    " ".join
)
picks = st.integers(0, 20)


class Edits(RuleBasedStateMachine):
    def __init__(self, pools, portal):
        super().__init__()
        self.pools, self.portal = pools, portal
        self.space = Space(Path(tempfile.mkdtemp()).resolve())
        self.space.configure(settle_seconds=0, model="classic")
        self.running = ExitStack()
        self.examples = None
        self.start_or_stop()

    def teardown(self):
        self.running.close()
        shutil.rmtree(self.space.root)

    def announce(self, *paths):
        if self.examples:
            events = {str(path.relative_to(self.space.train)): Hint.CHANGED for path in paths}
            self.portal.call(self.context.train.announce, events)

    def pick(self, number):
        files = files_in(self.space.train)
        return self.space.train / files[number % len(files)] if files else None

    @rule()
    def start_or_stop(self):
        if self.examples:
            self.running.close()
            self.examples = None
        else:
            self.portal.call(self.start)

    def start(self):
        store = self.running.enter_context(Store(self.space.settings))
        self.context = Context(store, open_log(level="critical"), is_live=False)
        self.examples = Examples(self.context, self.pools, self.running, 0)

    @rule(folder=folders, name=names, text=texts)
    def write(self, folder, name, text):
        self.announce(put(self.space.train / folder / name, text))

    @rule(number=picks, first=texts, second=texts)
    def edit_while_it_is_read(self, number, first, second):
        if path := self.pick(number):
            self.announce(put(path, first))
            if not self.examples:
                return
            store = learner.Learner.store

            def edit_then_store(*arguments):
                if path.read_text() != second:
                    put(path, second)
                return store(*arguments)

            with patch.object(learner.Learner, "store", edit_then_store):
                self.portal.call(self.examples.run)

    @rule(number=picks)
    def delete(self, number):
        if path := self.pick(number):
            path.unlink()
            self.announce(path)

    @rule(number=picks, folder=folders, name=names)
    def move(self, number, folder, name):
        if path := self.pick(number):
            (self.space.train / folder).mkdir(parents=True, exist_ok=True)
            self.announce(path, path.replace(self.space.train / folder / name))

    @rule(old=folders, new=st.sampled_from(["a", "a-b", "é"]))
    def rename_or_remove_folder(self, old, new):
        old, new = self.space.train / old, self.space.train / new
        if old.exists():
            shutil.rmtree(old) if new.exists() else old.rename(new)
            self.announce(old, new)

    @invariant()
    def counts_are_those_of_a_fresh_build(self):
        if not self.examples:
            return
        self.portal.call(self.examples.run)
        train, model = self.space.train, self.space.settings
        if not (files := files_in(train)):
            assert "no examples" in self.context.board.now.pause.reason
            return
        examples = [(file.split("/")[0], (train / file).read_text()) for file in files]
        for low_memory in (False, True):
            assert_counts_equal_fresh_build(model, examples, low_memory=low_memory)


def test_any_history_of_edits_gives_a_fresh_build():
    options = settings(max_examples=40, stateful_step_count=25, derandomize=True, deadline=None)
    with (
        Pools() as pools,
        start_blocking_portal() as portal,
        patch.object(learner, "_FOLD_WHEN_IDLE", 4),
    ):
        run_state_machine_as_test(lambda: Edits(pools, portal), settings=options)
