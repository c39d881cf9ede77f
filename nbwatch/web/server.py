"""Serves the review page on loopback, until it is interrupted."""

import errno
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from nbwatch.desk.desk import Desk
from nbwatch.errors import NbwatchError
from nbwatch.web.app import make_app
from nbwatch.web.guard import Guard, Keys
from nbwatch.workspace.workspace import Workspace

_STOP_SECONDS = 3


def serve(
    workspace: Workspace, port: int, announce: Callable[[str], None], *, browse: bool
) -> None:
    """With port 0 it takes a free one."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else "that is not allowed"
        raise NbwatchError(f"cannot listen on port {port}: {cause}; choose another") from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        keys, desk = Keys(port := listener.getsockname()[1]), Desk(workspace)
        announce(f"http://127.0.0.1:{port}/?token={keys.token}")
        if browse:
            address = f"http://127.0.0.1:{port}/?token={keys.once}"
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(
            Guard(make_app(desk), keys),
            log_level="error",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_STOP_SECONDS,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
