"""The routes. GET only shows, and each POST is one call to the desk."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from nbwatch.desk.desk import Desk
from nbwatch.errors import NbwatchError
from nbwatch.web.actions import Actions
from nbwatch.web.pages import Pages
from nbwatch.web.upkeep import Upkeep


def make_app(desk: Desk) -> Starlette:
    upkeep = Upkeep(desk)
    pages = Pages(desk, upkeep)
    actions = Actions(desk, upkeep, pages.notes)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(upkeep.run)
            yield
            tasks.cancel_scope.cancel()

    return Starlette(
        routes=[
            Route("/", pages.to_do),
            Route("/sure", pages.sure),
            Route("/groups", pages.groups),
            Route("/filed", pages.filed),
            Route("/folders", pages.folders),
            Route("/state", pages.state),
            Route("/documents/{id}/place", pages.place),
            Route("/documents/{id}/pages/{index:int}", pages.picture),
            Route("/file", actions.file, methods=["POST"]),
            Route("/file-sure", actions.file_sure, methods=["POST"]),
            Route("/confirm", actions.confirm, methods=["POST"]),
            Route("/send-back", actions.send_back, methods=["POST"]),
            Route("/undo", actions.undo, methods=["POST"]),
            Mount("/static", StaticFiles(packages=[(__package__, "static")])),
        ],
        exception_handlers=dict.fromkeys((HTTPException, NbwatchError, OSError), pages.failure),
        lifespan=lifespan,
    )
