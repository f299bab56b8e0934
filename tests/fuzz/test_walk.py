"""Tries every route, MCP tool and service method of both servers as someone who may not use it.

What each needs is written out here again, from docs/accounts.md, and not taken from the guard.
A route or a tool that this file does not name must refuse all but an admin.
"""

import base64
import re
from contextlib import closing, suppress

import entrances
import pytest
from planted import (
    API,
    OTHER_REPOSITORY,
    OWN_REPOSITORY,
    daemon_site,
    member_with_a_tool,
    team_site,
)

from pensieve.core.access import Right
from pensieve.evidence.format.records import payload_key, record_key
from pensieve.evidence.format.statements import open_statement
from pensieve.server.web.pages import VIEWS

from broker_support import recording
from support import Cli
from team_server import TeamServer

pytestmark = [
    pytest.mark.slow,
    # The fixtures build both OpenAPI documents.
    pytest.mark.filterwarnings("error::pydantic.warnings.UnsupportedFieldAttributeWarning"),
]

OPEN = {
    r"GET /(healthz|readyz)": "A prober has no token.",
    r"GET /\.well-known/oauth-[a-z-]+(/mcp)?": "It tells an app how to get a token.",
    r"GET /authorize|POST /(register|token|revoke)": "An app gets its token here, by OAuth.",
    r"(GET|POST) /api/v1/entrance(/sign-in|/link|/join)?": "A password or a link is the proof.",
    r"POST /api/v1/evidence/tokens": "It takes a workload's credential, and checks that itself.",
    r"(GET|HEAD|PUT) /blobs/.*": "The URL's signature is the right.",
}
PUBLISHED = "GET /api/v1/evidence/sink"
"""On a team's server only, so that outsiders can witness its log."""

ANY = " ".join(Right)
LOOKING = "find memory:read tables files"
NEEDS = {
    # The first that matches lists the scopes of which one is enough.
    r"\w+ /(mcp|rpc)|GET /api/v1/(access/me|about)": ANY,
    r"GET /api/v1/(search|read)|tool (search|read)": LOOKING,
    r"GET /api/v1/(similar|overview|scope|owners|who|authors|gaps|unexplored|stale)": "find",
    r"GET /api/v1/(people|sessions|projects|usage|threads|thread|cluster)(/.*)?": "find",
    r"tool (similar|people|repo|projects|list_repos|current_scope|open|report_feedback)": "find",
    r"tool (threads|thread|cluster|why|thread_page|stale)": "find",
    r"\w+ /api/v1/memory/(purge|server)": "",
    r"GET /api/(v1/memory/|(?!v1)).*|POST /api/v1/memory/recall|tool recall": "memory:read",
    r"\w+ /api/(v1/memory/|(?!v1)).*|tool (write|edit)": "memory:write",
    r"POST /api/v1/workspace/(imports|exports)|tables\..*": "tables",
    r"\w+ /api/v1/workspace/files.*|files\..*": "files",
    r"POST /api/v1/workspace/services/.*": "tools tables files manage",
    r"\w+ /api/v1/access/(accounts|invitations).*": "",
    r"\w+ /api/v1/(access|workspace)/.*|things\..*": "manage",
    r"GET /api/v1/evidence/(sink|runs|records|payloads).*": "evidence",
    r"GET /metrics": "metrics",
}
USUAL = {"wait": 60, "q": "ledger", "method": "list", "state": "closed", "enabled": False}
"""Values for the arguments that a walk is not varying."""
NO_NAMES = set(
    """since until kind type cursor summary reason expires password description content label
    options key newKey contentType checksum separator encoding timezone sheet credential""".split()
)
"""Arguments that cannot name a thing."""
EVERYWHERE = {
    r"GET /api/v1/(search|who|authors|gaps|unexplored) path": "It stands in place of the scope.",
    r"tool (setup_\w+|save_scope|delete_scope|file_types) .*": "They manage Pensieve itself.",
}
"""What a scope does not confine. Each of these takes `admin`."""
READS = (
    r"POST /api/v1/(thread/handoff|memory/recall|workspace/(exports|services/.*))|things\.list.*"
)
REFUSAL = re.compile("missing the required scope|takes a short-lived workload token")
NOT_HERE = "Accounts belong to a team's server"


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("home").resolve())
    try:
        with closing(daemon_site(cli)) as site:
            site.entrances = entrances.of_daemon(tmp_path_factory.mktemp("twin"))
            site.entrances.methods += entrances.of_services(site.owner)
            site.rights = set(Right) - {Right.METRICS}
            yield site
    finally:
        cli.run("stop")


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with (
        TeamServer(tmp_path_factory.mktemp("team"), "", "--rate", "0") as server,
        closing(team_site(server)) as site,
        recording() as service,
    ):
        site.things["member"] = member_with_a_tool(site, service)
        site.entrances = entrances.of_team(tmp_path_factory.mktemp("twin"))
        site.entrances.methods += entrances.of_services(site.owner)
        site.rights = set(Right) - {Right.FIND}
        yield site


@pytest.fixture(params=["daemon", "team"])
def site(request):
    return request.getfixturevalue(request.param)


def found_in(table, name):
    return next((each for pattern, each in table.items() if re.fullmatch(pattern, name)), None)


def guarded(site):
    is_team = Right.METRICS in site.rights
    for each in site.entrances:
        if not (found_in(OPEN, each.name) or (is_team and each.name == PUBLISHED)):
            yield each


def scopes_for(entrance):
    return set((found_in(NEEDS, entrance.name) or "").split())


def canaries_in(reply):
    """Evidence travels in base64, and a statement has more of that inside."""

    def unpacked(data):
        yield data
        for run in re.findall(rb"[A-Za-z0-9+/]{24,}=*", data):
            with suppress(ValueError):
                yield from unpacked(base64.b64decode(run))

    text = b" ".join(unpacked(reply.content)).decode(errors="replace")
    return set(re.findall("canary[a-z]+", f"{text} {reply.headers}".lower()))


def walk(http, among, names, confined=None, is_enough=lambda _: False):
    """Put each name in each argument of each entrance. Return who gave away which canaries."""
    given = {}
    for entrance in among:
        asked = [("", entrance.arguments(USUAL))]
        for path, naming in entrance.naming(USUAL):
            is_free = confined and found_in(EVERYWHERE, f"{entrance.name} {path[0]}")
            if not (is_free or set(path) & {*NO_NAMES, *(confined or ())}):
                asked += [(f"{path[0]}={name}", naming(name)) for name in names]
        for label, arguments in asked:
            reply = entrance.send(http, arguments, confined)
            assert reply.status_code < 500, (entrance.name, arguments, reply.text)
            if canaries := canaries_in(reply):
                given[entrance.name, label] = canaries
                if is_enough(given):
                    return given
    return given


def assert_kept_from(http, among, things, confined=None, most_names=None):
    before, canaries = [each.state() for each in things], {c for e in things for c in e.canaries}
    names = [name for each in things for name in each.names[:most_names]]
    given = walk(http, among, names, confined)
    # One example for each entrance.
    assert {name: (how, e & canaries) for (name, how), e in given.items() if e & canaries} == {}
    assert [each.state() for each in things] == before


def assert_given_to(http, among, thing, at_least, confined=None):
    """The same walk finds every canary for someone who may have it, by so many ways."""
    reading = [each for each in among if each.only_reads or re.fullmatch(READS, each.name)]

    def lacking(given):
        ways = {name for (name, _), each in given.items() if each & set(thing.canaries)}
        return set(thing.canaries).difference(*given.values()), max(at_least - len(ways), 0)

    given = walk(http, reading, thing.names, confined, lambda each: not any(lacking(each)))
    assert lacking(given) == (set(), 0)


def admitting(site, *scopes):
    """The others refuse such a token whatever it names, as the test of scopes shows."""
    admitted = (each for each in guarded(site) if scopes_for(each) & set(scopes))
    return [each for each in admitted if not each.name.endswith("_post")]


def test_the_walk_finds_what_the_document_leaves_out(daemon, team):
    own, shared = ({each.name for each in site.entrances} for site in (daemon, team))
    assert {"POST /mcp", "PUT /blobs/{version_id}/{part}", "tool reindex", "tool setup_scan"} < own
    assert {"POST /token", "GET /api/v1/evidence/runs", "files.read _invoke"} < own & shared
    assert {"GET /api/v1/search"} < set(entrances.of_shortcut()) < own
    for pattern in (*OPEN, *NEEDS):
        assert any(re.fullmatch(pattern, name) for name in own | shared), pattern


def test_nothing_answers_without_a_token(site):
    revoked = site.holding(*site.rights)
    site.ask("DELETE", f"/access/tokens/{site.ask('GET', '/access/me', by=revoked)['id']}")
    for http in (site.client(), site.client(f"pensieve_{'0' * 64}"), revoked):
        statuses = {e.name: e.send(http, e.arguments(USUAL)).status_code for e in guarded(site)}
        assert {name: status for name, status in statuses.items() if status != 401} == {}
        assert http.options("/absent").status_code == 401
    for token in ("é".encode(), b""):
        headers = {"Authorization": b"Bearer" + b" " * bool(token) + token}
        assert site.client().get(f"{API}/status", headers=headers).status_code == 401


def test_what_is_open_gives_nothing_away(site):
    stranger, things = site.client(), list(site.things.values())
    closed = {each.name for each in guarded(site)}
    among = [each for each in site.entrances.routes if each.name not in closed]
    assert_kept_from(stranger, among, things, most_names=1)
    assert stranger.post(f"{API}/evidence/tokens", json={}).status_code == 401
    shell = stranger.get("/").text
    assert all(stranger.get(f"/{view}/Notes").text == shell for view in VIEWS[1:])
    for route in (each for each in guarded(site) if each.name.startswith("GET ")):
        # A browser that goes to an unknown address is shown the app, which has no data.
        reply = route.send(stranger, route.arguments(USUAL), headers={"Sec-Fetch-Mode": "navigate"})
        assert reply.status_code == 401 or reply.text == shell, route.name


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "rebound.example:{port}"},
        {"Host": "localhost:1"},
        {"Origin": "https://page.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_no_route_answers_another_host_or_page(site, header):
    headers = {name: each.format(port=site.owner.base_url.port) for name, each in header.items()}
    for route in site.entrances.routes:
        if not (Right.METRICS in site.rights and route.name.endswith(("/healthz", "/readyz"))):
            reply = route.send(site.owner, route.arguments(USUAL), headers=headers)
            assert reply.status_code == 403, route.name
            assert "access-control-allow-origin" not in reply.headers


def test_nothing_answers_a_token_with_every_other_scope(site):
    clients, answered = {}, {}
    for entrance in guarded(site):
        if scopes_for(entrance) >= site.rights:
            continue
        others = frozenset(site.rights - scopes_for(entrance) - {Right.ADMIN})
        for scopes in (others, frozenset()):
            http = clients[scopes] = clients.get(scopes) or site.holding(*scopes)
            reply = entrance.send(http, entrance.arguments(USUAL))
            is_ungranted = entrance.name.startswith("things.") and "grant" in reply.text
            says_so = REFUSAL.search(reply.text) or is_ungranted or reply.request.method == "HEAD"
            is_refused = says_so and (reply.status_code == 403 or "jsonrpc" in reply.text)
            if not (is_refused or NOT_HERE in reply.text):
                answered[entrance.name] = reply.status_code, reply.text[:150]
    assert answered == {}


def test_a_workload_s_token_opens_evidence_alone(site):
    http = site.client(site.workload_token("ci:gate", "forge"))
    statuses = {e.name: e.send(http, e.arguments(USUAL)).status_code for e in guarded(site)}
    admitted = {name for name, status in statuses.items() if status != 401}
    assert all(re.search("/evidence/(sink|log|runs|records|payloads)", e) for e in admitted)
    assert "GET /api/v1/evidence/runs" in admitted


@pytest.mark.parametrize("route", ["search", "who", "authors", "gaps", "unexplored", "stale"])
def test_only_an_admin_names_a_folder_that_is_no_source(daemon, route, tmp_path):
    http, before = daemon.holding(*daemon.rights - {Right.ADMIN}), daemon.ask("GET", "/settings")
    asked = {"q": "ledger", "repo" if route == "stale" else "path": str(tmp_path)}
    # With a parameter that it does not know, the shortcut leaves a search to the route.
    for query in (asked, asked | {"unknown": 1}):
        assert http.get(f"{API}/{route}", params=query).status_code in (403, 404)
    assert daemon.ask("GET", "/settings") == before


def scoped(daemon):
    routes = [each for each in daemon.entrances.routes if "scope" in each.schema["properties"]]
    return [*routes, *(each for each in daemon.entrances.tools if each.name != "tool reindex")]


def test_a_caller_in_one_repo_gets_nothing_of_another(daemon):
    confined = {"scope": "auto", "cwd": str(daemon.mine)}
    # Without a folder, `auto` is everything.
    among = [e for e in scoped(daemon) if e in daemon.entrances.tools or "cwd" in str(e.schema)]
    daemon.ask("DELETE", "/scopes/own")
    try:
        assert_kept_from(daemon.owner, among, [daemon.things["sources"]], confined, most_names=3)
    finally:
        daemon.ask("PUT", "/scopes/own", {"sources": [str(daemon.mine)]})


def test_a_caller_in_a_saved_scope_gets_nothing_outside_it_even_from_there(daemon):
    confined = {"scope": "own", "cwd": str(daemon.theirs)}
    assert_kept_from(daemon.owner, scoped(daemon), [daemon.things["sources"]], confined)


def test_a_caller_in_every_repo_gets_it_all(daemon):
    confined = {"scope": "all", "cwd": str(daemon.theirs)}
    assert_given_to(daemon.owner, scoped(daemon), daemon.things["sources"], 35, confined)


def test_a_private_item_is_in_nothing_that_is_shared(daemon):
    thread, page = (
        next(each for each in daemon.entrances if each.name == name)
        for name in ("GET /api/v1/thread", "tool thread_page")
    )
    for id in (daemon.thread, daemon.session, "abc-12-work", "ABC-12"):
        for form in ("json", "html", "agent"):
            own, *shared = (
                canaries_in(thread.send(daemon.owner, {"id": id, "form": form} | how))
                for how in ({}, {"shared": True}, {"ask": "Please look"})
            )
            assert "canaryprivate" in own or form == "agent"
            assert [each & {"canaryprivate", "canaryprompt"} for each in shared] == [
                {"canaryprompt"}
            ] * 2, (id, form)
    for is_shared in (True, False):
        page.send(daemon.owner, {"id": daemon.thread, "share": is_shared})
        (saved,) = (
            each
            for each in daemon.mine.parent.parent.glob("Downloads/*")
            if "canary" in each.read_text()
        )
        assert ("canaryprivate" in saved.read_text()) != is_shared
        saved.unlink()


HOLDERS = {"sources": "find", "page": "memory:read", "table": "tables", "file": "files"}
HOLDERS |= {"run": "evidence"}


@pytest.mark.parametrize("scope", [each.value for each in Right if each != Right.ADMIN])
def test_a_scope_reaches_nothing_that_is_another_scope_s(site, scope):
    others = {kind: each for kind, each in site.things.items() if HOLDERS.get(kind) != scope}
    if scope == "memory:write":
        del others["page"]
    others.pop("member", None)
    http, among = site.holding(*site.rights & {scope}), admitting(site, scope)
    if Right.METRICS in site.rights:
        # The rest is the same code as on the daemon.
        among = [each for each in among if re.search("^tool |v1/(search|read)|metrics", each.name)]
    assert_kept_from(http, among, list(others.values()), most_names=2)


@pytest.mark.parametrize("kind", ["page", "table", "file", "run"])
def test_a_scope_reaches_what_is_its_own(site, kind):
    scope = HOLDERS[kind]
    assert_given_to(site.holding(scope), admitting(site, scope), site.things[kind], 3)


def test_a_member_and_their_agent_get_nothing_of_another_member_s(team):
    thing, among = team.things["member"], admitting(team, "manage")
    assert_kept_from(team.bob, among, [thing])
    calling = [each for each in among if re.search("things|/services/", each.name)]
    assert_kept_from(team.holding("tools", by=team.bob), calling, [thing])
    assert_given_to(team.ada, among, thing, 8)


def test_an_agent_calls_no_tool_of_its_owner_s_without_a_grant(team):
    among = [e for e in team.entrances if re.search("things|/services/", e.name)]
    assert_kept_from(team.holding("tools", by=team.ada), among, [team.things["member"]])
    (listing,) = (each for each in among if each.name == "things.list _invoke")
    assert canaries_in(listing.send(team.adas_agent, {})) == {"canaryanswer"}


@pytest.mark.parametrize("role", ["reader", "forge", "collector"])
def test_a_workload_in_one_repository_gets_no_run_of_another(team, role):
    site, among = team, admitting(team, "evidence")
    among = [each for each in among if "/evidence/" in each.name]
    size = site.ask("GET", "/evidence/sink")["size"]
    stored = open_statement(site.statement)[1]
    kinds = (record_key, stored.record), (payload_key, stored.payload)
    wanted = [[key(each.digest), each.version] for key, each in kinds]

    def log(http):
        asked = {
            "entries": {"labels": ["run:their-run"], "size": size},
            "objects": {"wanted": wanted},
        }
        return [http.post(f"{API}/evidence/log/{name}", json=each) for name, each in asked.items()]

    # A collector reads nothing, not even of its own repository.
    repository = OTHER_REPOSITORY if role == "collector" else OWN_REPOSITORY
    http = site.client(site.workload_token(f"ci:{role}", role, repository))
    assert_kept_from(http, among, [site.things["run"]])
    entries, objects = log(http)
    assert (entries.json().get("entries", []), canaries_in(objects)) == ([], set())
    rightful = site.client(site.workload_token("ci:auditor", "reader", OTHER_REPOSITORY))
    assert_given_to(rightful, among, site.things["run"], 3)
    entries, objects = log(rightful)
    assert entries.json()["entries"]
    assert canaries_in(objects) == set(site.things["run"].canaries)
