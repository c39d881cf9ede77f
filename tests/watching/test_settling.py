"""When a file in the inbox is complete, as a table."""

import pytest

from nbwatch.fs.identity import Signature
from nbwatch.fs.linux import Writer
from nbwatch.watching import settling
from nbwatch.watching.settling import Sighting, Stage, Waitlist

SETTLE = 2
NONE, SOME, UNKNOWN = Writer.NONE, Writer.SOME, Writer.UNKNOWN


def seen(size=10, writer=NONE, **events):
    return Sighting(Signature(size, 1, 1, 1), writer=writer, **events)


def after(sightings):
    arrival = None
    for now, sighting in sightings.items():
        arrival = settling.observe(arrival, sighting, now, SETTLE)
    return arrival


@pytest.mark.parametrize(
    ("sightings", "stage", "due"),
    [
        ({0: seen()}, Stage.SETTLING, 2),
        ({0: seen(), 2: seen()}, Stage.TAKEN, None),
        ({0: seen(), 1: seen(20), 2: seen(20)}, Stage.SETTLING, 3),
        ({0: seen(), 1: seen(20), 3: seen(20)}, Stage.TAKEN, None),
        ({0: seen(), 2: seen(writer=SOME)}, Stage.OPEN, 2.4),
        ({0: seen(), 2: seen(writer=SOME), 3: seen()}, Stage.TAKEN, None),
        ({0: seen(), 2: seen(writer=UNKNOWN)}, Stage.TAKEN, None),
        ({0: seen(), 2: seen(writer=None)}, Stage.SETTLING, 2),
        ({0: seen(moved_in=True)}, Stage.TAKEN, None),
        ({0: seen(moved_in=True, written=True)}, Stage.SETTLING, 2),
        ({0: seen(moved_in=True, writer=UNKNOWN)}, Stage.SETTLING, 2),
        ({0: seen(moved_in=True, writer=None), 0.1: seen()}, Stage.TAKEN, None),
        ({0: seen(0), 2: seen(0)}, Stage.EMPTY, 2.5),
        ({0: seen(0), 2: seen(0), 3: seen(0)}, Stage.EMPTY, 4),
        ({0: seen(0), 2: seen(0), 2.1: seen()}, Stage.SETTLING, 4.1),
        ({0: Sighting(None)}, Stage.SPECIAL, 0.5),
        ({0: Sighting(None, "Permission denied")}, Stage.FAILED, 0.5),
        ({0: seen(), 2: seen(), 3: seen(20)}, Stage.OUTDATED, None),
    ],
)
def test_observing(sightings, stage, due):
    arrival = after(sightings)
    assert (arrival.stage, arrival.due) == (stage, due)


def test_failures_are_retried_ever_less_often_but_for_good():
    arrival, waits = after({0: seen(), 2: seen()}), []
    for _ in range(2000):
        arrival = settling.fail(arrival, "disk full", now=0)
        waits.append(arrival.due)
    assert (waits[:3], max(waits), arrival.why) == ([0.5, 1, 2], 60, "disk full")


def test_the_waitlist_gives_each_file_once_at_its_latest_time():
    waitlist, arrival = Waitlist(), after({0: seen()})
    for name, due in [("a", 1), ("b", 2), ("a", 3), ("c", 2), ("c", None), ("d", 9)]:
        waitlist.put(name, arrival._replace(due=due))
    assert (waitlist.pop_due(5, limit=10), waitlist.next_due()) == (["b", "a"], 9)
