"""A parser that hangs, crashes or eats memory costs one file."""

import os
import subprocess
import sys

import pytest

from nbwatch.reading.files import Failure, Job
from nbwatch.reading.reader import Lanes, Reader
from nbwatch.settings.schema import Settings
from tests.support import letter, put

# Workers are new processes, so they are given their bad parser as they start.
BAD_PARSER = """
import os, time
from nbwatch.reading import analysis
from nbwatch.reading.formats import reading
analysis.QUICK_SECONDS = analysis.PATIENT_SECONDS = 1
def decode(data, *more, real=reading.decode):
    if data == b"crash": os.abort()
    if data == b"hang": time.sleep(999)
    if data == b"greedy": bytearray(3 * 2**30)
    if data == b"noisy": os.write(1, bytes(300_000)), os.write(2, bytes(300_000))
    return real(data, *more)
reading.decode = decode
"""


@pytest.mark.parametrize(
    ("content", "reason"),
    [("crash", "damaged"), ("hang", "too-large"), ("greedy", "too-large"), ("noisy", "")],
)
def test_a_bad_parser_costs_one_file(tmp_path, monkeypatch, content, reason):
    monkeypatch.setenv("PYTHONPATH", str(put(tmp_path / "sitecustomize.py", BAD_PARSER).parent))
    paths = [str(put(tmp_path / f"{n}", content if n == 2 else letter("bills"))) for n in range(9)]
    with Lanes() as lanes:
        results = Reader(lanes, Job.of(Settings(state="/none"))).read(paths)
    reasons = [result.analysis.problem.partition(":")[0] for result in results]
    assert reasons == ["", "", reason, *[""] * 6]


def test_what_cannot_be_opened_is_a_failure_and_no_verdict(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with Lanes() as lanes:
        results = Reader(lanes, Job.of(Settings())).read([f"{tmp_path}/pipe", f"{tmp_path}/gone"])
    assert [type(result) for result in results] == [Failure, Failure]


def test_a_worker_loads_neither_numpy_nor_the_rest_of_nltk():
    script = (
        "import sys; from nbwatch.reading import files, analysis;"
        "analysis.analyse(b'running late', analysis.Recipe((), ()), False);"
        "print({'numpy', 'scipy', 'sklearn', 'nltk', 'PIL'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
