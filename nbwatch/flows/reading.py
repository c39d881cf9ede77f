"""The stage that reads files, in worker processes. Each path that goes in gives one result.

A file starts in the quick pool, in a batch. One that needs OCR, takes long or kills its worker goes
on alone in the patient pool, so it neither holds up nor harms the others.
"""

import asyncio
from collections.abc import Iterator, Sequence
from math import inf
from typing import TYPE_CHECKING

import anyio

from nbwatch.flows.streams import Input, Output, flow
from nbwatch.reading.analysis import blame
from nbwatch.reading.files import Failure, Job, Reading, read_patiently, read_quickly
from nbwatch.reading.pools import Pools
from nbwatch.reading.unreadable import ToolError
from nbwatch.service.workers import WorkerDiedError

if TYPE_CHECKING:
    from nbwatch.reading.cluster import Cluster

Attempt = Reading | Failure

_BATCH_FILES = 128


class Reader:
    def __init__(self, pools: Pools, job: Job, cluster: "Cluster | None" = None) -> None:
        self.pools, self.job = pools, job
        self.pending = 0
        self.files_read = 0
        self._slow = 0
        self._cluster = cluster
        self._slots = cluster.size if cluster else 2 * pools.quick.size

    def has_backlog(self) -> bool:
        """Whether many more results are about to come."""
        return self.pending - self._slow > _BATCH_FILES

    async def read(self, files: Input[str], output: Output[Attempt]) -> None:
        slots = anyio.Semaphore(self._slots, fast_acquire=True)
        # These wait as bare paths, without limit, so that a heap of scans never holds up text.
        for_later, slow = anyio.create_memory_object_stream[str](inf)

        async def send(attempts: list[Attempt]) -> None:
            self.pending -= len(attempts)
            self.files_read += len(attempts)
            await output.send(attempts)

        async def read_batch(paths: list[str]) -> None:
            results = await self._read_quickly(paths)
            for path in (result for result in results if isinstance(result, str)):
                for_later.send_nowait(path)
                self._slow += 1
            if done := [result for result in results if not isinstance(result, str)]:
                await send(done)
            slots.release()

        async def read_slow_ones() -> None:
            async for path in slow:
                attempt = await self._read_patiently(path)
                self._slow -= 1
                await send([attempt])

        with for_later, slow:
            async with anyio.create_task_group() as patient:
                for _ in range(self.pools.patient.size):
                    patient.start_soon(read_slow_ones)
                async with anyio.create_task_group() as quick:
                    async for paths in files:
                        self.pending += len(paths)
                        for batch in self._batches(paths):
                            await slots.acquire()
                            quick.start_soon(read_batch, batch)
                for_later.close()

    async def read_all(self, paths: Sequence[str]) -> list[Attempt]:
        """Returns the results in the same order."""

        async def feed(output: Output[str]) -> None:
            await output.send(list(dict.fromkeys(paths)))

        async with flow() as stages:
            results: Input[Attempt] = stages.stage(self.read, stages.stage(feed))
            by_path = {result.path: result async for batch in results for result in batch}
        return [by_path[path] for path in paths]

    def _batches(self, paths: list[str]) -> Iterator[list[str]]:
        """They shrink toward the end, so that all the workers finish together."""
        start = 0
        while left := len(paths) - start:
            size = 1 if self._cluster else min(_BATCH_FILES, 4 + left // self._slots, left)
            yield paths[start : start + size]
            start += size

    async def _read_quickly(self, paths: list[str]) -> Sequence[Attempt | str]:
        """A file that must be read patiently comes back as its bare path."""
        if self._cluster and (
            far := await asyncio.wrap_future(self._cluster.read(paths[0], self.job))
        ):
            return [far]
        try:
            return await asyncio.wrap_future(self.pools.quick.submit(read_quickly, paths, self.job))
        except OSError as error:
            return [Failure(path, error) for path in paths]
        except WorkerDiedError:
            if len(paths) == 1:
                return paths
            return [result for path in paths for result in await self._read_quickly([path])]

    async def _read_patiently(self, path: str) -> Attempt:
        """If its worker dies of it, a second one only takes the file's signature and digest."""
        verdict = None
        try:
            for _ in range(2):
                try:
                    work = self.pools.patient.submit(read_patiently, path, self.job, verdict)
                    return await asyncio.wrap_future(work)
                except WorkerDiedError as death:
                    verdict = blame(death.status)
            raise ToolError(what="the workers that read it keep dying")
        except OSError as error:
            return Failure(path, error)
