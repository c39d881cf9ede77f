"""Joining stages into a flow."""

from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import Any, TypeVar

import anyio
from anyio.abc import TaskGroup
from anyio.from_thread import start_blocking_portal
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream

T = TypeVar("T")
Input = MemoryObjectReceiveStream[list[T]]
Output = MemoryObjectSendStream[list[T]]

_BATCHES_IN_A_STREAM = 64
_GATHER_SECONDS = 0.25


class Flow:
    def __init__(self, tasks: TaskGroup, streams: ExitStack) -> None:
        self._tasks = tasks
        self._streams = streams

    def stage(self, function: Callable[..., Awaitable[None]], *inputs: object) -> Input[Any]:
        """Start `function(*inputs, output)`. The stream that it returns ends when that does."""
        output, stream = anyio.create_memory_object_stream[list[Any]](_BATCHES_IN_A_STREAM)

        async def run() -> None:
            with output:
                await function(*inputs, output)

        self._tasks.start_soon(run)
        return self._streams.enter_context(stream)

    def background(
        self, function: Callable[..., Coroutine[Any, Any, Any]], *arguments: object
    ) -> None:
        """Start a task that runs for as long as the flow does."""
        self._tasks.start_soon(function, *arguments)


@asynccontextmanager
async def flow() -> AsyncIterator[Flow]:
    """Its tasks end with its block. If one fails, that error is raised, and not a group."""
    with ExitStack() as streams:
        try:
            async with anyio.create_task_group() as tasks:
                yield Flow(tasks, streams)
                tasks.cancel_scope.cancel()
        except BaseExceptionGroup as errors:
            first: BaseException = errors
            while isinstance(first, BaseExceptionGroup):
                first = first.exceptions[0]
            raise first from first.__cause__


async def gathered(
    stream: Input[T], enough: int, more_coming: Callable[[], bool] = lambda: False
) -> AsyncIterator[list[T]]:
    """Joins batches, so that under load they share one commit. It waits only if more are coming."""
    async for batch in stream:
        items = list(batch)
        if more_coming() or stream.statistics().current_buffer_used:
            with (
                suppress(anyio.WouldBlock, anyio.EndOfStream),
                anyio.move_on_after(_GATHER_SECONDS),
            ):
                while len(items) < enough:
                    items += await stream.receive() if more_coming() else stream.receive_nowait()
        yield items


def run_to_end(function: Callable[..., Awaitable[T]], *arguments: object) -> T:
    """For a caller that is not async. It works also where a loop is running, as in a notebook."""
    with start_blocking_portal() as portal:
        return portal.call(function, *arguments)
