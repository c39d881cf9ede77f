"""Who may see the page, and what a request can do."""

import socket
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest

from tests.reading import makers
from tests.support import GIBBERISH, Space, files_in, needs_root, put, wait_for
from tests.web.page import review

SCREENS = [
    "/",
    "/groups",
    "/filed",
    "/folders",
    "/sure",
    "/state",
    "/static/script.js",
    "/documents/1/pages/0",
]
ACTIONS = ["/file", "/file-sure", "/confirm", "/send-back", "/undo"]


class Client:
    def __init__(self, address):
        self.host, self.query = urlsplit(address).netloc, urlsplit(address).query

    def ask(self, path, form=None, *, token=True, **headers):
        connection = HTTPConnection(self.host)
        path += f"{'&' if '?' in path else '?'}{self.query}" * token
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(
            "GET" if form is None else "POST", path, form and urlencode(form), headers
        )
        response = connection.getresponse()
        response.text = response.read().decode(errors="replace")
        connection.close()
        return response


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    space = Space(tmp_path_factory.mktemp("guard") / "space")
    space.teach("bills", "medical")
    space.drop("secret.pdf", makers.pdf(GIBBERISH))
    space.run("run", "--once")
    with review(space.root) as address:
        yield space, Client(address)
    assert (files_in(space.unsure), files_in(space.sorted)) == (["secret.pdf"], [])


@pytest.mark.parametrize("path", SCREENS)
def test_every_request_needs_the_token_or_its_cookie(served, path):
    _, client = served
    allowed = client.ask(path)
    cookie, *attributes = allowed.getheader("Set-Cookie").split("; ")
    assert {"HttpOnly", "SameSite=Strict"} <= set(attributes)
    assert allowed.status == client.ask(path, token=False, Cookie=cookie).status == 200
    assert "default-src 'none'; script-src 'self'" in allowed.getheader("Content-Security-Policy")
    for refused in (
        client.ask(path, token=False),
        client.ask(f"{path}?token=%C3%A9", token=False),
        client.ask(path, token=False, Cookie=f"{cookie}x"),
        client.ask(path, token=False, Cookie=cookie, Sec_Fetch_Site="same-site"),
        client.ask(path, Host="example.org"),
        client.ask(path, Host="localhost.example.org"),
        client.ask(path, Origin="http://example.org"),
    ):
        assert (refused.status, refused.getheader("Set-Cookie")) == (403, None)
        assert "secret" not in refused.text


@needs_root
def test_the_cookie_is_of_no_use_to_another_user(served):
    _, client = served
    cookie = client.ask("/").getheader("Set-Cookie").partition(";")[0]
    assert client.ask(f"/?token={cookie.partition('=')[2]}", token=False).status == 403
    script = (
        "import http.client as h, encodings.idna, os, sys; os.setuid(int(sys.argv[1]));"
        f"c = h.HTTPConnection({client.host!r});"
        f"c.request('GET', '/', None, {{'Cookie': {cookie!r}}});"
        "print(c.getresponse().status)"
    )
    answers = [
        subprocess.check_output([sys.executable, "-c", script, uid]) for uid in ("0", "61001")
    ]
    assert answers == [b"200\n", b"403\n"]


@pytest.mark.parametrize("path", ACTIONS)
def test_only_a_post_from_the_page_itself_changes_anything(served, path):
    _, client = served
    form = {"id": 1, "label": "bills"}
    assert client.ask(f"{path}?{urlencode(form)}").status == 405
    assert client.ask(path, form, token=False).status == 403
    for origin in ("http://example.org", "null", "http://127.0.0.1:1"):
        assert client.ask(path, form, Origin=origin).status == 403


@pytest.mark.parametrize(
    "typed",
    [
        *(
            {"label": label}
            for label in ("..", "../x", "/tmp/x", "a//b", ".hidden", "a\0b", "x" * 300)
        ),
        {"label": "@eaDir"},
        {"choice": "..%2Fx"},
        *({"folder": "bills", "name": name} for name in ("../x", "..", ".x", "", "é" * 200)),
        *({"folder": folder, "name": "x"} for folder in ("bills/../..", "/tmp", "")),
    ],
    ids=lambda typed: str(typed)[:30],
)
def test_what_is_typed_cannot_leave_its_folder(served, typed):
    _, client = served
    edits = {"edited": "yes", "offered": "bills"} if "folder" in typed else {}
    response = client.ask("/file", {"id": 1, "here": "//example.org"} | edits | typed)
    assert response.getheader("Location").startswith("/?note=")
    assert "Nothing was done: a " in client.ask(response.getheader("Location")).text


@pytest.mark.parametrize("key", ["99", "9" * 30, "..%2F..%2Fetc%2Fpasswd", "unsure%2Fsecret.pdf"])
def test_documents_are_addressed_by_id_alone(served, key):
    assert served[1].ask(f"/documents/{key}/pages/0").status == 404


def test_it_listens_on_loopback_only(served):
    port = int(served[1].host.partition(":")[2])
    with socket.create_server(("127.0.0.2", port)):  # which would be in use too
        pass
    refusal = served[0].run("review", "--no-browser", "--port", port, status=1)
    assert "in use" in refusal.stderr


def test_the_browser_gets_an_address_that_works_once(space, monkeypatch):
    script = put(
        space.root / "browser",
        f'#!/bin/sh\necho "$1" >{space.root}/new; mv {space.root}/new {space.root}/opened',
    )
    script.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(script))
    with review(space.root, "--port", "0") as address:
        wait_for((space.root / "opened").exists)
        client = Client(opened := (space.root / "opened").read_text().strip())
        assert opened != address
        assert [client.ask("/").status, client.ask("/").status] == [200, 403]


def test_the_daemon_loads_none_of_it():
    script = "import sys, nbwatch.cli.main, nbwatch.daemon.process; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"starlette", "uvicorn", "jinja2", "nbwatch.web", "nbwatch.desk"}.intersection(
        loaded
    )
