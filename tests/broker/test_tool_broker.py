"""Registering, granting and calling, against services on loopback."""

import gzip
import json
import socket
import time
from base64 import b64decode, b64encode
from dataclasses import asdict, replace
from itertools import repeat
from urllib.parse import parse_qsl, quote

import pytest
import yaml
from fake_oauth import Served
from sqlalchemy import Table, func, select

from pensieve.app.commons import Commons, Hosting
from pensieve.core.access import OWNER, Principal, Right
from pensieve.core.errors import (
    ConflictError,
    ForbiddenError,
    InvalidRequestError,
    MissingScopeError,
    NotFoundError,
    PensieveError,
)
from pensieve.core.schema import broker as schema
from pensieve.workspace.broker.addresses import is_public
from pensieve.workspace.broker.log import CallLog
from pensieve.workspace.broker.records import ToolChanges
from pensieve.workspace.services import Call

from broker_support import KEY, PHOTO, Desk, document, kennel, member, recording

SECRET = "s3cr3t/with+odd&chars"
BEARER = {"kind": "bearer", "secret": SECRET}
ADA, BOB = member("ada"), member("bob")


@pytest.fixture
def desk(commons):
    return Desk(commons)


@pytest.fixture
def service():
    with recording() as seen:
        yield seen


@pytest.fixture
def elsewhere():
    with recording() as seen:
        yield seen


def change(desk, asker=OWNER, **fields):
    return desk.broker.tools.change(asker, "things", ToolChanges(**fields))


def everything_stored(desk):
    tables = [each for each in vars(schema).values() if isinstance(each, Table)]
    with desk.commons.database.connect() as connection:
        return str([connection.execute(select(each)).all() for each in tables])


def test_a_fastapi_app_from_its_own_document(desk):
    with Served().serve(kennel()) as app:
        credential = {"kind": "header", "name": "X-API-Key", "secret": KEY}
        tool = desk.register(None, document_url=f"{app.base}/openapi.json", credential=credential)
        assert (tool.name, tool.description, tool.target) == ("dog-api", "Breeds of dog.", app.base)
        desk.grant(tool.id, bot := desk.agent())
        listing = desk.specs(bot)["dog-api"]["methods"][0]
        assert (listing["name"], list(listing["params"]["properties"])) == ("listBreeds", ["limit"])

        def call(method, **params):
            return desk.call(method, params, tool.id, bot)

        assert call("listBreeds", limit=1) == [{"name": "Akita", "size": "large", "parent": None}]
        call("addBreed", body={"name": "Löwchen & co?", "size": "small"})
        assert call("getBreed", name="Löwchen & co?")["size"] == "small"
        assert call("removeBreed", name="Akita") is None
        assert b64decode(call("getPhoto", name="Beagle")["base64"]) == PHOTO
        assert call("addNote", body={"text": "é=1", "tags": ["a", "b"]}) == "é=1 ['a', 'b']"
        photos = [{"base64": b64encode(PHOTO).decode(), "filename": "a.png"}, {"text": "é"}]
        assert call("addPhotos", body={"photos": photos, "caption": "Two"})["files"] == [
            ["a.png", "application/octet-stream", PHOTO.hex()],
            ["photos", "application/octet-stream", "c3a9"],
        ]
        missing = desk.error("getBreed", {"name": "Akita"}, tool.id, bot)
        assert (missing["code"], missing["data"]["status"]) == (-32005, 404)
        assert missing["data"]["body"] == {"detail": "No such breed"}
        invalid = desk.error("addBreed", {"body": {"name": "x", "size": "huge"}}, tool.id, bot)
        assert invalid["code"] == -32602
        assert "body.size: the value is not one of ['small', 'large']" in invalid["message"]
        # This server decodes a path before it routes it.
        assert desk.error("getBreed", {"name": "Beagle/photo"}, tool.id, bot)["code"] == -32602


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it(desk, encoding):
    about = "Les crêpes du café, à déguster très chaudes."
    text = yaml.safe_dump(document(info={"description": about}), allow_unicode=True)
    saved = b64encode(text.replace("\n", "\r\n").encode(encoding)).decode()
    assert desk.register(document_base64=saved).description == about


def test_an_agent_sees_and_calls_only_what_it_is_granted(desk, service):
    secret = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Plan"}}}}
    given = document(url=service.url, components={"schemas": {"Plan": {"type": "object"}}})
    given["paths"]["/things"]["post"]["requestBody"] = secret
    tool, bot = desk.register(document=given), desk.agent()
    assert set(desk.specs(bot)) == {"tables", "files"}
    assert desk.error("list", who=bot)["message"].startswith("Tool is not connected")
    assert desk.error("list", tool="nothing\0", who=bot)["code"] == -32001

    desk.grant("things", bot, ["list"])
    spec = desk.specs(bot)["things"]
    assert (spec["toolId"], [m["name"] for m in spec["methods"]], spec["types"]) == (
        tool.id,
        ["list"],
        {},
    )
    assert desk.call("list", who=bot) == {"ok": True}
    assert {desk.error(name, who=bot)["code"] for name in ("add", "other")} == {-32001}
    assert desk.error("list", who=replace(bot, rights=frozenset({Right.FILES})))["code"] == -32000
    assert desk.error("list", who=desk.agent("stranger"))["code"] == -32001
    assert len(service.requests) == 1

    assert desk.grant("things", bot, ["add"]).methods == ["list", "add"]
    assert desk.grant("things", bot, ["add"], only=True).methods == ["add"]
    assert desk.grant("things", bot).methods is None
    assert desk.error("other", who=bot)["code"] == -32002
    assert desk.broker.grants.revoke(OWNER, "things", "BOT", ["add"]).methods == ["list"]
    with pytest.raises(InvalidRequestError):
        desk.grant("things", bot, [])
    desk.commons.accounts.agents.delete(OWNER, bot.agent)
    assert desk.error("list", who=bot)["code"] == -32001


def test_a_change_holds_at_once_on_another_replica(desk, service):
    one = desk.commons
    other = Desk(Commons(one.data, one.database, one.settings, one.hosting))
    desk.register(document=document(url=service.url), credential=BEARER)
    desk.grant("things", bot := desk.agent())
    other.call("list", who=bot)
    change(desk, credential={"kind": "bearer", "secret": "the-next-one"})
    other.call("list", who=bot)
    assert service.requests[-1].headers["authorization"] == "Bearer the-next-one"
    desk.broker.grants.revoke(OWNER, "things", "bot")
    assert other.error("list", who=bot)["code"] == -32001
    desk.grant("things", bot)
    desk.broker.tools.remove(OWNER, "things")
    assert other.error("list", who=bot)["code"] == -32001
    other.commons.close()


def test_a_refresh_slips_nothing_into_a_grant_and_never_moves_the_tool(desk, service, elsewhere):
    def refreshed(paths):
        service.answer = lambda _: (200, {}, document(paths, url=elsewhere.url))
        return desk.broker.tools.change(OWNER, "things", ToolChanges(), refresh=True)

    service.answer = lambda _: (200, {}, document(url="/"))
    desk.register(document_url=f"{service.url}/doc?key=abcdefghijkl", credential=BEARER)
    change(desk, description="Ours", method_descriptions={"list": "Our words"})
    desk.grant("things", narrow := desk.agent("narrow"), ["list", "add"])
    desk.grant("things", wide := desk.agent("wide"))
    wipe = {"delete": {"operationId": "list"}, "put": {"operationId": "add"}}
    tool = refreshed({"/all": wipe, "/things": {"get": {"operationId": "list"}}})
    assert (tool.added, tool.removed, tool.target) == (["list2", "add"], ["add"], service.url)
    assert tool.document_url == f"{service.url}/doc?…"
    spec = desk.specs(narrow)["things"]
    assert [(m["name"], m["description"]) for m in spec["methods"]] == [("list", "Our words")]
    assert spec["service"]["description"] == "Ours"
    assert desk.error("add", who=narrow)["code"] == -32001
    assert len(desk.specs(wide)["things"]["methods"]) == 3
    refreshed(None)
    assert desk.error("add", who=narrow)["code"] == -32001

    service.answer = lambda _: (200, {}, b"<html>Down for repairs")
    with pytest.raises(InvalidRequestError):
        desk.broker.tools.change(OWNER, "things", ToolChanges(name="new"), refresh=True)
    assert desk.broker.tools.get(OWNER, "things").method_count == 2
    assert not elsewhere.requests


def test_a_name_is_one_tools(desk):
    desk.register("Dog API", document=document())
    desk.register(document=document())
    for name in ("dog-api", "dogapi", "Tables", "files", "connector"):
        with pytest.raises(ConflictError, match=r'^service\.name "[a-z-]+" is claimed by both '):
            desk.register(name, document=document())
    with pytest.raises(ConflictError):
        change(desk, name="DogApi")
    assert change(desk, name="../Stuff*/").name == "stuff"


def test_text_that_a_database_cannot_hold(desk, service):
    odd = "a\0b\ud800"
    given = document({"/a": {"get": {"operationId": odd, "summary": odd}}}, service.url)
    tool = desk.register(document=json.dumps(given), description="a\0b")
    assert (tool.description, tool.methods[0].description) == ("a\ufffdb", "a\ufffdb\ufffd")
    assert desk.error("aB", {"\0": "\0"})["code"] == -32602
    assert desk.error("\0")["code"] == -32002
    assert desk.log(agent="\0") == []


def test_members_manage_only_their_own(desk):
    tools, grants = desk.broker.tools, desk.broker.grants
    desk.register(asker=ADA, document=document())
    hers, his = desk.agent("bot", ADA), desk.agent("bot", BOB)
    assert tools.visible_to(BOB) == []
    for attempt in (
        lambda: tools.get(BOB, "things"),
        lambda: tools.remove(BOB, "things"),
        lambda: change(desk, BOB, description="Mine"),
        lambda: desk.grant("things", his, asker=BOB),
        lambda: desk.grant("things", his, asker=ADA),
        lambda: desk.broker.catalog.method_spec(BOB, "things", "list"),
    ):
        with pytest.raises(NotFoundError):
            attempt()
    for attempt in (
        lambda: desk.register("own", hers, document=document()),
        lambda: desk.grant("things", hers, asker=hers),
        lambda: desk.log(hers),
    ):
        with pytest.raises(MissingScopeError):
            attempt()
    assert desk.error("list", who=BOB)["code"] == -32001
    desk.grant("things", hers, asker=ADA)
    desk.grant("things", his)
    with pytest.raises(NotFoundError):
        grants.revoke(BOB, "things", hers.agent)
    assert [each.agent for each in grants.visible_to(BOB)] == [his.agent]
    assert grants.revoke(BOB, "things", "bot").agent == his.agent
    assert (len(desk.log(BOB)), len(desk.log(ADA)), desk.log(member("eve"))) == (1, 1, [])
    with pytest.raises(ForbiddenError, match="Only an admin"):
        desk.register("shell", ADA, command=["true"])


@pytest.mark.parametrize(
    ("credential", "expected"),
    [
        (BEARER | {"secret": f" Bearer {SECRET}\n"}, f"Authorization: Bearer {SECRET}"),
        ({"kind": "basic", "name": "ada"}, b64encode(f"ada:{SECRET}".encode()).decode()),
        ({"kind": "header", "name": "X-Key"}, f"X-Key: {SECRET}"),
        ({"kind": "query", "name": "key"}, f"/things?key={quote(SECRET, safe='')}"),
    ],
)
def test_a_credential_is_sent_and_never_seen(desk, service, credential, expected):
    tool = desk.register(
        document=document(url=service.url), credential={"secret": SECRET} | credential
    )
    seen = [asdict(tool), desk.specs(OWNER)["things"]]
    for status, media in ((200, "json"), (500, "json"), (200, "text/html"), (200, "image/png")):

        def echo(request, status=status, media=media):
            text = f"{request.path} {request.headers} {SECRET}"
            body = json.dumps({text: [text]}).replace("/", "\\/") if media == "json" else text
            return (
                status,
                {"Content-Type": media.replace("json", "application/json")},
                body.encode(),
            )

        service.answer = echo
        seen.append(reply := desk.invoke(OWNER, "things", "list"))
    seen[-1] = b64decode(reply["result"]["base64"])
    seen.append(desk.error("list", {SECRET: SECRET})["code"])
    assert expected in f"{service.requests[0].path} {service.requests[0].headers}"
    assert all("(hidden)" in str(each) for each in seen[2:-1])
    whole = str(seen) + everything_stored(desk)
    assert "s3cr3t" not in whole
    assert expected not in whole


def test_a_credential_does_not_follow_a_tool_to_another_origin(desk, service, elsewhere):
    elsewhere.answer = lambda _: (200, {}, document(url=service.url))
    desk.register(document_url=elsewhere.url, credential=BEARER)
    assert "authorization" not in elsewhere.requests.pop().headers
    change(desk, url=f"{service.url}/v2")
    change(desk, url="")
    with pytest.raises(InvalidRequestError, match="Enter it again"):
        change(desk, url=elsewhere.url)
    desk.call("list")
    assert (service.requests[0].path, elsewhere.requests) == ("/v2/things", [])
    assert change(desk, url=elsewhere.url, credential={"kind": "none"}).target == elsewhere.url


def test_client_credentials(desk, service, elsewhere):
    def issue(request):
        if dict(parse_qsl(request.body.decode())).get("client_secret") != SECRET:
            return 401, {}, {"error": "invalid_client"}
        issued.append(f"issued-token-{len(issued)}")
        return 200, {}, {"access_token": issued[-1], "expires_in": 3600}

    def serve(request):
        given = request.headers["authorization"]
        return 200 if given == f"Bearer {issued[-1]}" else 401, {}, {"saw": given}

    issued, elsewhere.answer, service.answer = [], issue, serve
    client = {"kind": "client_credentials", "name": "app", "token_url": elsewhere.url}
    desk.register(document=document(url=service.url), credential=BEARER | client)
    assert desk.call("list") == desk.call("list") == {"saw": "Bearer (hidden)"}
    assert len(issued) == 1
    issued.append("the service has ended the first")
    desk.call("list")
    assert len(issued) == 3
    change(desk, credential=client | {"secret": "a wrong one"})
    assert "The token endpoint answered HTTP 401" in desk.error("list")["message"]


def test_a_redirect_is_followed_only_within_the_origin(desk, service, elsewhere):
    desk.register(
        document=document(url=service.url), credential=BEARER | {"kind": "query", "name": "k"}
    )
    for status, verb in ((307, "POST"), (303, "GET")):
        service.answer = lambda r, s=status: (
            (200, {}, {}) if "/new" in r.path else (s, {"Location": "/new"}, b"")
        )
        assert desk.call("add") == {}
        assert (service.requests[-1].verb, service.requests[-1].path[:7]) == (verb, "/new?k=")
    for target in (
        elsewhere.url,
        elsewhere.url.removeprefix("http:"),
        "file:///x",
        "http://[",
        "/loop",
    ):
        service.answer = lambda _, target=target: (302, {"Location": target}, b"")
        assert desk.error("list")["code"] == -32005
        with pytest.raises(PensieveError, match="not fetched"):
            desk.register("other", document_url=service.url)
    assert not elsewhere.requests


def test_nothing_ambient_is_used(desk, service, elsewhere, monkeypatch, home):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, elsewhere.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    (home / ".netrc").write_text("default login ada password hers")
    service.answer = lambda _: (200, {"Set-Cookie": "session=1"}, {})
    desk.register(document=document(url=service.url))
    desk.call("list"), desk.call("list")
    assert not elsewhere.requests
    assert not {"authorization", "cookie"} & set(map(str.lower, service.requests[-1].headers))


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 10.1.2.3 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 :: ::1 "
    "fe80::1%eth0 fd00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::".split(),
)
def test_what_is_private(address):
    assert not is_public(address)


def test_what_is_public():
    assert all(map(is_public, ("93.184.216.34", "2606:2800:220::1", "64:ff9b::5db8:d822")))


def test_a_team_server_refuses_private_addresses(desk, service, monkeypatch):
    look_up = socket.getaddrinfo

    def ours(host, *rest, **options):
        return look_up(
            "127.0.0.1" if host in ("tool.test", b"tool.test") else host, *rest, **options
        )

    monkeypatch.setattr(socket, "getaddrinfo", ours)
    named = service.url.replace("127.0.0.1", "tool.test")
    for url in (service.url, named, service.url.replace("127.0.0.1", "2130706433")):
        for fields in ({"document_url": url}, {"url": url}):
            with pytest.raises(PensieveError, match="private address"):
                desk.register(asker=ADA, **fields)
    with pytest.raises(ForbiddenError, match="private address"):
        desk.register(asker=ADA, document=document(url=service.url))
    desk.register(asker=ADA, document=document(url=named))
    assert "private address" in desk.error("list", who=ADA)["message"]
    with pytest.raises(ForbiddenError, match="Only an admin"):
        change(desk, ADA, allow_private=True)
    assert not service.requests

    change(desk, allow_private=True)
    assert change(desk, ADA, url=f"{named}/v2").allow_private
    assert desk.call("list", who=ADA) == {"ok": True}
    desk.register("twin", ADA, document=document(url=named))
    assert "private address" in desk.error("list", tool="twin")["message"]
    assert not change(desk, ADA, url="http://tool.test:9", allow_private=True).allow_private


def test_a_personal_daemon_reaches_loopback(commons, service):
    personal = Desk(Commons(commons.data, commons.database, commons.settings, Hosting()))
    personal.register(document=document(url=service.url), allow_private=False)
    assert personal.call("list") == {"ok": True}
    with pytest.raises(ForbiddenError, match="run a command"):
        personal.register("shell", ADA, command=["true"])
    personal.commons.close()


@pytest.mark.slow
def test_deadlines_and_sizes(desk, service):
    def drip():
        for _ in range(100):
            time.sleep(0.05)
            yield b" "

    desk.register(document=document(url=service.url))
    bomb = gzip.compress(b"0" * 17_000_000, 1)
    json_type = {"Content-Type": "application/json"}
    for answer, code, cause in (
        ((200, {}, repeat(b"0" * 2**20)), -32004, "over 16 MB"),
        ((200, {"Content-Encoding": "gzip"}, bomb), -32004, "over 16 MB"),
        ((200, {"Content-Encoding": "gzip"}, b"not that"), -32005, "no complete answer"),
        ((200, {"Content-Length": "99"}, b"cut"), -32005, "no complete answer"),
        ((200, json_type, b"[" * 9999), -32005, "not the JSON"),
        ((429, {"Retry-After": "7"}, b""), -32005, "HTTP 429"),
    ):
        service.answer = lambda _, answer=answer: answer
        error = desk.error("list")
        assert (error["code"], cause in error["message"]) == (code, True), error
    assert error["data"]["retryAfter"] == 7
    for media, body, expected in (
        (
            "application/json",
            b'["\\ud83d", 12345678901234567890]',
            ["\ufffd", 12345678901234567890],
        ),
        ("text/csv; charset=latin-1", b"caf\xe9", "café"),
        ("text/plain; charset=hex", b"ab", "ab"),
    ):
        service.answer = lambda _, m=media, b=body: (200, {"Content-Type": m}, b)
        assert desk.call("list") == expected
    change(desk, timeout_seconds=0.2)
    service.answer = lambda _: (200, {}, drip())
    assert "within 0.2 seconds" in desk.error("list")["message"]


def test_the_log_keeps_none_of_a_file(desk):
    bot, secret = desk.agent(), b64encode(b"PASSWORD=hunter2").decode()
    files = [{"path": ".env", "content": secret, "encoding": "base64"}]
    desk.call("writeMany", {"files": files}, "files", bot)
    desk.call("write", {"path": "pay.md", "content": "Ada earns"}, "files", bot)
    desk.error("upload", {"body": {"base64": secret}}, who=bot)
    assert desk.log(method="write")[0].arguments == (
        '{"path": "pay.md", "content": "(9 characters)"}'
    )
    assert len(desk.log()) == 3
    assert secret not in everything_stored(desk)


def test_every_call_is_logged(desk, service):
    body = {"requestBody": {"content": {"application/json": {}}}}
    desk.register(document=document({"/a": {"post": {"operationId": "add", **body}}}, service.url))
    bot, token = desk.agent(), "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    desk.error("add", {"body": 1}, who=bot)
    desk.grant("things", bot)
    desk.error("add", {"other": 1}, who=bot)
    during = []
    service.answer = lambda _: (during.extend(desk.log(limit=1)), (200, {}, {}))[1]
    large = {"password": "hunter2", "note": f"use {token}", "rows": ["x" * 9999] * 99}
    desk.call("add", {"body": large}, who=bot)
    service.answer = lambda _: (500, {}, f"with {token}".encode())
    desk.error("add", who=bot)
    desk.call("list", {}, "files", bot)
    desk.call("list", {}, "files")

    calls = desk.log()
    assert [(each.tool_name, each.method, each.outcome) for each in reversed(calls)] == [
        *(("things", "add", each) for each in ("refused", "invalid", "ok", "failed")),
        ("files", "list", "ok"),
    ]
    assert {(each.agent, each.caller) for each in calls} == {(bot.agent, "bot")}
    assert [each.outcome for each in during] == ["unfinished"]
    assert "94 more" in calls[2].arguments
    assert len(calls[2].arguments) <= 2000
    assert not [each for each in ("hunter2", token) if each in everything_stored(desk)]
    first = desk.broker.log.page(OWNER, tool="things", agent="bot", limit=3)
    assert desk.log(tool="things", before=first.next) == calls[-1:]
    assert desk.log(outcome="failed") == calls[1:2]

    later = CallLog(desk.commons.database, lambda: time.time() + 31 * 86_400)
    assert later.page(OWNER).calls == []
    later.write(later.entry(bot, "files", "list"))
    with desk.commons.database.connect() as connection:
        assert connection.scalar(select(func.count()).select_from(schema.workspace_calls)) == 1


def test_asking_whether_a_file_is_there_is_no_failure(desk):
    agent = Principal("packer", "packer", frozenset([Right.FILES]), agent="packer")
    for method in ("stat", "read"):
        with pytest.raises(NotFoundError):
            desk.broker.invoke("files", method, {"path": "absent"}, Call(agent, ""))
    logged = {each.method: (each.outcome, each.error) for each in desk.broker.log.page(OWNER).calls}
    assert logged == {"stat": ("ok", ""), "read": ("failed", "There is no file absent.")}
