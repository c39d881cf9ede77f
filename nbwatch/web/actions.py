"""What the page's forms do. Each ends by going back to a screen, with a note of what happened."""

from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode

from anyio import to_thread
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from nbwatch.desk.answers import Done
from nbwatch.desk.desk import Desk
from nbwatch.errors import NbwatchError, explain
from nbwatch.web.upkeep import Upkeep

_MAX_FORM_BYTES = 2**22
_SCREENS = ("/", "/groups", "/filed")
_GONE = "Nothing was done: it has been moved, changed or filed meanwhile."


class Note(NamedTuple):
    text: str
    is_problem: bool = False


class Actions:
    def __init__(self, desk: Desk, upkeep: Upkeep, notes: list[Note]) -> None:
        self._desk, self._upkeep, self._notes = desk, upkeep, notes

    async def file(self, request: Request) -> Response:
        """The folder and the name count if they were edited, and for the label that is chosen."""
        form = await _form(request)
        label = unquote(form.get("choice", ""), errors="surrogateescape") or form.get("label", "")
        offered = unquote(form.get("offered", ""), errors="surrogateescape")
        is_edited = form.get("edited") and label.strip() in ("", offered, form.get("typed"))
        place = (form.get("folder", ""), form.get("name", "")) if is_edited else None
        label = label or offered or form.get("folder", "")
        return await self._do(
            form, "Filed", lambda: self._desk.file(form.getlist("id"), label, place)
        )

    async def file_sure(self, request: Request) -> Response:
        form = await _form(request)
        return await self._do(form, "Filed", lambda: self._desk.file_sure(form.getlist("id")))

    async def confirm(self, request: Request) -> Response:
        form = await _form(request)
        return await self._do(form, "Learned", lambda: self._desk.confirm(form.getlist("id")))

    async def send_back(self, request: Request) -> Response:
        form = await _form(request)
        return await self._do(form, "Put back", lambda: self._desk.send_back(form.getlist("id")))

    async def undo(self, request: Request) -> Response:
        form = await _form(request)
        if not self._desk.undoable:
            return self._go(form.get("here", "/"), Note("There is nothing to undo."))
        return await self._do(form, "Put back", self._desk.undo, shows_it=True)

    async def _do(
        self, form: QueryParams, verb: str, work: Callable[[], Done], *, shows_it: bool = False
    ) -> Response:
        here = form.get("here", "/")
        try:
            done = await to_thread.run_sync(work)
        except (NbwatchError, OSError) as error:
            return self._go(here, Note(f"Nothing was done: {explain(error)}.", is_problem=True))
        await self._upkeep.teach(done)
        if shows_it and done.entries:
            screen = "/groups" if done.entries[1:] else "/"
            return self._go(f"{screen}?at={done.entries[0].document}", _told(verb, done))
        return self._go(here if done.problems else form.get("next", here), _told(verb, done))

    def _go(self, address: str, note: Note) -> Response:
        screen, _, query = address.partition("?")
        self._notes.append(note)
        kept = dict(parse_qsl(query)) | {"note": str(len(self._notes) - 1)}
        return RedirectResponse(f"{screen if screen in _SCREENS else '/'}?{urlencode(kept)}", 303)


def _told(verb: str, done: Done) -> Note:
    if len(done.entries) == 1:
        text = f"{verb} {done.entries[0].file} as {done.entries[0].destination}."
    else:
        labels = {entry.label for entry in done.entries}
        under = f" under {labels.pop()}" if len(labels) == 1 and all(labels) else ""
        text = f"{verb} {len(done.entries):,} documents{under}." if done.entries else ""
    if done.problems:
        return Note(f"{text} There is a problem: {done.problems[0]}.".strip(), is_problem=True)
    return Note(text or _GONE)


async def _form(request: Request) -> QueryParams:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _MAX_FORM_BYTES:
            raise HTTPException(413, "That is more than one answer can hold.")
    return QueryParams(body.decode(errors="replace"))
