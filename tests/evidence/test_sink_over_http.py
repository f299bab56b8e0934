"""The sink behind a real daemon on a folder, and behind a real team's server on MinIO."""

import json
import os
import re
import uuid
from datetime import UTC, datetime, timedelta

import httpx2
import msgspec
import pytest

from pensieve import PensieveError
from pensieve.client.connection import Connection
from pensieve.core.errors import ForbiddenError, UnauthorizedError, UnreachableError
from pensieve.core.paths import DataFolder
from pensieve.evidence.format import bodies
from pensieve.evidence.format.authorizations import Request, authorize
from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.keys import Signer
from pensieve.evidence.format.log import open_checkpoint
from pensieve.evidence.format.records import MOST_PAYLOAD_BYTES, Kind, payload_key
from pensieve.evidence.format.statements import open_statement
from pensieve.evidence.ports import Accepted, Role
from pensieve.evidence.remote.finding import Place
from pensieve.evidence.remote.sink import RemoteSink

from evidence_support import COLLECTOR, REPOSITORY, Script, made_up_change, scripted_run
from fake_issuer import GITHUB, running_issuer
from support import Cli, git, make_repo
from team_server import TeamServer

pytestmark = pytest.mark.slow

ROUTES = "/api/v1/evidence"
PAGE = b"<html><script>alert(document.cookie)</script></html>"


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


def send(sink, script):
    receipt = sink.submit(script.submissions)
    assert [each for each in receipt.outcomes if not isinstance(each, Accepted)] == []
    return receipt


def codes(receipt):
    return [getattr(each, "reason", "accepted") for each in receipt.outcomes]


@pytest.fixture(scope="module")
def daemon(shared_cli):
    """Gives a sink for each role, with no configuration."""
    shared_cli.client()
    local = Connection(DataFolder(shared_cli.data), 0, []).address
    sinks = {
        Role.COLLECTOR: RemoteSink(Place(), Role.COLLECTOR, local, identity=COLLECTOR.identity),
        Role.READER: RemoteSink(Place(), Role.READER, local),
    }
    origin, token = local()
    with httpx2.Client(base_url=origin + ROUTES, headers=bearing(token), trust_env=False) as http:
        yield *sinks.values(), http
    for sink in sinks.values():
        sink.close()


@pytest.fixture(scope="module")
def server(tmp_path_factory, minio):
    """`keys` has the browser keys of an admin and a member."""
    minio.client.create_bucket(Bucket=(name := uuid.uuid4().hex), ObjectLockEnabledForBucket=True)
    home, flags = tmp_path_factory.mktemp("team"), ("--evidence-store", f"s3://{name}/e")
    variables = minio.environment | {"PENSIEVE_EVIDENCE_MOST_DAYS": "1000", "AWS_MAX_ATTEMPTS": "1"}
    with TeamServer(home, "", *flags, **variables) as team:

        def join(link, name):
            asked = {"code": link.partition("#")[2], "name": name, "password": "a long password"}
            return team.client().post("/api/v1/entrance/join", json=asked).json()["key"]

        team.keys = {"ada": join(team.link, "ada")}
        team.keys["bob"] = join(team.cli.client().invite()["link"], "bob")
        yield team


def enrolled(server, identity, role=Role.COLLECTOR, **options):
    made = server.cli.client().enrol(identity, role=role, **options)
    return RemoteSink(Place(server.url, made["credential"]), role)


def elsewhere(folder, server, token):
    """The command on another machine."""
    cli = Cli(folder)
    cli.environment |= {"PENSIEVE_EVIDENCE_URL": server.url, "PENSIEVE_EVIDENCE_TOKEN": token}
    return cli


def test_a_long_run_goes_in_and_comes_out_in_batches(daemon):
    collector, reader, _ = daemon
    script = Script("long").start()
    large = [os.urandom(MOST_PAYLOAD_BYTES) for _ in range(3)]
    for output in (*large, *(b"%d" % each for each in range(220))):
        script.command("make", output)
    receipt = send(collector, script.end())
    assert not receipt.conforming
    size = open_checkpoint(reader.checkpoint())[1].size
    first = reader.entries([*map(str, range(600)), "run:long"], size)
    entries = first + reader.entries(["run:long"], size, first[-1].position + 1)
    assert [each.statement for each in entries] == [each.statement for each in receipt.outcomes]
    stored = [open_statement(each.statement)[1].payload for each in entries[1:-1]]
    fetched = reader.fetch([(payload_key(each.digest), each.version) for each in stored])
    assert [each.content for each in fetched] == [each.payload for each in script.submissions[1:-1]]
    assert reader.consistency(3, size)


def test_refusals_keep_their_codes_and_spare_the_other_records(daemon):
    collector, _, http = daemon
    good = scripted_run("mixed").submissions
    stranger = Script("theirs", identity="agent:another").start().submissions[0]
    huge = Script("huge").command("cat", bytes(MOST_PAYLOAD_BYTES + 1)).submissions[0]
    nameless = json.loads(good[0].record)
    del nameless["identity"]
    sent = [good[1]._replace(payload=b"other"), stranger, huge, good[0]]
    sent.append(good[0]._replace(record=json.dumps(nameless).encode()))
    expected = ["wrong_digest", "foreign_identity", "oversized", "accepted", "missing_field"]
    assert codes(collector.submit(sent)) == expected
    [taken] = collector.submit(Script("mixed").start().submissions).outcomes
    assert (taken.reason, taken.next_attempt) == ("position_taken", 2)

    as_json = msgspec.json.encode({"submissions": [good[2]._asdict(), huge._asdict()]})
    answer = http.post("/records", content=as_json, headers=bearing(collector.token().token)).json()
    assert [each.get("code") for each in answer["outcomes"]] == [None, "oversized"]


def test_every_answer_says_whether_the_sink_conforms(daemon, server):
    *_, local = daemon
    with server.client(server.token) as team:
        team.base_url = server.url + ROUTES
        for http, conforming in (local, False), (team, True):
            answers = [
                http.get("/sink", headers={"Authorization": ""}),
                http.get("/runs"),
                http.get("/runs", headers=bearing("unknown")),
                http.get("/runs", headers={"Origin": "https://stranger.example"}),
                http.get("/runs", params={"limit": "many"}),
                http.get("/runs/summary", params={"run": "never\0"}),
                http.get("/nothing"),
                http.post("/tokens", content=b"{"),
                http.post("/tokens", content=bytes(40_000)),
            ]
            statuses = [each.status_code for each in answers]
            assert statuses == [
                200 if http is team else 401,
                200,
                401,
                403,
                400,
                404,
                404,
                400,
                413,
            ]
            for each in answers:
                assert each.json()["conforming"] is conforming
                assert each.headers["pensieve-conforming"] == json.dumps(conforming)


def test_each_route_takes_only_those_whom_it_is_for(server):
    def granted(role):
        with enrolled(server, f"ci:{role}", role) as sink:
            return sink.token().token

    client = server.cli.client()
    tokens = {role: granted(role) for role in Role} | server.keys | {"owner": server.token}
    tokens |= {"agent": client.create_token("agent")["token"], "nobody": "x"}
    tokens["enrolment"] = client.enrol("ci:raw", role="forge")["credential"]
    readers, admins = {"forge", "reader", "ada", "bob", "owner"}, {"ada", "owner"}
    whom = {
        "GET /sink": set(tokens),
        "POST /tokens": set(tokens) - {"agent", "nobody"},
        "POST /records": set(Role),
        "(GET|POST) /log/.*": {"forge", "reader"},
        "GET /(runs|records|payloads).*": readers,
        ".*": admins,
    }
    bodies = {"/log/entries": {"labels": [], "size": 0}, "/log/objects": {"wanted": []}}
    paths = server.http.get("/openapi.json").json()["paths"]
    routes = [(m.upper(), p[len(ROUTES) :]) for p in paths if ROUTES in p for m in paths[p]]
    assert len(routes) > 20
    for method, route in routes:
        target = ROUTES + re.sub(r"\{.*?\}", "x", route) + "?old=1&size=1&force=neither"
        statuses = {
            name: server.http.request(
                method, target, json=bodies.get(route), headers=bearing(token)
            ).status_code
            for name, token in tokens.items()
        }
        wanted = next(who for key, who in whom.items() if re.fullmatch(key, f"{method} {route}"))
        assert {name for name in tokens if statuses[name] not in (401, 403)} == wanted, route
        assert max(statuses.values()) < 500
    assert server.http.get("/api/v1/about", headers=bearing(tokens["forge"])).status_code == 401
    for person in ("ada", "bob", "owner"):
        with pytest.raises(ForbiddenError, match="person's token never writes"):
            RemoteSink(Place(server.url, tokens[person]), Role.COLLECTOR).token()


def test_a_payload_never_runs_as_a_page(daemon, shared_cli):
    collector, _, http = daemon
    types = {PAGE: "text/html", b'{"a":1}': "application/json", b"<svg/>": "image/svg+xml; é"}
    script = Script("pages").start()
    for content, media_type in types.items():
        script.add(Kind.LOG, {}, content, media_type)
    send(collector, script)
    for content, media_type in types.items():
        answer = http.get(f"/payloads/{digest_of(content)}/content")
        assert (answer.content, answer.headers["content-type"]) == (
            content,
            "application/octet-stream",
        )
        assert answer.headers["content-disposition"].startswith("attachment")
        assert answer.headers["content-security-policy"].startswith("sandbox")
        assert answer.headers["x-content-type-options"] == "nosniff"
        assert http.get(f"/payloads/{digest_of(content)}").json()["media_type"] == media_type
    assert shared_cli.run("evidence", "show", digest_of(PAGE), "--payload").stdout == PAGE.decode()


def test_listing_and_showing(daemon, shared_cli):
    collector, change = daemon[0], made_up_change("listed")
    there = {"repository": "github.com/acme/listed"}
    gap = bodies.Gap(missing="model-exchange", reason="no \x1b[2Jchannel")
    send(collector, Script("ci/a b", **there).start().command("pytest").commit(change).end([gap]))
    send(collector, scripted_run("second", **there))
    only = ("evidence", "list", "--repository", "git@github.com:Acme/listed.git", "--since", "1h")
    first = shared_cli.json(*only, "--limit", "1")
    [rest] = shared_cli.json(*only, "--cursor", first["cursor"])["items"]
    assert (first["items"][0]["run"], rest["run"], first["conforming"]) == (
        "second",
        "ci/a b",
        False,
    )
    listed, shown = shared_cli.run(*only), shared_cli.run("evidence", "show", "run/ci/a b")
    assert re.search(r"ci/a b +failed-evidence", listed.stdout)
    assert "not conforming" in listed.stderr
    assert all(
        each in shown.stdout for each in ("pytest", change.sha[:12], "Gap in model-exchange")
    )
    assert "\x1b" not in shown.stdout
    [commit] = daemon[2].get("/runs/commits", params={"sha": change.sha}).json()["commits"]
    assert commit["run"] == "ci/a b"


def test_what_was_disposed_of_is_told_from_what_never_was(daemon, shared_cli):
    long_ago, client = datetime.now(UTC) - timedelta(days=100), shared_cli.client()
    send(daemon[0], Script("old").add(Kind.LOG, {}, b"expired", at=long_ago))
    assert "--by" in shared_cli.run("evidence", "dispose", "old", "--reason", "expired").stderr
    done = shared_cli.json("evidence", "dispose", "--expired", "--reason", "expired", "--by", "Ada")
    assert done["payloads"] == 1
    for content, code in (b"expired", "disposed"), (b"never", "not_found"):
        with pytest.raises(PensieveError) as refusal:
            client.evidence_payload(digest_of(content))
        assert refusal.value.code == code
    assert "by owner:Ada" in shared_cli.run("evidence", "list", "--kind", "custody").stdout
    before = client.evidence_runs()
    (log := shared_cli.data / "evidence/store/log").rename(aside := log.with_name("aside"))
    assert "log was cut" in shared_cli.run("evidence", "list").stderr
    assert "log was cut" in str(client.status()["problems"])
    aside.rename(log)
    assert shared_cli.json("evidence", "rebuild")["unreadable"] == 0
    assert (client.evidence_runs(), client.status()["problems"]) == (before, [])


def test_a_ci_job_writes_only_its_own_evidence(server, tmp_path):
    with running_issuer() as issuer:
        admin = elsewhere(tmp_path, server, server.keys["ada"])
        rule = ("--provider", "github", "--issuer", issuer.url, "--claim", "repository=Acme/*")
        admin.json("evidence", "trust", "add", "ci", *rule, "--identity", "ci:shop")
        assert "repository = Acme/*" in admin.run("evidence", "trust", "list").stdout

        def job(**claims):
            issuer.job = GITHUB | claims
            sink = RemoteSink(Place(server.url), None, environment=issuer.job_environment())
            return sink, {"identity": sink.token().identity, "repository": "127.0.0.1/acme/shop"}

        (first, own), (second, other) = job(), job(check_run_id="556")
        script = scripted_run("job-555", **own)
        assert set(codes(second.submit(script.submissions))) == {"foreign_identity"}
        receipt = send(first, script)
        assert receipt.conforming
        assert open_statement(receipt.outcomes[0].statement)[1].principal == own["identity"]
        intruding = Script("job-555", sequence=9, previous=digest_of(b""), **other).command("ls")
        retry = Script("job-555", 2, **other).start()
        astray = Script("astray", identity=other["identity"]).start()
        outcomes = second.submit([each.submissions[0] for each in (intruding, retry, astray)])
        assert codes(outcomes) == ["bad_signature", "accepted", "foreign_repository"]

        admin.json("evidence", "trust", "remove", "ci")
        with pytest.raises(UnauthorizedError, match="No trust rule"):
            first.submit(script.submissions)
        assert not (tmp_path / ".pensieve/daemon.json").exists()


def test_a_reader_sees_only_its_repositories(server, tmp_path):
    with enrolled(server, COLLECTOR.identity) as collector:
        send(collector, scripted_run("shop"))
        send(collector, scripted_run("payroll", repository="github.com/acme/payroll"))
    made = ("evidence", "enrol", "create", "audit:shop", "--role", "reader")
    credential = server.cli.run(*made, "--repository", REPOSITORY).stdout.strip()
    auditor = elsewhere(tmp_path, server, credential)
    seen = {each["run"] for each in auditor.json("evidence", "list")["items"]}
    assert seen & {"shop", "payroll"} == {"shop"}
    assert "no evidence" in auditor.run("evidence", "show", "payroll").stderr
    assert "Only an admin" in auditor.run("evidence", "enrol", "list").stderr
    kept = b"".join(each.read_bytes() for each in [*server.data.glob("*.db*"), server.log])
    assert credential.encode()[:60] not in kept
    server.cli.json("evidence", "enrol", "revoke", "audit:shop")
    assert "revoked" in auditor.run("evidence", "list").stderr


def test_custody_is_by_a_named_person_and_once(server, tmp_path):
    with enrolled(server, COLLECTOR.identity) as collector:
        send(collector, scripted_run("kept"))
    ada, why = elsewhere(tmp_path, server, server.keys["ada"]), ("--reason", "an audit")

    def recorded(*arguments, **options):
        run = ada.json("evidence", *arguments, *why, **options)["run"]
        [event] = server.cli.client().evidence_timeline(run)["items"]
        assert event["record"]["body"]["authorization"]["actor"] == "person:ada"
        return event["record"]

    recorded("hold", "run/kept", "--by", "bob")
    assert server.cli.client().evidence_run("kept")["is_held"]
    assert "are held" in ada.run("evidence", "dispose", "kept", *why).stderr
    for operation in ("release", "kept"), ("check", "kept"), ("extend", "kept", "--until", "2y"):
        assert recorded(*operation)["body"]["operation"] == operation[0]
    assert "1,000 days" in ada.run("evidence", "extend", "kept", "--until", "3y", *why).stderr
    clone = make_repo(tmp_path / "clone", {"a": "a"})
    git(clone, "remote", "add", "origin", "https://github.com/acme/shop.git")
    assert recorded("break-glass", "a" * 40, cwd=clone)["repository"] == REPOSITORY
    head = git(clone, "rev-parse", "HEAD")
    assert recorded("break-glass", head[:12], cwd=clone)["body"]["commits"] == [head]
    new = recorded("rotate")["body"]["key"]
    assert ada.run("evidence", "keys").stdout.splitlines()[1] == f"{new}  # current"

    def asking(actor):
        request = Request(operation="check", run="kept", reason="again")
        leave = authorize(request, actor, Signer(os.urandom(32)))
        return msgspec.json.encode({"request": request, "authorization": leave})

    def outcome(body, token=server.keys["ada"]):
        answer = server.http.post(f"{ROUTES}/operations", content=body, headers=bearing(token))
        return answer.json().get("error", {}).get("code")

    once = asking("person:ada")
    assert outcome(once, server.token) == outcome(asking("person:bob")) == "bad_authorization"
    assert [outcome(once), outcome(once)] == [None, "replayed_authorization"]


def test_an_outage_is_an_error_and_never_an_empty_list(server, minio):
    with enrolled(server, "forge:shop", Role.FORGE) as forge:
        assert server.http.get("/readyz").json()["ok"]
        assert server.cli.json("status")["conforming"]
        minio.stop()
        try:
            assert server.http.get("/readyz").status_code == 503
            assert server.http.get(f"{ROUTES}/runs").json()["error"]["code"] == "unreachable"
            with pytest.raises(UnreachableError):
                forge.entries(["run:never"], 1)
        finally:
            minio.start()
        assert forge.checkpoint()
