import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pensieve.app.people.pictures import LARGEST_BYTES, Pictures, download, is_allowed
from pensieve.people.identity import Identity, identity_of
from pensieve.sources.connections.items import Participant

from support import eventually

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)
AT_SLACK, AT_GITHUB = (
    "https://avatars.slack-edge.com/a.png",
    "https://avatars.githubusercontent.com/a",
)
ADA = [Identity("github", "a", picture=AT_GITHUB), Identity("slack", "U1", picture=AT_SLACK)]
REPLIES = {
    "/picture": (200, PNG),
    "/drawing": (200, b"<svg xmlns='http://www.w3.org/2000/svg'/>"),
    "/vast": (200, PNG + bytes(LARGEST_BYTES)),
    "/moved": (302, PNG),
    "/gone": (404, PNG),
}


class Host(BaseHTTPRequestHandler):
    def do_GET(self):
        status, content = REPLIES[self.path]
        self.send_response(status)
        self.send_header("Content-Type", "image/png")
        self.send_header("Location", "/picture")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def test_only_a_small_bitmap_is_taken_and_no_redirect_is_followed(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        found = {path: download(f"http://127.0.0.1:{server.server_port}{path}") for path in REPLIES}
        server.shutdown()
    assert found == dict.fromkeys(REPLIES) | {"/picture": PNG}


@pytest.mark.parametrize(
    "url",
    [
        "http://avatars.slack-edge.com/a.png",
        "https://avatars.slack-edge.com.example.com/a.png",
        "https://avatars.slack-edge.com@example.com/a.png",
        "https://avatars.slack-edge.com:8443/a.png",
        "https://avatars.slack-edge.com\n/a.png",
        "https://[/",
        AT_GITHUB,
        "",
    ],
)
def test_an_address_must_be_the_services_own(url):
    assert not is_allowed("slack", url)


def test_only_a_login_on_github_itself_names_a_picture():
    ada = Participant("author", "github", "ada")
    assert is_allowed("github", identity_of(ada, "https://github.com/a/b/pull/1").picture)
    assert not identity_of(ada, "https://git.example.com/a/b/pull/1").picture


def settled(pictures):
    pictures.version(ADA)
    eventually(lambda: not pictures.is_busy)
    return pictures.version(ADA)


def test_nothing_is_fetched_until_the_connection_is_on_and_slack_then_leads(tmp_path):
    on, asked = set(), []
    pictures = Pictures(
        tmp_path / "people", on.__contains__, lambda url: asked.append(url) or url.encode()
    )
    assert (settled(pictures), asked, pictures.read(ADA)) == ("", [], None)
    on.add("github")
    first = settled(pictures)
    assert pictures.read(ADA) == AT_GITHUB.encode()
    on.add("slack")
    assert settled(pictures) not in ("", first)
    assert pictures.read(ADA) == AT_SLACK.encode()
    assert asked == [AT_GITHUB, AT_SLACK]

    pictures.keep_only(lambda: ADA[:1])
    assert [each.read_text() for each in (tmp_path / "people").iterdir()] == [AT_GITHUB]


def test_a_failure_is_not_tried_again_at_once(tmp_path):
    asked = []
    pictures = Pictures(tmp_path, lambda _: True, asked.append)
    assert settled(pictures) == settled(pictures) == ""
    assert asked == [AT_SLACK, AT_GITHUB]
