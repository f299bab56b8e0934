"""The wiki's routes and commands, on real servers."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote

import pytest

from pensieve.core.errors import ConflictError, ForbiddenError, PensieveError, UnreachableError

from support import eventually, write
from team_server import TeamServer

pytestmark = pytest.mark.slow

PAGE = "---\ntype: runbook\n---\n# Deploy\n\n## Steps\n- Drain the quokka queue. [[Rollback]]\n"


def token_of(team, *scopes):
    asked = {"name": "-".join(scopes).replace(":", "-"), "scopes": scopes}
    return team.http.post("/api/v1/access/tokens", json=asked).json()["token"]


def test_the_routes_that_existing_clients_call(team):
    http, url = team.http, f"/api/pages/{quote('Café: 100% + more?', safe='')}"
    http.headers["X-Pensieve-Agent"] = "pi" * 40

    def refusal(reply):
        assert reply.headers["content-type"].startswith("text/plain"), reply.text
        return reply.status_code

    assert refusal(http.get(url)) == 404
    first = {"content": PAGE, "base_rev": 0, "summary": "First"}
    assert http.put(url, json=first).json()["advice"]["dangling"] == ["Rollback"]
    assert (refusal(stale := http.put(url, json=first)), "revision 1" in stale.text) == (409, True)
    page = http.get(f"{url}?visit=false").json()
    assert (page["content"], page["rev"], page["visited_at"]) == (PAGE, 1, None)
    for title in ("a%2Fb", "a%0Ab", "a%0A%0Ab%00", ".a", "a%23b", "x" * 201, ""):
        assert refusal(http.put(f"/api/pages/{title}", json=first)) == 422
    for body in ({}, first | {"base_rev": "x"}, first | {"summary": " "}, first | {"content": 1}):
        assert refusal(http.put("/api/pages/B", json=body)) == 422
    for raw in (b"{", b"\xff", json.dumps(first | {"content": "\ud800"})):
        reply = http.put("/api/pages/B", content=raw, headers={"Content-Type": "application/json"})
        assert refusal(reply) == 422
        assert raw != b"{" or "not JSON" in reply.text
    assert "Content-Type" in http.put("/api/pages/B", content=json.dumps(first)).text
    assert refusal(http.put("/api/pages/B", json=first | {"content": "x" * 1_000_001})) == 413

    append = {"section": "Steps", "append": "- Go", "summary": "s", "request_id": "1"}
    assert [http.post(f"{url}/edit", json=append).json()["rev"] for _ in range(2)] == [2, 2]
    assert refusal(http.post(f"{url}/edit", json=append | {"section": "No"})) == 422
    assert refusal(http.post("/api/pages/B/edit", json=append)) == 404

    recalled = http.get("/api/recall?q=quokka&budget=800").json()
    assert [(each["heading"], each["rev"]) for each in recalled["passages"]] == [("Steps", 2)]
    assert http.get(f"{url}?visit=false").json()["visited_at"]
    assert refusal(http.get("/api/recall?q=x&type=book")) == 422
    assert [each["title"] for each in http.get("/api/search?q=quokka").json()] == [page["title"]]
    latest = http.get("/api/history").json()[0]
    assert (latest["author"], latest["via"]) == ("pi" * 32, "owner")
    assert (
        len(http.get("/api/graph").json()["links"]) == http.get("/api/stats").json()["links"] == 1
    )

    conflict = http.put(f"/api/v1/memory{url[4:]}", json=first).json()
    assert (conflict["error"]["code"], conflict["rev"]) == ("conflict", 2)
    huge = 10**30
    for route in (
        f"pages?limit={huge}&offset={huge}&prefix=%00",
        f"pages?limit=-1&offset={huge}",
        f"history?before={huge}&author=%00&limit={huge}",
        "journal?before=%00",
        f"graph?around=%00&depth={huge}",
        "export?after=%00",
        f"{url[5:]}/revisions/{huge}",
    ):
        assert http.get(f"/api/v1/memory/{route}").status_code < 500, route
    with team.client(token_of(team, "memory:read")) as reading, team.client() as nobody:
        assert (reading.get(url).status_code, nobody.get(url).status_code) == (200, 401)
        assert refusal(reading.put(url, json=first)) == 403
        assert reading.post("/api/v1/memory/purge", json={"title": "A"}).status_code == 403


def test_the_commands(cli, home):
    def run(*arguments, **options):
        done = cli.run("memory", *arguments, **options)
        return done.stdout + done.stderr

    assert "No pages yet" in run("list")
    assert "do not exist yet: Rollback" in run("write", "Deploy", stdin=PAGE)
    assert "revision 1" in run("write", "Deploy", stdin="Over it")
    assert run("read", "deploy") == PAGE
    assert "revision 2" in run(
        "edit", "Deploy", "--section", "Steps", "--append", "- Go", "-m", "Go"
    )
    assert "+- Go" in run("history", "Deploy", "--rev", 2)
    cli.environment["EDITOR"] = "sed -i s/Go/Went/"
    assert "revision 3" in run("edit", "Deploy")
    assert "Deploy › Steps" in run("recall", "which", "queue?")
    assert "«quokka»" in run("search", "--type", "runbook", "quokka")
    write(home / "notes", {"Rollback.md": "See [[deploy]].", "index.md": "x"})
    assert "1 page created, 0 updated, 0 unchanged, 1 skipped" in run("import", "notes")
    assert "rewritten in 1 page" in run("rename", "Deploy", "Ship")
    assert "2 pages written" in run("export", "out")
    assert (home / "out/Rollback.md").read_text() == "See [[Ship]]."
    assert "restore Ship" in run("delete", "Ship")
    assert "Ship" in run("list", "--deleted")
    assert "revision 6" in run("restore", "Ship")
    assert "Add --yes" in run("purge", "Ship")
    assert "Erased 6 revisions" in run("purge", "Ship", "--yes")
    assert {each["title"] for each in cli.json("memory", "history")["revisions"]} == {"Rollback"}
    assert cli.json("memory", "on") == {"memory": True}
    assert json.loads((cli.data / "settings.json").read_text())["memory"] is True


def test_an_import_that_is_killed_is_run_again(cli, home):
    write(home / "notes", {f"Page {n}.md": f"[[Page {n + 1}]]" for n in range(4000)})
    client, importing = cli.client(), cli.start("memory", "import", "notes")
    eventually(lambda: client.pages(limit=1)["total"])
    importing.kill()
    importing.communicate()
    report = client.import_pages(home / "notes")
    assert (report["created"] + report["unchanged"], report["updated"]) == (4000, [])
    assert client.page("Page 1000")["backlinks"] == ["Page 999"]


def test_a_daemon_uses_a_teams_wiki_and_keeps_its_own(cli, tmp_path):
    client = cli.client()
    client.write_page("Mine", "Local", "s")
    with TeamServer(tmp_path / "team") as team:
        token = token_of(team, "memory:read", "memory:write")
        assert "refuses the token" in cli.run("memory", "connect", team.url, stdin="wrong").stderr
        done = cli.json("memory", "connect", f"{team.url}/mcp", stdin=f"{token}\n")
        assert (done["url"], done["may_write"], done["local_pages"]) == (team.url, True, 1)
        cli.run("stop")
        kept = [each for each in cli.data.rglob("*") if each.is_file()]
        assert [each for each in kept if token.encode() in each.read_bytes()] == []

        client = cli.client()
        client.write_page("A? 100%", PAGE, "s")
        with pytest.raises(ConflictError, match="revision 1"):
            client.write_page("A? 100%", "x", "s")
        client.edit_page("A? 100%", "s", section="Steps", append="- Go")
        client.rename_page("A? 100%", "Deploy")
        client.delete_page("Deploy")
        client.restore_page("Deploy", 1)
        assert team.http.get("/api/pages/Deploy").json()["content"] == PAGE
        assert client.page("Deploy", "Steps")["links"] == [{"title": "Rollback", "exists": False}]
        assert client.page_revision("Deploy", 1)["via"] == "memory-read-memory-write"
        assert client.recall("quokka")["passages"][0]["title"] == "Deploy"
        assert len(client.search_pages("quokka")["hits"]) == client.pages()["total"] == 1
        assert len(client.page_history("Deploy")["revisions"]) == 5
        assert client.export_pages(tmp_path / "out")["written"] == 1
        assert client.import_pages(tmp_path / "out")["unchanged"] == 1
        with pytest.raises(PensieveError, match="admin"):
            client.purge_pages("Deploy")

        client.update_settings({"memory_server": f"http://localhost:{team.port}"})
        with pytest.raises(PensieveError, match="no token for the memory server"):
            client.pages()
        client.update_settings({"memory_server": team.url})
        for each in team.http.get("/api/v1/access/tokens").json()["tokens"]:
            team.http.delete(f"/api/v1/access/tokens/{each['id']}")
        with pytest.raises(ForbiddenError, match="refuses the token"):
            client.pages()
    with pytest.raises(UnreachableError, match="does not answer"):
        client.page("Deploy")
    cli.json("memory", "disconnect")
    assert [each["title"] for each in client.pages()["pages"]] == ["Mine"]


def test_the_token_follows_no_redirect(cli):
    asked = []

    class Redirecting(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(307)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Redirecting) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with pytest.raises(UnreachableError, match="redirects to /elsewhere"):
            cli.client().connect_memory(f"http://127.0.0.1:{server.server_port}", "token")
        server.shutdown()
    assert (asked, cli.client().pages()["total"]) == (["/api/v1/about"], 0)
