"""Walks every route of both servers, and uses the commands on each."""

import re

import httpx2
import pytest
from fastapi.routing import iter_route_contexts

from pensieve.app.commons import Hosting
from pensieve.app.team import Team
from pensieve.core.paths import DataFolder
from pensieve.server.http import Server
from pensieve.server.team.http import TeamServer as InProcess
from pensieve.server.team.options import Options

from support import make_repo
from team_server import TeamServer

pytestmark = pytest.mark.slow

FOR_STRANGERS = re.compile(
    r"/\.well-known/oauth-[a-z-]+(/mcp)?|/register|/authorize|/token|/revoke|/healthz"
    r"|/api/v1/entrance(/sign-in|/link|/join)?"
)
SIGNED = "/blobs/"
OWN_REFUSALS = ("/mcp", "/rpc")
"""They answer in JSON-RPC, and are tried below."""


def requests_of(api):
    for route in iter_route_contexts(api.routes):
        for method in route.methods or ("GET", "POST"):
            yield method, re.sub(r"\{.*?\}", "x", route.path)


@pytest.fixture(scope="module")
def shared_team(tmp_path_factory):
    with TeamServer(tmp_path_factory.mktemp("team"), "", "--url", "https://memory.example") as team:
        yield team


@pytest.fixture(params=["personal", "team"])
def server(request, tmp_path):
    """Its command, a client with no token, and a request for each of its routes."""
    if request.param == "team":
        team = request.getfixturevalue("shared_team")
        cli, url = team.cli, team.url
        (data := DataFolder(tmp_path)).create()
        twin = Team(data, None, Hosting(is_team=True), meaning=False)
        options = Options("127.0.0.1", 0, [], None, None, 0, [], False, None, None)
        api = InProcess(twin, options, "token", bool).api
        twin.close()
    else:
        cli = request.getfixturevalue("shared_cli")
        url = cli.client().sign_in_link()["url"]
        api = Server(request.getfixturevalue("shared_app").inner, "", None, 0, bool)._build_api()
    with httpx2.Client(base_url=url, trust_env=False, timeout=60) as http:
        yield cli, http, sorted(set(requests_of(api)))


def bearing(cli, *scopes):
    return {
        "Authorization": f"Bearer {cli.client().create_token('walker', scopes=scopes)['token']}"
    }


def test_every_route_refuses_no_token_and_a_token_with_no_rights(server):
    cli, http, routes = server
    rightless, unknown = bearing(cli), {"Authorization": "Bearer pensieve_" + "0" * 64}
    guarded = [each for each in routes if not FOR_STRANGERS.fullmatch(each[1])]
    assert len(guarded) > 25
    for method, path in guarded:
        answers = [http.request(method, path, headers=each) for each in ({}, unknown, rightless)]
        statuses = [each.status_code for each in answers]
        if path.startswith(SIGNED):
            assert set(statuses) <= {400, 403}, (method, path)
        elif path in (*OWN_REFUSALS, "/api/v1/access/me"):
            assert statuses[:2] == [401, 401], (method, path)
        else:
            assert statuses == [401, 401, 403], (method, path)


def test_no_tool_or_service_works_for_a_token_with_no_rights(server):
    cli, http, _ = server
    owner = {"Authorization": f"Bearer {(cli.data / 'token').read_text()}"}
    rightless = bearing(cli)

    def call(path, headers, method, /, **params):
        asked = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return http.post(path, json=asked, headers=headers).json()

    plausible = {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": []}
    tools = call("/mcp?tools=all", owner, "tools/list")["result"]["tools"]
    assert tools
    for tool in tools:
        schema = tool["inputSchema"]
        needed = {name: schema["properties"][name] for name in schema.get("required", [])}
        arguments = {
            name: each.get("enum", [plausible.get(each.get("type"), "x")])[0]
            for name, each in needed.items()
        }
        answer = call(
            "/mcp?tools=all", rightless, "tools/call", name=tool["name"], arguments=arguments
        )
        assert re.search("missing the required scope|Unknown tool", str(answer)), tool["name"]
    specs = call("/rpc", owner, "agent.sdk.specs")["result"]["specs"]
    assert specs
    for spec in specs:
        for method in spec["methods"]:
            invoking = {"toolId": spec["toolId"], "method": method["name"], "params": {}}
            answer = call("/rpc", rightless, "agent.sdk.tool.invoke", **invoking)
            assert answer["error"]["code"] == -32000, invoking


def test_an_agents_token_opens_nothing_of_the_owners(server):
    cli, http, routes = server
    everyday = {"Authorization": f"Bearer {cli.json('token', 'create', 'agent')['token']}"}
    shared = re.compile(r"/api/(?!v1)|/api/v1/(memory|workspace|entrance)|/(mcp|rpc|blobs)")
    for method, path in routes:
        is_about_secrets = re.search("settings|connections|events|tokens|agents|accounts", path)
        if (method != "GET" or is_about_secrets) and not (
            shared.match(path) or FOR_STRANGERS.fullmatch(path)
        ):
            assert http.request(method, path, headers=everyday).status_code == 403, (method, path)


def test_either_server_says_that_it_is_up(server):
    assert server[1].get("/healthz").json() == {"ok": True}


def test_only_an_admin_is_told_of_folders_and_connections(shared_cli):
    url = f"{shared_cli.client().sign_in_link()['url']}/api/v1/about"
    lesser, admin = (
        httpx2.get(url, headers=bearing(shared_cli, scope)).json() for scope in ("tables", "admin")
    )
    assert lesser == {"version": admin["version"]}
    assert admin["connections"]


def test_find_reads_the_sources_and_adds_none(shared_cli, tmp_path):
    known = make_repo(tmp_path / "known", {"a.py": "def kettle(): pass\n"})
    other = str(make_repo(tmp_path / "other", {"b.py": "def kettle_secret(): pass\n"}))
    client = shared_cli.client()
    shared_cli.json("search", "kettle", known)
    before, url = client.settings(), client.sign_in_link()["url"]
    with httpx2.Client(base_url=f"{url}/api/v1", headers=bearing(shared_cli, "find")) as http:
        [hit] = http.get("/search", params={"q": "kettle"}).json()["hits"]
        assert "kettle" in http.get("/read", params={"id": hit["id"]}).text
        assert http.get("/sessions").is_success
        for (
            route
        ) in "search read similar who authors gaps unexplored owners overview stale".split():
            for name in ("path", "repo", "cwd", "file", "id"):
                place = f"{other}/b.py" if name in ("file", "id") else other
                asked = {"q": "kettle", "scope": "auto", name: place}
                assert "kettle_secret" not in http.get(f"/{route}", params=asked).text, route
    assert client.settings() == before


def test_the_token_commands(server):
    cli, http, _ = server
    made = cli.run("token", "create", "Nightly", "--scope", "memory:read,files", "--expires", "2w")
    headers = {"Authorization": f"Bearer {made.stdout.strip()}"}
    me = http.get("/api/v1/access/me", headers=headers).json()
    assert (me["name"], me["scopes"]) == ("Nightly", ["memory:read", "files"])
    listed = cli.run("token", "list").stdout
    assert (me["id"] in listed, made.stdout.strip() in listed) == (True, False)
    assert "has no scope 'root'" in cli.run("token", "create", "x", "--scope", "root").stderr
    assert cli.json("token", "revoke", "nightly") == {"revoked": me["id"]}
    assert http.get("/api/v1/access/me", headers=headers).status_code == 401


def test_the_account_commands(shared_team, shared_cli):
    cli, stranger = shared_team.cli, shared_team.client()

    def join(link, name, password):
        assert link.startswith("https://memory.example/join#")
        asked = {"code": link.partition("#")[2], "name": name, "password": password}
        return shared_team.client(stranger.post("/api/v1/entrance/join", json=asked).json()["key"])

    join(shared_team.link, "root", "the first password")
    ada = join(cli.run("account", "invite", "for Ada").stdout.strip(), "ada", "another password")
    assert "only admin" in cli.run("account", "disable", "root").stderr
    assert cli.json("account", "disable", "Ada")["disabled"]
    assert ada.get("/api/v1/access/me").status_code == 401
    cli.json("account", "enable", "ada")
    cli.json("account", "role", "ada", "admin")
    ada = join(cli.json("account", "reset", "ada")["link"], "", "a third password")
    assert ada.get("/api/v1/access/accounts").json() == cli.json("account", "list")
    scraping = bearing(cli, "metrics")
    statuses = [
        stranger.get(each, headers=scraping).status_code for each in ("/metrics", "/api/stats")
    ]
    assert statuses == [200, 403]
    kept = b"".join(each.read_bytes() for each in [*cli.data.glob("*.db*"), shared_team.log])
    assert (b"$argon2id$" in kept, b"third password" in kept) == (True, False)
    assert "team's server" in shared_cli.run("account", "list").stderr
