"""Whatever is done to the tree, seen live or found at a restart, the counts are a fresh build's."""

import shutil
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from nbwatch.reading.reader import Lanes
from nbwatch.service.logs import silent_log
from nbwatch.training import learner
from nbwatch.training.setup import open_trainer
from tests.support import Space, assert_counts_equal_fresh_build, files_in, put

# "a" and "a-b" sort one way as names and the other way as paths.
folders = st.sampled_from(["a", "a-b", "é", "a/deep"])
names = st.sampled_from(["1", "2.txt", "deep.txt"])
texts = st.lists(st.sampled_from(["red", "green", "blue", "cats", "cat", "the"]), max_size=5).map(
    " ".join
)
picks = st.integers(0, 20)


class Edits(RuleBasedStateMachine):
    def __init__(self, lanes):
        super().__init__()
        self.lanes = lanes
        self.space = Space(Path(tempfile.mkdtemp()).resolve())
        self.space.configure(settle_seconds=0, model="classic")
        self.space.state.mkdir()
        self.bell = threading.Event()
        self.running = ExitStack()
        self.trainer = None
        self.start_or_stop()

    def teardown(self):
        self.running.close()
        shutil.rmtree(self.space.root)

    def announce(self, *paths):
        if self.trainer:
            self.trainer.tree.announce({str(p.relative_to(self.space.train)): False for p in paths})

    def pick(self, number):
        files = files_in(self.space.train)
        return self.space.train / files[number % len(files)] if files else None

    @rule()
    def start_or_stop(self):
        if self.trainer:
            self.running.close()
            self.trainer = None
        else:
            opened = open_trainer(
                self.space.settings, self.lanes, None, silent_log(), self.bell.set
            )
            self.trainer = self.running.enter_context(opened)
            self.trainer.tree.hint()

    @rule(folder=folders, name=names, text=texts)
    def write(self, folder, name, text):
        self.announce(put(self.space.train / folder / name, text))

    @rule(number=picks, first=texts, second=texts)
    def edit_while_it_is_read(self, number, first, second):
        if path := self.pick(number):
            self.announce(put(path, first))
            if self.trainer:
                self.trainer.step()
            self.announce(put(path, second))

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
        if not self.trainer:
            return
        while True:
            self.bell.clear()
            pause = self.trainer.step()
            if self.trainer.is_idle:
                break
            self.bell.wait(min(pause, 1))
        train, model = self.space.train, self.space.settings.model_file
        if not (files := files_in(train)):
            assert "no examples" in self.trainer.hold
            return
        examples = [(file.split("/")[0], (train / file).read_text()) for file in files]
        for low_memory in (False, True):
            assert_counts_equal_fresh_build(model, examples, low_memory=low_memory)


def test_any_history_of_edits_gives_a_fresh_build():
    options = settings(max_examples=40, stateful_step_count=25, derandomize=True, deadline=None)
    with Lanes() as lanes, patch.object(learner, "_FOLD_WHEN_IDLE", 4):
        run_state_machine_as_test(lambda: Edits(lanes), settings=options)
