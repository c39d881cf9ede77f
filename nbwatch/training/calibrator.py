"""Refits the calibration in the background, once the counts have stopped changing."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from math import inf

from nbwatch.model.classifier import Calibration, calibrate
from nbwatch.settings.schema import Settings
from nbwatch.store.examples import ExampleStore
from nbwatch.store.sums import Sums

_MAX_QUIET_SECONDS = 2
_MAX_STALE_SECONDS = 30
_QUIET_PER_FIT = 8  # keeps refitting to a small share of the time, however often edits come


def fit(sums: Sums) -> tuple[int, Calibration]:
    with sums.current() as counts:
        calibration = calibrate(counts, sums.store) if len(counts.labels) > 1 else {}
        return sums.store.revision(), calibration


class Calibrator:
    def __init__(self, settings: Settings, store: ExampleStore, wake: Callable[[], None]) -> None:
        self.is_fresh = settings.model == "classic"
        self._settings = settings
        self._store = store
        self._wake = wake
        self._thread = ThreadPoolExecutor(1)
        self._running: Future[tuple[int, Calibration]] | None = None
        self.fitted = store.calibration()[0]  # the revision that it was fitted to
        self._seen = -1
        self._changed_at = self._stale_since = inf
        self._fit_seconds = 0.0

    def step(self, now: float, *, urgent: bool) -> float:
        """Returns the seconds until it wants to be called again."""
        if self._settings.model == "classic":
            return inf
        if self._running and self._running.done():
            running, self._running = self._running, None
            self._store.set_fact("calibration", fitted := running.result())
            self.fitted, self._stale_since = fitted[0], inf
        revision = self._store.revision()
        self.is_fresh = revision == self.fitted
        if revision != self._seen:
            self._seen, self._changed_at = revision, now
        if self.is_fresh or self._running:
            return inf
        self._stale_since = min(self._stale_since, now)
        quiet = min(_QUIET_PER_FIT * self._fit_seconds, _MAX_QUIET_SECONDS)
        due = min(self._changed_at + quiet, self._stale_since + _MAX_STALE_SECONDS)
        if not urgent and now < due:
            return due - now
        self._running = self._thread.submit(self._fit)
        self._running.add_done_callback(lambda _: self._wake())
        return inf

    def close(self) -> None:
        self._thread.shutdown(wait=False)

    def _fit(self) -> tuple[int, Calibration]:
        started = time.monotonic()
        with ExampleStore(self._settings.model_file) as store:
            fitted = fit(Sums(store, low_memory=self._settings.low_memory))
        self._fit_seconds = time.monotonic() - started
        return fitted
