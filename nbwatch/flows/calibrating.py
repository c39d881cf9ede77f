"""The last stage for examples: refit the calibration once the counts have stopped changing."""

import time
from collections.abc import Callable

import anyio

from nbwatch.flows.board import Board, Snapshot
from nbwatch.flows.context import Context, Work
from nbwatch.training.learner import refit
from nbwatch.training.pause import Phase

_MAX_QUIET_SECONDS = 2
_MAX_STALE_SECONDS = 30
_QUIET_PER_FIT = 8  # keeps refitting to a small share of the time, however often edits come


async def calibrate(context: Context, on_fit: Callable[[int], None]) -> None:
    """`on_fit` is told the revision of the counts that each fit is of."""
    work, fit_seconds = Work("calibrating", context.settings.state), 0.0
    while True:
        await context.board.until(wants_fit)
        with anyio.move_on_after(_MAX_STALE_SECONDS):
            await _until_quiet(context.board, min(_QUIET_PER_FIT * fit_seconds, _MAX_QUIET_SECONDS))
        if wants_fit(context.board.now):
            started = time.monotonic()
            on_fit(await context.keep_trying(work, refit, context.store))
            fit_seconds = time.monotonic() - started


def wants_fit(now: Snapshot) -> bool:
    is_reading = now.pause.phase is Phase.READING and now.model.unread
    return now.model.revision > max(now.model.fitted, 0) and not is_reading


async def _until_quiet(board: Board, seconds: float) -> None:
    """Or until arrivals wait for the fit."""
    with anyio.CancelScope() as quiet:
        async for _, phase in board.values(lambda now: (now.model.revision, now.pause.phase)):
            if phase is Phase.FITTING:
                return
            quiet.deadline = anyio.current_time() + seconds
