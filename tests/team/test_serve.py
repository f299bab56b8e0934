"""`pensieve serve` as its operator sees it."""

import json

import pytest
from prometheus_client.parser import text_string_to_metric_families

from pensieve.core.errors import InvalidRequestError
from pensieve.server.team.options import origins_of

from databases import running_postgres
from support import eventually
from team_server import TeamServer


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    arguments = ("--url", "https://Memory.example.com/", "--proxy", "127.0.0.1")
    with TeamServer(tmp_path_factory.mktemp("team"), "", *arguments) as running:
        yield running


def logged(server, request_id):
    def find():
        lines = map(json.loads, server.log.read_text().splitlines())
        return next((each for each in lines if each.get("request") == request_id), None)

    eventually(find)
    return find()


def test_probes_need_no_token_and_no_host_name(server):
    for path in ("/healthz", "/readyz"):
        reply = server.client().get(path, headers={"Host": "pod:1"})
        assert (reply.status_code, reply.json()["ok"]) == (200, True)


def test_only_its_own_names_reach_it(server):
    def status(**headers):
        return server.http.get("/api/v1/about", headers=headers).status_code

    assert status(Host="memory.example.com", Origin="https://memory.example.com") == 200
    assert status(Host="other.example.com") == 403
    assert status(Host="memory.example.com", Origin="http://memory.example.com") == 403


def test_a_request_for_evidence_is_logged_under_its_whole_route(server):
    reply = server.http.get("/api/v1/evidence/sink")
    assert logged(server, reply.headers["x-request-id"])["route"] == "/api/v1/evidence/sink"


def test_a_request_is_logged_and_counted_without_its_query(server):
    headers = {"X-Request-Id": "abc-1", "X-Forwarded-For": "203.0.113.9"}
    reply = server.http.get("/api/v1/about?q=hunter2", headers=headers)
    line = logged(server, reply.headers["x-request-id"])
    facts = [line[name] for name in ("request", "route", "status", "name", "address")]
    assert facts == ["abc-1", "/api/v1/about", 200, "owner", "203.0.113.9"]
    assert not any(secret in server.log.read_text() for secret in ("hunter2", server.token))
    assert server.client().get("/metrics").status_code == 401
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    counted = next(each for each in families if each.name == "pensieve_requests").samples
    assert {"method": "GET", "route": "/api/v1/about", "status": "200"} in [
        each.labels for each in counted
    ]


def test_commands_in_its_data_folder_reach_it_and_never_replace_it(server):
    card = server.data / "daemon.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"version": "0.0.1"}))
    status = server.cli.json("status")
    assert (status["pid"], status["url"]) == (server.process.pid, "https://memory.example.com")
    assert "SQLite" in server.cli.run("status").stdout
    assert "personal daemon" in server.cli.run("threads").stderr
    assert "folder of its own" in server.cli.run("serve").stderr


@pytest.mark.slow
def test_past_the_rate_a_caller_is_told_when_to_come_back(tmp_path):
    with TeamServer(tmp_path, "", "--rate", "1") as server:
        replies = [server.http.get("/api/v1/about") for _ in range(21)]
        refused = [each for each in replies if each.status_code == 429]
        assert replies[9].status_code == 200
        assert 1 <= int(refused[0].headers["retry-after"]) <= 10
        assert server.http.get("/readyz").status_code == 200


@pytest.mark.slow
def test_it_outlives_its_database(tmp_path):
    with running_postgres() as postgres, TeamServer(tmp_path, postgres.url("postgres")) as server:
        postgres.stop()
        try:
            reply = server.http.get("/readyz")
            assert (reply.status_code, reply.json()["failing"]) == (503, ["database"])
            assert server.http.get("/healthz").status_code == 200
        finally:
            postgres.start()
        assert server.http.get("/readyz").status_code == 200
    assert server.process.returncode == 0
    assert "which is not running" in server.cli.run("memory", "list").stderr


@pytest.mark.parametrize(
    ("url", "origins"),
    [
        (
            "HTTPS://A.example/",
            {"a.example": "https://a.example", "a.example:443": "https://a.example"},
        ),
        ("http://[::1]:81", {"[::1]:81": "http://[::1]:81"}),
        (
            "http://bücher.example:81",
            {"xn--bcher-kva.example:81": "http://xn--bcher-kva.example:81"},
        ),
    ],
)
def test_a_url_gives_its_host_headers(url, origins):
    assert origins_of([url]) == origins


@pytest.mark.parametrize(
    "url", ["a.example", "https://a.example/wiki", "ftp://a:1", "http://a:x", "http://"]
)
def test_a_url_that_is_no_origin_is_refused(url):
    with pytest.raises(InvalidRequestError, match="--url"):
        origins_of([url])
