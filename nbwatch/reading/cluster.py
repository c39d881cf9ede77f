"""Reading on a Dask cluster. Bytes go out and counts come back: no shared file system is needed.

While the cluster cannot help, files are declined, and the reader reads them on this machine.
"""

import logging
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

from nbwatch.errors import SettingsError
from nbwatch.reading.analysis import PATIENT_SECONDS, Analysis, Recipe, analyse, blame
from nbwatch.reading.files import Job, Reading, read_by
from nbwatch.reading.pools import cores
from nbwatch.service.logs import Log
from nbwatch.service.workers import WorkerDiedError, Workers

_FILES_IN_FLIGHT = 64
_CONNECT_SECONDS = 5
_RETRY_SECONDS = 60


class _UnavailableError(Exception):
    pass


class Cluster:
    def __init__(self, address: str, log: Log) -> None:
        if find_spec("distributed") is None:
            raise SettingsError("cluster needs Dask: install nbwatch with its [cluster] extra")
        self.problem = ""
        self.size = _FILES_IN_FLIGHT
        self._address = address
        self._log = log
        self._threads = ThreadPoolExecutor(_FILES_IN_FLIGHT)
        self._connecting = threading.Lock()
        self._client: Any = None
        self._retry_at = 0.0

    def read(self, path: str, job: Job) -> Future[Reading | None]:
        return self._threads.submit(self._read, path, job)

    def close(self) -> None:
        self._retry_at = float("inf")
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._client:
            self._client.close()

    def _read(self, path: str, job: Job) -> Reading | None:
        try:
            self._connect()
            reading = read_by(partial(self._analyse, recipe=job.recipe), path, job)
        except (_UnavailableError, OSError):
            return None
        is_locked = reading.analysis.text.passwords and job.recipe.password_file
        return None if is_locked else reading  # the passwords stay on this machine

    def _connect(self) -> None:
        with self._connecting:
            if time.monotonic() < self._retry_at:
                raise _UnavailableError
            if self._client and not self.problem:
                return
            import distributed

            connect: Any = distributed.Client
            logging.getLogger("distributed").setLevel(logging.CRITICAL)
            try:
                if self._client:
                    self._client.close()
                self._client = connect(
                    self._address, timeout=_CONNECT_SECONDS, set_as_default=False
                )
            except Exception as error:
                raise self._give_up(error) from None
            self.problem = ""
            self._log.info("cluster_connected", address=self._address)

    def _analyse(self, data: bytes, recipe: Recipe) -> Analysis:
        client, recipe = self._client, recipe._replace(password_file="")
        try:
            future = client.submit(_analyse_isolated, data, recipe, recipe.pipeline, pure=False)
            give_up_at = time.monotonic() + PATIENT_SECONDS * _FILES_IN_FLIGHT
            while time.monotonic() < give_up_at:
                try:
                    analysis: Analysis = future.result(timeout=_CONNECT_SECONDS)
                except TimeoutError:
                    if client.status != "running" or not client.nthreads():
                        break
                else:
                    return analysis
            raise TimeoutError("no worker answers")
        except Exception as error:
            raise self._give_up(error) from None

    def _give_up(self, error: Exception) -> _UnavailableError:
        if time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            self.problem = f"cannot use the cluster at {self._address} ({error}); reading here"
            self._log.error("cluster_unreachable", problem=self.problem)
        return _UnavailableError()


def _analyse_isolated(data: bytes, recipe: Recipe, pipeline: str) -> Analysis:
    """Runs on a Dask worker, under the same time and memory limits as at home."""
    if recipe.pipeline != pipeline:
        raise RuntimeError("a worker has another version of nbwatch")
    try:
        analysis = _workers().submit(analyse, data, recipe).result()
    except WorkerDiedError as death:
        return blame(death.status)
    if analysis.lacked_ocr:
        raise RuntimeError("a worker lacks tesseract, or one of its languages")
    return analysis


@cache
def _workers() -> Workers:
    return Workers(cores())
