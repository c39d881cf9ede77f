"""A parser that hangs, crashes or eats memory costs one file."""

import os
import subprocess
import sys

import pytest

from nbwatch.flows.reading import Reader
from nbwatch.flows.streams import run_to_end
from nbwatch.reading.files import Failure, Job
from nbwatch.reading.pools import Pools
from nbwatch.settings.schema import Settings
from tests.support import letter, put

# Workers are new processes, so they are given their bad parser as they start.
BAD_PARSER = """
import os, time
from nbwatch.reading import analysis
from nbwatch.reading.formats import extraction
analysis.QUICK_SECONDS = analysis.PATIENT_SECONDS = 1
def decode(data, *more, real=extraction.decode):
    if data == b"crash": os.abort()
    if data == b"killed": os.kill(os.getpid(), 9)
    if data == b"no library": import no_such_parser
    if data == b"hang": time.sleep(999)
    if data == b"greedy": bytearray(3 * 2**30)
    if data == b"noisy": os.write(1, bytes(300_000)), os.write(2, bytes(300_000))
    return real(data, *more)
extraction.decode = decode
"""


def read(paths):
    with Pools() as pools:
        return run_to_end(Reader(pools, Job.of(Settings(), None, "named")).read_all, paths)


@pytest.mark.parametrize(
    ("content", "reason"),
    [("crash", "damaged"), ("hang", "too-large"), ("greedy", "too-large"), ("noisy", "")],
)
def test_a_bad_parser_costs_one_file(tmp_path, monkeypatch, content, reason):
    monkeypatch.setenv("PYTHONPATH", str(put(tmp_path / "sitecustomize.py", BAD_PARSER).parent))
    paths = [str(put(tmp_path / f"{n}", content if n == 2 else letter("bills"))) for n in range(9)]
    reasons = [result.analysis.problem.partition(":")[0] for result in read(paths)]
    assert reasons == ["", "", reason, *[""] * 6]


@pytest.mark.parametrize(
    ("content", "cause"), [("killed", "was killed"), ("no library", "no_such_parser")]
)
def test_a_failure_of_the_tools_is_no_verdict(tmp_path, monkeypatch, content, cause):
    monkeypatch.setenv("PYTHONPATH", str(put(tmp_path / "sitecustomize.py", BAD_PARSER).parent))
    [failure] = read([str(put(tmp_path / "file", content))])
    assert cause in failure.error.strerror


def test_what_cannot_be_opened_is_a_failure_and_no_verdict(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    results = read([f"{tmp_path}/pipe", f"{tmp_path}/gone"])
    assert [type(result) for result in results] == [Failure, Failure]


def test_a_worker_loads_neither_numpy_nor_the_rest_of_nltk():
    script = (
        "import sys; from nbwatch.reading import files, analysis;"
        "analysis.analyse(b'running late', analysis.Recipe((), ()));"
        "print({'numpy', 'scipy', 'sklearn', 'nltk', 'PIL'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
