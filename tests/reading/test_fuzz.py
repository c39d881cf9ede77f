"""Altered files give text or a reason, in a worker that is killed if it hangs or eats memory."""

import struct
from random import Random

import pytest

from nbwatch.reading.analysis import Recipe, analyse
from nbwatch.service.workers import Workers
from tests.reading import makers, wrappers

TEXT = "Confidential invoice, payment due in thirty days"
SAMPLES = {name: wrap(TEXT.encode() * 3) for name, wrap in wrappers.WRAPPERS.items()} | {
    "XFA": makers.pdf("", xfa={"datasets": b"<a>%s</a>" % TEXT.encode()}),
    "RTF": wrappers.rtf_with_picture(makers.saved(makers.picture(TEXT).reduce(20), "PNG")),
    "PNM": makers.saved(makers.picture(TEXT).reduce(40), "PPM"),
}
EXTREMES = [struct.pack(f"{order}i", n) for order in "<>" for n in (0, -1, 2**31 - 1, 2**24)]


def altered(data, random):
    data = bytearray(data)
    for _ in range(random.randint(1, 4)):
        at, length = random.randrange(len(data)), random.choice([1, 4, 30])
        twice = data[at : at + length] * 2
        data[at : at + length] = random.choice(
            [random.randbytes(length), twice, random.choice(EXTREMES)]
        )
    return bytes(data[: random.choice([None, None, random.randrange(len(data))])])


@pytest.fixture(scope="module")
def worker():
    workers = Workers(1)
    yield workers
    workers.close()


@pytest.mark.parametrize("name", SAMPLES)
def test_an_altered_container_gives_text_or_a_reason(name, worker):
    random = Random(name)
    for _ in range(100):
        data = altered(SAMPLES[name], random)
        analysis = worker.submit(analyse, data, Recipe((), ("none",))).result()
        assert bool(analysis.document) != bool(analysis.problem)
        assert "Confidential" not in analysis.gap
        assert "too big" not in analysis.gap
