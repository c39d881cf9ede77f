"""The stage that reads files, in worker processes. Each path that goes in gives one result.

A file starts in the quick pool, in a batch. One that needs OCR, takes long or kills its worker goes
on in the patient pool, so it neither holds up nor harms the others.
"""

import asyncio
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import anyio

from nbwatch.flows.patience import Patience
from nbwatch.flows.streams import Input, Output, flow
from nbwatch.reading.files import Failure, Job, Reading, Unfinished, read_quickly
from nbwatch.reading.pools import Pools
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
        patience = Patience(self.pools.patient, self.job)

        async def send(attempts: list[Attempt]) -> None:
            self.pending -= len(attempts)
            self.files_read += len(attempts)
            await output.send(attempts)

        async def read_batch(paths: list[str]) -> None:
            results = await self._read_quickly(paths)
            # These wait without limit, so that a heap of scans never holds up text.
            for file in (result for result in results if isinstance(result, Unfinished)):
                self._slow += 1
                tasks.start_soon(finish, file)
            if done := [result for result in results if not isinstance(result, Unfinished)]:
                await send(done)
            slots.release()

        async def finish(file: Unfinished) -> None:
            attempt = await patience.finish(file)
            self._slow -= 1
            await send([attempt])

        async with anyio.create_task_group() as tasks:
            async for paths in files:
                self.pending += len(paths)
                for batch in self._batches(paths):
                    await slots.acquire()
                    tasks.start_soon(read_batch, batch)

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

    async def _read_quickly(self, paths: list[str]) -> Sequence[Attempt | Unfinished]:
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
                return [Unfinished(paths[0])]
            return [result for path in paths for result in await self._read_quickly([path])]
