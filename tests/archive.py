"""A small archive as a person keeps it: nested, dated and named."""

import tomllib
from datetime import date

from tests.support import TOPICS, letter, nbwatch, put

HABITS = {
    "bills": "Home/Bills/{0.year}/{0} Energy bill.txt",
    "medical": "Health/clinic_{0:%Y%m%d}.txt",
    "school": "Taxes/{1}/School/Fees {0:%B %Y}.txt",
}
DAYS = [date(year, month, 20) for year in (2023, 2024) for month in (2, 6, 10)]


def dated(topic, day):
    return f"Date: {day}\n{TOPICS[topic]}\n{letter(topic)}"


def adopt(space, **settings):
    """Makes an archive beside the workspace, adopts it, and returns it."""
    archive, config = space.root.parent / "Documents", space.root / "nbwatch.toml"
    for topic, habit in HABITS.items():
        for day in DAYS:
            put(archive / habit.format(day, day.year - 1), dated(topic, day))
    config.unlink()
    nbwatch("adopt", archive, "--root", space.root)
    space.values |= tomllib.loads(config.read_text())
    space.configure(**settings)
    return archive
