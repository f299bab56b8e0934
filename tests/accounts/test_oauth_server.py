"""The OAuth server through its routes and the guard. Requests go to two replicas in turn."""

import hashlib
from base64 import urlsafe_b64encode
from functools import partial
from itertools import cycle
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
from fastapi import FastAPI
from sqlalchemy import func, select
from sqlalchemy.exc import OperationalError
from starlette.testclient import TestClient

from pensieve.app.accounts.oauth import apps, consents, passes
from pensieve.app.accounts.oauth.redirects import is_registered, redirect_problem
from pensieve.app.accounts.records import Role
from pensieve.app.commons import Hosting
from pensieve.core.access import OWNER
from pensieve.core.schema.accounts import oauth_clients, oauth_requests
from pensieve.server.api.access import access_routes
from pensieve.server.api.errors import install_error_handlers
from pensieve.server.api.oauth import oauth_routes
from pensieve.server.guard import Guard

ORIGIN, CALLBACK, VERIFIER = "https://memory.example", "http://127.0.0.1:4000/callback", "v" * 50
CHALLENGE = urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


def served(accounts):
    api = FastAPI()
    install_error_handlers(api)
    api.include_router(access_routes(accounts), prefix="/api/v1")
    api.include_router(oauth_routes(accounts))
    commons = SimpleNamespace(accounts=accounts, hosting=Hosting(is_team=True))
    guard = Guard(api, commons, "the owner's token", {"memory.example": ORIGIN})
    return TestClient(guard, ORIGIN, follow_redirects=False)


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


class Flow:
    def __init__(self, replicas, key):
        self._replicas, self.key = cycle(replicas), key
        self.client = self.register().json()["client_id"]

    def send(self, method, path, token=None, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else options.pop("headers", {})
        return next(self._replicas).request(method, path, headers=headers, **options)

    def register(self, **fields):
        usual = {"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
        return self.send("POST", "/register", json={"client_name": "Editor", **usual, **fields})

    def authorize(self, headers=None, **fields):
        usual = {"response_type": "code", "client_id": self.client, "redirect_uri": CALLBACK}
        usual |= {"code_challenge": CHALLENGE, "state": "a b&c"}
        return self.send("GET", "/authorize", params=usual | fields, headers=headers or {})

    def question(self, **fields):
        request = query_of(self.authorize(**fields).headers["location"])["request"]
        return f"/api/v1/access/consents/{request}"

    def code(self, question=None, **answer):
        answer = {"allow": True, **answer}
        reply = self.send("POST", question or self.question(), self.key, json=answer)
        return query_of(reply.json()["redirect"])["code"]

    def token(self, **fields):
        return self.send("POST", "/token", data={"client_id": self.client, **fields}).json()

    def exchange(self, code, **fields):
        usual = {"grant_type": "authorization_code", "code_verifier": VERIFIER}
        return self.token(**usual | {"code": code, "redirect_uri": CALLBACK} | fields)

    def refresh(self, tokens):
        return self.token(grant_type="refresh_token", refresh_token=tokens["refresh_token"])

    def me(self, token):
        reply = self.send("GET", "/api/v1/access/me", token)
        return reply.json() if reply.is_success else reply.status_code


@pytest.fixture
def flow(replica, person):
    person("root", Role.ADMIN)
    return Flow([served(replica()), served(replica())], person("ada", Role.ADMIN)[0])


def test_a_client_with_only_the_url_finds_its_way_in(flow, accounts):
    challenge = flow.send("POST", "/mcp").headers["www-authenticate"]
    resource = flow.send("GET", challenge.split('"')[1]).json()
    assert (resource["resource"], resource["authorization_servers"]) == (f"{ORIGIN}/mcp", [ORIGIN])
    assert flow.send("GET", "/.well-known/oauth-protected-resource").json()["resource"] == ORIGIN
    for suffix in ("", "/mcp"):
        server = flow.send("GET", f"/.well-known/oauth-authorization-server{suffix}").json()
        assert (server["issuer"], server["token_endpoint"]) == (ORIGIN, f"{ORIGIN}/token")
    elsewhere = "http://127.0.0.1:5111/callback"
    question = flow.question(redirect_uri=elsewhere, scope="openid", resource=f"{ORIGIN}/mcp?a=b")
    redirect = flow.send("POST", question, flow.key, json={"allow": True}).json()["redirect"]
    assert (redirect.partition("?")[0], query_of(redirect)["state"]) == (elsewhere, "a b&c")
    tokens = flow.exchange(query_of(redirect)["code"], redirect_uri=elsewhere)
    me = flow.me(tokens["access_token"])
    assert (me["name"], me["scopes"]) == ("Editor", ["memory:read", "memory:write"])
    assert flow.me(tokens["refresh_token"]) == 401
    accounts.tokens.revoke(OWNER, me["id"])
    assert (flow.me(tokens["access_token"]), flow.refresh(tokens)["error"]) == (
        401,
        "invalid_grant",
    )


def test_only_a_persons_browser_answers_and_only_once(flow, accounts, clock):
    question = flow.question()
    agent = accounts.tokens.create(OWNER, "agent", ["manage", "admin", "memory:read"]).token
    for token, status in ((None, 401), (agent, 403)):
        assert flow.send("POST", question, token, json={"allow": True}).status_code == status
    refused = flow.send("POST", question, flow.key, json={"allow": False}).json()["redirect"]
    assert query_of(refused) == {"error": "access_denied", "state": "a b&c", "iss": ORIGIN}
    allowed, late = flow.question(), flow.question()
    flow.code(allowed)
    for each, wait in ((question, 0), (allowed, 0), (late, consents.ANSWER_SECONDS)):
        clock.now += wait
        assert flow.send("POST", each, flow.key, json={"allow": True}).status_code == 404


def test_a_code_needs_its_verifier_client_and_address_and_works_once(flow, clock):
    code, late = flow.code(), flow.code()
    for wrong in (
        {"code_verifier": "w" * 50},
        {"client_id": flow.register().json()["client_id"]},
        {"client_id": "\0"},
        {"redirect_uri": "http://127.0.0.1:4001/callback"},
    ):
        assert "error" in flow.exchange(code, **wrong)
    tokens = flow.exchange(code)
    assert flow.me(tokens["access_token"])["name"] == "Editor"
    assert (flow.exchange(code)["error"], flow.me(tokens["access_token"])) == ("invalid_grant", 401)
    clock.now += consents.CODE_SECONDS
    assert flow.exchange(late)["error"] == "invalid_grant"


def test_racing_refreshes_all_work_and_a_late_one_harms_nobody(flow, race, clock):
    first = flow.exchange(flow.code())
    clock.now += passes.ACCESS_SECONDS
    assert flow.me(first["access_token"]) == 401
    raced = race(*[partial(flow.refresh, first)] * 4)
    assert len({flow.me(each["access_token"])["id"] for each in raced}) == 1
    clock.now += passes.GRACE_SECONDS
    assert flow.refresh(first)["error"] == "invalid_grant"
    clock.now += passes.IDLE_SECONDS - 1000
    newest = [flow.refresh(each) for each in raced]
    assert all(flow.me(each["access_token"])["name"] == "Editor" for each in newest)
    clock.now += passes.IDLE_SECONDS
    assert flow.refresh(newest[0])["error"] == "invalid_grant"


def test_revoking_or_disabling_ends_a_grant(flow, accounts):
    revoked, kept, code = flow.exchange(flow.code()), flow.exchange(flow.code()), flow.code()
    stranger = flow.register().json()["client_id"]
    for client, tokens in ((flow.client, revoked), (stranger, kept)):
        asked = {"client_id": client, "token": tokens["refresh_token"]}
        assert flow.send("POST", "/revoke", data=asked).status_code == 200
    assert [flow.me(each["access_token"]) == 401 for each in (revoked, kept)] == [True, False]
    accounts.members.change(OWNER, "ada", disabled=True)
    assert flow.me(kept["access_token"]) == 401
    assert flow.refresh(kept)["error"] == flow.exchange(code)["error"] == "invalid_grant"


def test_powerful_scopes_are_given_only_when_asked_for_and_chosen(flow, person):
    def granted(scope, **answer):
        return flow.exchange(flow.code(flow.question(scope=scope), **answer))["scope"]

    assert granted("memory:read admin manage") == "memory:read"
    assert granted("memory:read", scopes=["memory:read", "admin"]) == "memory:read"
    assert granted("memory:read admin", scopes=["admin"]) == "admin"
    flow.key = person("bob")[0]
    assert granted("memory:read admin", scopes=["memory:read", "admin"]) == "memory:read"


def test_the_workspaces_scopes_act_as_an_agent_until_revoked(flow, accounts, clock):
    question = flow.question(scope="tools tables files")
    for answer, status in (
        ({}, 400),
        ({"agent": accounts.agents.create(OWNER, "not hers").id}, 404),
    ):
        reply = flow.send("POST", question, flow.key, json={"allow": True, **answer})
        assert reply.status_code == status
    tokens = flow.exchange(flow.code(question, agent_name="Laptop"))
    assert tokens.keys() == {"access_token", "token_type", "scope"}
    agent = flow.me(tokens["access_token"])["agent"]
    again = flow.exchange(flow.code(flow.question(scope="files"), agent=agent))
    clock.now += 1e8
    assert flow.me(again["access_token"])["name"] == "Laptop"


def test_a_client_with_a_secret_must_send_it(flow):
    registered = flow.register(token_endpoint_auth_method="client_secret_post").json()
    flow.client = registered["client_id"]
    code = flow.code()
    assert flow.exchange(code, client_secret="other")["error"] == "invalid_client"
    assert flow.exchange(code, client_secret=registered["client_secret"])["access_token"]


def test_a_bad_request_sends_the_browser_to_no_stranger(flow):
    for bad, error in (
        ({"code_challenge": "plain"}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"resource": f"{ORIGIN}.other.example/mcp"}, "invalid_target"),
    ):
        assert query_of(flow.authorize(**bad).headers["location"])["error"] == error
    site = "https://site.example/back"
    flow.client = flow.register(redirect_uris=[site]).json()["client_id"]
    for bad in ({}, {"redirect_uri": site, "response_type": "token"}, {"client_id": "unknown"}):
        assert flow.authorize(**bad).status_code == 400
        shown = flow.authorize({"Sec-Fetch-Mode": "navigate"}, **bad)
        assert shown.headers["location"] == f"{ORIGIN}/consent"


def test_what_strangers_can_store_is_bounded(flow, database, clock, monkeypatch):
    monkeypatch.setattr(apps, "MOST_NEVER_ALLOWED", 3)
    monkeypatch.setattr(consents, "MOST_WAITING", 3)
    code = flow.code()
    for _ in range(5):
        clock.now += 1
        flow.question()
        newest = flow.register(client_name="a\u202e\0\nb" + "c" * 5000).json()["client_id"]
    with database.connect() as connection:
        for table in (oauth_clients, oauth_requests):
            assert connection.scalar(select(func.count()).select_from(table)) == 4
    assert flow.exchange(code)["access_token"]
    shown = flow.send("GET", flow.question(client_id=newest), flow.key).json()
    assert shown["app"] == "a b" + "c" * 61
    assert flow.register(client_name="n" * 40_000).status_code == 413
    for uris in ([CALLBACK] * 11, ["javascript:alert(1)"], ["x://[/"], []):
        assert flow.register(redirect_uris=uris).status_code == 400
    foreign = flow.send("POST", "/register", headers={"Origin": "https://site.example"})
    assert (foreign.status_code, "access-control-allow-origin" in foreign.headers) == (403, False)


def test_a_database_that_is_down_signs_nobody_out(accounts, monkeypatch):
    def fail(_):
        raise OperationalError("", {}, OSError("refused"))

    monkeypatch.setattr(accounts.bearers, "identify", fail)
    reply = served(accounts).get("/api/v1/access/me", headers={"Authorization": "Bearer x"})
    assert reply.status_code == 503


@pytest.mark.parametrize(
    ("uri", "is_allowed"),
    [
        *[
            (each, True)
            for each in ("http://[::1]:1/", "https://a.example/b?c", "cursor://app/back")
        ],
        *[
            (each, False)
            for each in ("http://a.example/", "http://127.0.0.1.a.example/", "data:,a")
        ],
        *[(each, False) for each in ("https://a.example/#b", "https://us.example@a.example/")],
    ],
)
def test_redirect_uris(uri, is_allowed):
    assert (redirect_problem(uri) is None) == is_allowed


def test_only_a_loopback_port_may_differ():
    known = [CALLBACK, "https://a.example/back"]
    assert is_registered("http://127.0.0.1:9/callback", known)
    for other in (
        "http://127.0.0.1:9/callback/x",
        "http://127.0.0.1:9/callback?x",
        "http://127.0.0.1:9/callback#x",
        "http://x@127.0.0.1:9/callback",
        "https://a.example:9/back",
    ):
        assert not is_registered(other, known)
