"""The rounds of kills, and what must hold after them."""

import random
import signal
import subprocess
import sys
import time
from collections import Counter

from nbwatch.store.records import State
from nbwatch.store.store import Store
from tests.soak.world import LABELS, World
from tests.support import NBWATCH, REPO, Space, files_in, put, wait_for

MOVING = "filing/(journal|transfer|bookkeeping|output)|tracking/lessons|workspace/(review|sorting)"
CORRECTING = "tracking/(moves|tidying|lessons)"


def soak(root, target, *, files, kills, seed):
    """Returns how many of each kind of process were killed, and how often work was left undone."""
    space = Space(root)
    space.sorted, space.unsure = target / "sorted", target / "unsure"
    space.configure(sorted=str(space.sorted), unsure=str(space.unsure))
    space.teach(*LABELS, count=30)
    older = [space.sorted / label / f"batch0/scan{n}.txt" for label in LABELS for n in range(20)]
    for path in older:
        put(path, "older")
    space.run("run", "--once")
    world, chance, killed, undone = World(space, seed), random.Random(seed), Counter(), Counter()
    with Store(space.settings).ledger as ledger:
        with world.running():
            while killed.total() < kills:
                world.allowed = files * (killed.total() + 1) // kills
                killed.update(_one_round(world, ledger, chance))
                undone["a move unfinished"] += _is_moving(ledger)
                assert not any(ledger.documents_under("train")), "a lesson is not its document"
                undone["a lesson due"] += bool(ledger.lessons_due())
            world.allowed = files
        with space.process():
            wait_for(lambda: ledger.next_document_id() > files and not _is_moving(ledger), 600)
        space.run("run", "--once")
        assert [path.read_text() for path in older] == ["older"] * len(older)
        _check(space, ledger, world.sent, older)
    assert len(world.sent) == files
    assert "Traceback" not in (root / "daemon.log").read_text()
    return killed, undone


def _one_round(world, ledger, chance):
    """Runs the daemon and a command side by side. Returns those that SIGKILL ended."""
    # A person moves the even documents, and commands the odd ones: a person who took away the
    # source of a copy that a kill has interrupted would rightly end up with two.
    recent = ledger.latest_documents(0, 60) + ledger.latest_documents(0, 600)[60::10]
    by_hand, by_command = ([d for d in recent if d.id % 2 == odd] for odd in (0, 1))
    for document in chance.sample(by_hand, min(chance.choice([0, 1, 1, 2, 6]), len(by_hand))):
        world.correct(document.place, chance)
    command = ["retry"]
    if by_command and chance.random() < 0.8:
        taught = [document for document in by_command if ledger.lesson(document.id)]
        place = chance.choice(chance.choice([by_command, taught or by_command])).place
        command = chance.choice(
            [["undo"], ["confirm"], ["confirm", "--label", chance.choice(LABELS)]]
        )
        command = [*command, place]

    aims_at_corrections = chance.random() < 0.25
    starts = {
        "daemon": [*(_doomed(chance, CORRECTING, 3000) if aims_at_corrections else NBWATCH), "run"],
        command[0]: [*_doomed(chance, MOVING, 90 if command == ["retry"] else 220), *command],
    }
    with open(world.space.root / "daemon.log", "ab") as log:
        options = {"stdout": subprocess.DEVNULL, "stderr": log, "cwd": REPO}
        processes = {
            name: subprocess.Popen([*start, "--root", world.space.root], **options)
            for name, start in starts.items()
        }
    try:
        _until_a_random_moment(ledger, chance)
        processes["daemon"].kill()
        processes[command[0]].wait(60)
    finally:
        for process in processes.values():
            process.kill()
    return [name for name, process in processes.items() if process.wait() == -signal.SIGKILL]


def _doomed(chance, pattern, mean_lines):
    line = str(int(chance.expovariate(1 / mean_lines)))
    return [sys.executable, "-m", "tests.soak.doomed", line, pattern]


def _until_a_random_moment(ledger, chance):
    """A third of the time any moment; else one within a move, if there is one soon."""
    if chance.random() < 1 / 3:
        time.sleep(chance.uniform(0, 1))
        return
    time.sleep(chance.uniform(0, 0.5))
    was_moving, give_up_at = True, time.monotonic() + 1.5
    while time.monotonic() < give_up_at:
        is_moving = _is_moving(ledger)
        if is_moving and not was_moving:
            break
        was_moving = is_moving
        time.sleep(0.002)
    time.sleep(chance.expovariate(200))


def _is_moving(ledger):
    return bool(ledger.journal_names() or ledger.queued(1, has_row=False))


def _check(space, ledger, sent, older):
    folders = (space.inbox, space.sorted, space.unsure)
    paths = {folder / name for folder in folders for name in files_in(folder)} - set(older)
    where = {path.read_text(): path for path in paths}
    assert len(paths) == len(sent), "each file exists once"
    assert where.keys() == set(sent.values()), "byte for byte"

    history = ledger.history(-1)
    arrivals = Counter(entry.file for entry in history if entry.event == "sorted")
    assert arrivals == Counter(sent.keys()), {f: arrivals[f] for f in sent if arrivals[f] != 1}
    rows = [(entry.file, entry.time, entry.destination) for entry in history if entry.has_row]
    assert [(row.file, row.time, row.destination) for row in space.rows()] == rows
    assert space.output.read_bytes().count(b"\n") == len(rows)

    documents = [document for state in State for document in ledger.documents_in(state)]
    assert {d.file: space.root / d.place for d in documents} == {
        f: where[t] for f, t in sent.items()
    }
    files = {document.id: document.file for document in documents}
    assert all(files[entry.document] == entry.file for entry in history)

    lessons = {document: ledger.lesson(document.id) for document in documents}
    assert not ledger.lessons_due()
    assert not any(lesson for d, lesson in lessons.items() if d.state is State.RETURNED)
    examples = [
        (name.split("/")[0], (space.train / name).read_text()) for name in files_in(space.train)
    ]
    wanted = [(lesson.label, sent[d.file]) for d, lesson in lessons.items() if lesson]
    assert sorted(example for example in examples if example[1] in where) == sorted(wanted)
    assert not [name for name in files_in(space.train) if "/." in name]
    space.assert_model_is_of_tree()
