"""The way of a correction: follow the move, tell it from tidying, teach the lesson."""

import anyio

from nbwatch.flows.context import Context, Work
from nbwatch.flows.streams import Input, Output, flow, gathered
from nbwatch.tracking.lessons import teach_due
from nbwatch.tracking.moves import Followed
from nbwatch.tracking.tidying import GAP_SECONDS, activity, sort_out_moves
from nbwatch.watching.tree import Tree, outermost

_GATHER_SECONDS = 0.25  # lets both ends of a move be seen together
_MAX_RUN_SECONDS = 30
_RETRY_SECONDS = 3
_LOOK: list[str] = []


class Corrections:
    """Its streams carry only word that there is work. The ledger says which, so none is lost."""

    def __init__(self, context: Context) -> None:
        self._context, self._store = context, context.store
        # The examples flow follows documents in the training tree, before it learns them.
        self._trees = [
            tree for tree in (context.sorted, context.unsure) if tree is not context.train
        ]

    async def run(self) -> None:
        async with flow() as stages:
            moved = stages.stage(self._follow_moves)
            decided = stages.stage(self._tell_from_tidying, moved)
            await self._teach(decided)

    async def _follow_moves(self, output: Output[str]) -> None:
        """A task for each tree, so that one on a stalled mount holds up no other."""
        await output.send(_LOOK)  # an earlier run may have left moves or lessons
        async with anyio.create_task_group() as tasks:
            for tree in self._trees:
                tasks.start_soon(self._follow_tree, tree, output)
            if self._context.is_live:
                async for _ in self._context.board.values(lambda now: (now.moves, now.last_entry)):
                    await output.send(_LOOK)

    async def _follow_tree(self, tree: Tree, output: Output[str]) -> None:
        def follow(scopes: list[str]) -> Followed:
            with self._store.paths() as paths:
                scans = {scope: tree.scan(paths, scope) for scope in scopes}
                return self._context.tracker.follow(paths, tree.scanner.root, scans)

        prefix = f"{self._context.settings.place(tree.scanner.root)}/"
        async for _ in tree.changes():
            await anyio.sleep(_GATHER_SECONDS if tree.is_live else 0)
            if not (hints := tree.take()):
                continue
            work = Work("correcting", tree.scanner.root)
            followed = await self._context.keep_trying(work, follow, outermost(hints))
            for place in followed.look_again:
                tree.hint(place.removeprefix(prefix), after_seconds=_RETRY_SECONDS)
            self._log_tidied(followed.tidied)
            self._context.look_at_examples(followed.moved)
            if followed.moved:
                await output.send(_LOOK)

    async def _tell_from_tidying(self, moved: Input[str], output: Output[str]) -> None:
        """A move between labels waits until no more have followed it."""
        context, work = self._context, Work("correcting", self._context.settings.state)
        async for _ in gathered(moved, enough=1):
            await output.send(_LOOK)  # a move out of unsure/ need not wait
            if not (now := await context.keep_trying(work, activity, self._store)):
                continue
            with anyio.move_on_after(_MAX_RUN_SECONDS):
                while context.is_live:
                    await anyio.sleep(self._seconds_to_see_a_move())
                    before, now = now, await context.keep_trying(work, activity, self._store)
                    if now == before:
                        break
            self._log_tidied(await context.keep_trying(work, sort_out_moves, self._store))
            await output.send(_LOOK)

    async def _teach(self, decided: Input[str]) -> None:
        """A lesson that cannot be taught just now stays due, and is tried again."""
        context, problems = self._context, list[str]()
        while True:
            with anyio.move_on_after(_RETRY_SECONDS if problems and context.is_live else None):
                if await anext(decided, None) is None:
                    return
            work = Work("correcting", context.settings.train)
            entries, problems = await context.keep_trying(work, teach_due, self._store)
            for entry in entries:
                context.log.info(
                    entry.event, file=entry.file, label=entry.label, example=entry.destination
                )
            context.look_at_examples(entry.destination for entry in entries)
            if context.board.report("lessons", *problems[:10]) and problems:
                context.log.warning("will_retry", problem=problems[0])

    def _seconds_to_see_a_move(self) -> float:
        polled = [t.poll_seconds for t in self._context.trees.values() if t.mode == "scans"]
        return GAP_SECONDS + _GATHER_SECONDS + max(polled, default=0)

    def _log_tidied(self, files: int) -> None:
        if files:
            self._context.log.info("tidied", files=files, note="not learned until confirmed")
