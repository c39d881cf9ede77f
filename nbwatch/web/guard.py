"""Who may see the page. It shows private documents, so every request passes through here."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nbwatch.fs.linux import owner_of_connection

_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?")  # a tunnel has its own port
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Keys:
    """The token of the printed address, and one that opens the page only once.

    The second goes on the browser's command line, which other users can read. A browser also gives
    the cookie to every other port of this machine, so it counts only from a user who had a token.
    """

    def __init__(self, port: int) -> None:
        self.token, self.once, self.session = (secrets.token_urlsafe(24) for _ in range(3))
        self.port, self.cookie = port, f"nbwatch-{port}"
        self.users: set[int | None] = set()

    def opens(self, given: str) -> bool:
        if _is_equal(given, self.once):
            self.once = secrets.token_urlsafe(24)
            return True
        return _is_equal(given, self.token)


class Guard:
    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app, self._keys = app, keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        request, keys = Request(scope), self._keys
        refusal = _foreign(request)
        has_token = not refusal and keys.opens(request.query_params.get("token", ""))
        user = owner_of_connection(request.client.port, keys.port) if request.client else None
        if has_token:
            keys.users.add(user)
        has_cookie = user in keys.users and _is_equal(
            request.cookies.get(keys.cookie, ""), keys.session
        )
        if not (refusal or has_token or has_cookie):
            refusal = "Open the address that `nbwatch review` printed, with its token."

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                (headers := MutableHeaders(scope=message)).update(_HEADERS)
                if has_token:
                    cookie = f"{keys.cookie}={keys.session}; Path=/; HttpOnly; SameSite=Strict"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        app: ASGIApp | Response = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, send_guarded)


def _is_equal(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _foreign(request: Request) -> str:
    """Returns why it is refused, if it was made by another site or under another name."""
    host = request.headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return "This page answers only to 127.0.0.1 or localhost."
    is_ours = request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    if request.headers.get("origin", f"http://{host}") != f"http://{host}" or not (
        is_ours or (request.method == "GET" and "token" in request.query_params)
    ):
        return "This page answers no other site."
    return ""
