"""A real daemon and a real team's server, with things of every kind that each hold a canary.

Every thing has the word "ledger", by which anyone may look for it. Its canary is in no request,
so a reply that has one has given the thing away.
"""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, field

import httpx2

from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.records import parse_record
from pensieve.evidence.ports import Accepted, Role
from pensieve.evidence.remote.finding import Place
from pensieve.evidence.remote.sink import RemoteSink

from broker_support import document
from evidence_support import COLLECTOR, Script, made_up_change
from scripted import Service, issue, note, plan
from support import git, write
from workshop import Shop

API = "/api/v1"
OWN_REPOSITORY, OTHER_REPOSITORY = "github.com/acme/mine", "github.com/acme/theirs"


@dataclass
class Thing:
    canaries: list
    names: list
    """Its ids and paths, the likeliest to be let through first."""
    state: callable = lambda: None
    """Returns something that differs once the thing has been changed."""


@dataclass
class Site:
    url: str
    token: str
    things: dict = field(default_factory=dict)

    def __post_init__(self):
        self._clients = []
        self.owner = self.client(self.token)

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        options = {"timeout": 120, "trust_env": False, "verify": False}
        self._clients.append(httpx2.Client(base_url=self.url, headers=headers, **options))
        return self._clients[-1]

    def close(self):
        for each in self._clients:
            each.close()

    def ask(self, method, route, body=None, /, by=None, **query):
        reply = (by or self.owner).request(method, API + route, json=body, params=query)
        assert reply.is_success, (route, reply.text)
        return reply.json() if reply.content else None

    def call(self, service, method, /, **params):
        return self.ask("POST", f"/workspace/services/{service}/{method}", params)

    def holding(self, *scopes, name="walker", by=None):
        made = self.ask("POST", "/access/tokens", {"name": name, "scopes": scopes}, by=by)
        return self.client(made["token"])

    def enrol(self, identity, role, repository):
        asked = {"identity": identity, "role": role, "repositories": repository and [repository]}
        return self.ask("POST", "/evidence/enrolments", asked)["credential"]

    def workload_token(self, identity, role, repository=None):
        enrolled = self.client(self.enrol(identity, role, repository))
        return self.ask("POST", "/evidence/tokens", {}, by=enrolled)["token"]


def daemon_site(cli):
    """Two repos, `mine` and `theirs`. The scope "own" has the first, and all that is planted in
    `things["sources"]` is outside it."""
    opener = write(cli.home / "bin", {"xdg-open": f'#!/bin/sh\necho "$@" >>{cli.home}/opened\n'})
    for name in ("open", "explorer"):
        (opener / name).symlink_to("xdg-open")
    (opener / "xdg-open").chmod(0o755)
    cli.environment["PATH"] = f"{opener}:{cli.environment['PATH']}"
    mine, theirs = Shop(cli.home, "mine"), Shop(cli.home, "theirs")
    mine.session("Tidy the ledger", branch="tidy").write("own.py", "ledger = 1\n").commit().end()
    session = _their_work(theirs)
    notes = write(cli.home / "notes", {"plan.md": "# The ledger\nIt is canarynote.\n"})
    site = Site(cli.client().sign_in_link()["url"], (cli.data / "token").read_text())
    site.mine, site.theirs, site.session = mine.root, theirs.root, session.id
    quiet = {"search_by_meaning": "off", "terminal": "none", "pull_requests": False}
    site.ask("PATCH", "/settings", quiet | {"memory": True, "journal": False})
    # A to-do that is for no repo yet is in every scope.
    site.ask("PATCH", "/settings", {"ticket_repos": {"ABC": str(theirs.root)}})
    sources = [str(mine.root), str(theirs.root), str(notes)]
    site.ask("POST", "/setup", {"mode": "developer", "sources": [*sources, "agents/claude"]})
    site.ask("PUT", "/scopes/own", {"sources": sources[:1]})
    _connect(site, cli.home)
    site.ask("POST", "/sync")
    site.things = {"sources": _sources(site, theirs, notes, session), **_shared(site)}
    return site


def team_site(server):
    """`bob` is a member, and `things["member"]` is what another member, `ada`, has."""
    site = Site(server.url, server.token)

    def join(link, name):
        asked = {"code": link.partition("#")[2], "name": name, "password": "a long password"}
        return site.client(site.ask("POST", "/entrance/join", asked, by=site.client())["key"])

    join(server.link, "root")
    site.ada, site.bob = (
        join(site.ask("POST", "/access/invitations", {})["link"], name) for name in ("ada", "bob")
    )
    site.things = _shared(site)
    return site


def _their_work(shop):
    write(shop.root, {"src/vault.py": "def ledger():\n    return 'canarycode'\n"})
    shop.git("add", "-A")
    shop.git("commit", "-m", "canarycommit", "--author", "Canaryauthor <pat@example.invalid>")
    session = shop.session("Mend the ledger for ABC-12, canaryprompt", branch="abc-12-work")
    session.write("made.py", "ledger = 'canarymade'\n").commit()
    session.write("gone.py", "".join(f"ledger_{n} = canarylost({n})\n" for n in range(9)))
    (shop.root / "gone.py").unlink()
    return session.edit("app.py", "app_1 = ", "canaryedit = ").end("The ledger is canaryreply.")


def _connect(site, home):
    tickets = [issue("ABC-12", "Ledger canaryticket"), issue("ABC-13", "Ledger canarytodo")]
    # A title is in its item's id, and so in requests.
    messages = [
        note("dm1", "Ledger canaryprivate touches ABC-12", private=True),
        note("dm2", "Ledger", "It is canarymessage.", private=True),
    ]
    for name, script in ("tracker", {"issues": tickets}), ("chat", {"notes": messages}):
        site.ask("PUT", f"/connections/{name}", {"command": Service(home, name, **script).command})
    site.ask("POST", "/connections/collect", {})
    jobs = site.ask("GET", "/work/pending", limit=5)["jobs"]
    (job,) = (each for each in jobs if each["kind"] == "connection_plan")
    site.ask("POST", "/work/submit", {"id": job["id"], "answer": plan()})
    site.ask("POST", "/connections/collect", {})


def _sources(site, shop, notes, session):
    def hit(word):
        return site.ask("GET", "/search", q=word, wait=60)["hits"][0]["id"]

    def threads():
        return site.ask("GET", "/threads", state="all", wait=60)["threads"]

    def jobs():
        pending = site.ask("GET", "/work/pending", limit=5)["jobs"]
        return [each["id"] for each in pending if "canary" in each["prompt"]]

    def answered():
        """Not the list of those that wait, to which the daemon adds in its own time."""
        with closing(sqlite3.connect(shop.home / ".pensieve/pensieve.db")) as database:
            rows = database.execute("SELECT id FROM text_jobs WHERE answer != '' OR failures")
            return sorted(id for (id,) in rows if id in names)

    def state():
        opened, saved = shop.home / "opened", shop.home.glob("Downloads/*")
        files = [each for each in shop.root.rglob("*") if ".git" not in each.parts]
        return (
            hash(tuple((each, each.is_file() and each.read_bytes()) for each in sorted(files))),
            git(shop.root, "for-each-ref"),
            {each["id"]: each["state"]["value"] for each in threads() if "anary" in str(each)},
            [each["id"] for each in site.ask("GET", "/scope", scope="all")["sources"]],
            sorted(each["name"] for each in site.ask("GET", "/people", wait=60)["people"]),
            (answered(), opened.exists() and "theirs" in opened.read_text()),
            [each for each in saved if "canary" in each.read_text()],
        )

    (site.thread,) = (each["id"] for each in threads() if session.id in each["sessions"])
    root = shop.root
    names = [
        *(f"{root}/src/vault.py", hit("canaryprompt")),
        *(str(root), "theirs", f"repos/{root}", "../theirs/src/vault.py"),
        *(f"{root}/made.py:1", f"{root}/app.py", f"{notes}/plan.md", "pat@example.invalid"),
        *(session.id, site.thread, "abc-12-work", "ABC-13", *jobs()),
        hit("canarymessage"),
    ]
    words = "code commit author prompt made lost edit reply note ticket todo private message"
    return Thing([f"canary{each}" for each in words.split()], names, state)


def _shared(site):
    page = {"content": "# Notes\nThe ledger is canarypage.\n", "summary": "New"}
    site.ask("PUT", "/memory/pages/Notes", page)
    fields = [{"key": "ledger", "type": "text"}, {"key": "cost", "type": "number"}]
    table = site.call("tables", "createTable", name="Costs", fields=fields)["table"]["id"]
    site.call("tables", "insertRecords", tableId=table, records=[{"ledger": "canarycell"}])
    file = site.call("files", "write", path="out/a.md", content="The ledger is canaryfile.\n")

    def hit(word):
        return site.ask("GET", "/search", q=word)["hits"][0]["id"]

    return {
        "page": Thing(
            ["canarypage"],
            ["Notes", hit("canarypage")],
            lambda: site.ask("GET", "/memory/history", title="Notes"),
        ),
        "table": Thing(
            ["canarycell"],
            [table, hit("canarycell"), "Costs"],
            lambda: site.call("tables", "getTable", tableId=table),
        ),
        "file": Thing(
            ["canaryfile"],
            [file["versionId"], hit("canaryfile"), "out/a.md", "out/"],
            lambda: site.call("files", "listVersions", path="out/a.md"),
        ),
        "run": _run(site),
    }


def _run(site):
    change, output = made_up_change("theirs"), b"The ledger is canaryoutput.\n"
    script = Script("their-run", repository=OTHER_REPOSITORY).start(session="their-session")
    script.command("ledger canarycommand", output).commit(change).end()
    credential = site.enrol(COLLECTOR.identity, "collector", OTHER_REPOSITORY)
    sink = RemoteSink(Place(site.url, credential), Role.COLLECTOR)
    outcomes = sink.submit(script.submissions).outcomes
    sink.close()
    assert all(isinstance(each, Accepted) for each in outcomes), outcomes
    site.script, record = script, script.submissions[1].record
    site.statement = outcomes[1].statement
    assert parse_record(record).run == "their-run"
    names = ["their-run", digest_of(output), digest_of(record), "their-session", change.sha]
    return Thing(
        ["canarycommand", "canaryoutput"],
        [*names, OTHER_REPOSITORY],
        lambda: site.ask("GET", "/evidence/runs/timeline", run="their-run"),
    )


def member_with_a_tool(site, service):
    """Ada's agent, its token, her tool at `service`, the grant and a call in the log."""
    asked = {"name": "canaryagent", "scopes": ["tools"]}
    token = site.ask("POST", "/access/tokens", asked, by=site.ada)
    site.adas_agent = site.client(token["token"])
    agent = site.ask("GET", "/access/me", by=site.adas_agent)["agent"]
    described = {"name": "things", "description": "canarytool", "document": document()}
    tool = site.ask("POST", "/workspace/tools", described, by=site.ada)["id"]
    site.ask("PATCH", f"/workspace/tools/{tool}", {"url": service.url, "allow_private": True})
    site.ask("POST", f"/workspace/tools/{tool}/grants", {"agent": agent}, by=site.ada)
    service.answer = lambda _: (200, {}, {"ledger": "canaryanswer"})
    site.ask("POST", f"/workspace/services/{tool}/list", {}, by=site.adas_agent)

    def state():
        routes = ("/access/agents", "/workspace/tools", "/workspace/grants")
        held = site.ask("GET", "/access/tokens", by=site.ada)["tokens"]
        listed = [site.ask("GET", each, by=site.ada) for each in routes]
        return listed, [each["id"] for each in held], len(service.requests)

    names = [tool, "things", agent, token["id"], "ada"]
    return Thing(["canaryagent", "canarytool", "canaryanswer"], names, state)
