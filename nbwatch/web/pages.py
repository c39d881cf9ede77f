"""The screens. They change nothing, and each runs in a thread."""

from itertools import chain
from urllib.parse import quote, urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from nbwatch.desk.desk import Desk
from nbwatch.desk.items import Item
from nbwatch.errors import SettingsError, explain
from nbwatch.insight.templating import environment
from nbwatch.service.escaping import printable
from nbwatch.web.actions import Note
from nbwatch.web.upkeep import Upkeep

_PAGE_PIXELS, _THUMBNAIL_PIXELS = 1100, 320
_TEXT_CHARACTERS, _THUMBNAIL_CHARACTERS = 20_000, 400
_CARDS = 48
_GROUP_CARDS = 200
_GROUPS_LISTED = 12


class Pages:
    def __init__(self, desk: Desk, upkeep: Upkeep) -> None:
        self.notes: list[Note] = []
        self._desk, self._backlog, self._upkeep = desk, desk.backlog, upkeep
        self._templates = environment(__package__)
        self._templates.filters["key"] = lambda name: quote(name, errors="surrogateescape")

    def to_do(self, request: Request) -> Response:
        """One document: the one asked for, which may be a filed one, or else the first."""
        keys, asked = list(self._backlog.items), request.query_params.get("at", "")
        item = next(filter(None, map(self._desk.item, chain([asked], keys))), None)
        if not item:
            return self._render(request, "to_do", item=None, status=self._desk.workspace.status())
        is_waiting = item.id in keys
        at = keys.index(item.id) if is_waiting else 0
        return self._render(
            request,
            "to_do",
            item=item,
            place=self._desk.settings.place(item.path),
            number=is_waiting and at + 1,
            following=f"/?at={keys[(at + 1) % len(keys)]}" if is_waiting and keys[1:] else "",
            preceding=f"/?at={keys[at - 1]}" if is_waiting and keys[1:] else "",
            advice=self._desk.advice(item),
            preview=self._desk.previews([item], _TEXT_CHARACTERS)[0],
            labels=self._desk.labels(),
        )

    def sure(self, request: Request) -> Response:
        sure = self._backlog.sure()
        shown = [item for item, _ in sure[:_CARDS]]
        cards = zip(sure, self._desk.previews(shown, _THUMBNAIL_CHARACTERS), strict=False)
        return self._render(request, "sure", cards=list(cards), more=sure[_CARDS:])

    def groups(self, request: Request) -> Response:
        asked = request.query_params.get("at", "")
        state = self._state()  # taken first, so that any later progress counts as news
        if self._backlog.awaits_grouping(asked) or not (groups := self._backlog.groups()):
            return self._render(request, "groups", group=None, state=state)
        at = next((n for n, g in enumerate(groups) if any(i.id == asked for i in g.items)), 0)
        items = groups[at].items[:_GROUP_CARDS]
        return self._render(
            request,
            "groups",
            group=groups[at],
            number=at + 1,
            total=len(groups),
            listed=list(enumerate(groups, 1))[max(0, at - _GROUPS_LISTED + 2) :][:_GROUPS_LISTED],
            following=f"/groups?at={groups[(at + 1) % len(groups)].items[0].id}",
            preceding=f"/groups?at={groups[at - 1].items[0].id}",
            cards=list(zip(items, self._desk.previews(items, _THUMBNAIL_CHARACTERS), strict=True)),
            words=self._desk.shared_words(groups[at]),
            advice=self._desk.advice(items[0]),
            labels=self._desk.labels(),
        )

    def filed(self, request: Request) -> Response:
        wanted = {
            key: request.query_params.get(key, "").strip() for key in ("label", "name", "day")
        }
        skip = _number(request.query_params.get("skip", ""))
        found = self._desk.filed(skip, _CARDS + 1, **wanted)
        previews = self._desk.previews([item for item, _ in found[:_CARDS]], _THUMBNAIL_CHARACTERS)
        return self._render(
            request,
            "filed",
            cards=list(zip(found, previews, strict=False)),
            wanted=wanted,
            following=len(found) > _CARDS
            and f"/filed?{urlencode(wanted | {'skip': skip + _CARDS})}",
            preceding=skip and f"/filed?{urlencode(wanted | {'skip': max(0, skip - _CARDS)})}",
            labels=self._desk.labels(),
        )

    def folders(self, request: Request) -> Response:
        status = self._desk.workspace.status()
        return self._render(request, "folders", status=status, assessment=self._upkeep.assessment)

    async def state(self, request: Request) -> Response:
        """The page asks every few seconds, to see whether it is out of date."""
        self._upkeep.is_watched()
        if request.query_params.get("screen") == "folders":
            self._upkeep.wants_assessment()
        at = request.query_params.get("at", "")
        return JSONResponse(self._state() | {"gone": bool(at) and at not in self._backlog.items})

    def place(self, request: Request) -> Response:
        try:
            found = self._desk.place(self._item(request), request.query_params.get("label", ""))
        except SettingsError as error:
            return JSONResponse({"problem": printable(str(error))})
        if not found:
            return JSONResponse({"problem": "it cannot be opened just now"})
        label, (_, folder, name, _) = found
        offered = quote(label, errors="surrogateescape")
        return JSONResponse(
            {"offered": offered, "folder": printable(folder), "name": printable(name)}
        )

    def picture(self, request: Request) -> Response:
        width = _THUMBNAIL_PIXELS if "small" in request.query_params else _PAGE_PIXELS
        if not (
            jpeg := self._desk.picture(self._item(request), request.path_params["index"], width)
        ):
            raise HTTPException(404, "That page cannot be shown.")
        return Response(jpeg, media_type="image/jpeg")

    def failure(self, request: Request, error: Exception) -> Response:
        code, cause = 500, explain(error)
        if isinstance(error, HTTPException):
            code, cause = error.status_code, error.detail
        response = self._render(request, "failure", cause=cause)
        response.status_code = code
        return response

    def _item(self, request: Request) -> Item:
        if not (item := self._desk.item(request.path_params["id"])):
            raise HTTPException(404, "That document has been moved or deleted.")
        return item

    def _state(self) -> dict[str, object]:
        backlog, upkeep = self._backlog, self._upkeep
        return {
            "waiting": len(backlog.items),
            "groups": len(backlog.groups()),
            "sure": len(backlog.sure()),
            "busy": backlog.is_busy or upkeep.is_learning,
            "history": backlog.last_entry,
            "assessed": upkeep.assessed,
            "problem": printable(" ".join({*upkeep.problems.values()})),
        }

    def _render(self, request: Request, screen: str, **values: object) -> Response:
        query = {k: v for k, v in request.query_params.items() if k not in ("token", "note")}
        asked = request.query_params.get("note", "")
        page = self._templates.get_template(f"{screen}.html").render(
            {"state": self._state()} | values,
            screen=screen,
            here=f"{request.url.path}?{urlencode(query)}".removesuffix("?"),
            notes=self.notes[_number(asked) :][:1] if asked else [],
            may_undo=bool(self._desk.undoable),
            settings=self._desk.settings,
        )
        return HTMLResponse(page)


def _number(text: str) -> int:
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 10 else 0
