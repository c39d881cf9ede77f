"""Finishes the files that need OCR or more time. A file's pieces are shared among the workers.

The file with the fewest pieces goes first, so one page never waits behind a long scan.
"""

import asyncio
import heapq
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count
from typing import TypeVar
from weakref import WeakValueDictionary

import anyio

from nbwatch.flows.streams import flow
from nbwatch.reading.analysis import blame
from nbwatch.reading.files import (
    Failure,
    Job,
    Reading,
    Unfinished,
    read_blamed,
    read_patiently,
    read_piece,
)
from nbwatch.reading.scans.pieces import Known, Piece
from nbwatch.reading.unreadable import ToolError
from nbwatch.service.workers import WorkerDiedError, Workers

T = TypeVar("T")
Rank = tuple[int, int]  # its pieces at the start, then its turn


class Patience:
    def __init__(self, workers: Workers, job: Job) -> None:
        self._workers, self._job = workers, job
        self._free = workers.size
        self._queue: list[tuple[Rank, int, anyio.Event]] = []
        self._turns = count()
        self._by_content = WeakValueDictionary[str, anyio.Lock]()

    async def finish(self, file: Unfinished) -> Reading | Failure:
        """If a worker dies of it, another only takes the file's signature and digest."""
        rank = len(file.wanted), next(self._turns)
        try:
            try:
                return await self._read(file, rank)
            except WorkerDiedError as death:
                return await self._call(
                    rank, read_blamed, file.path, self._job, blame(death.status)
                )
        except WorkerDiedError:
            return Failure(file.path, ToolError(what="the workers that read it keep dying"))
        except OSError as error:
            return Failure(file.path, error)

    async def _read(self, file: Unfinished, rank: Rank) -> Reading:
        known: Known = {}

        async def add(piece: Piece) -> None:
            nonlocal known
            result = await self._call(rank, read_piece, file, self._job, known, piece)
            known = {**known, **result}

        lock = self._by_content.setdefault(file.digest or file.path, anyio.Lock(fast_acquire=True))
        wanted = () if lock.locked() else file.wanted  # a copy finds the first one's text cached
        async with lock:
            while True:
                async with flow(), anyio.create_task_group() as pieces:
                    for piece in wanted:
                        pieces.start_soon(add, piece)
                result = await self._call(rank, read_patiently, file, self._job, known)
                if isinstance(result, Reading):
                    return result
                file, wanted = result, result.wanted

    async def _call(self, rank: Rank, function: Callable[..., T], *arguments: object) -> T:
        async with self._worker(rank):
            return await asyncio.wrap_future(self._workers.submit(function, *arguments))

    @asynccontextmanager
    async def _worker(self, rank: Rank) -> AsyncIterator[None]:
        heapq.heappush(self._queue, waiter := (rank, next(self._turns), anyio.Event()))
        try:
            self._hand_out()
            await waiter[2].wait()
            yield
        finally:
            self._free += waiter[2].is_set()
            waiter[2].set()  # if it was cancelled while it waited, it is passed over
            self._hand_out()

    def _hand_out(self) -> None:
        while self._free and self._queue:
            if not (event := heapq.heappop(self._queue)[2]).is_set():
                self._free -= 1
                event.set()
