"""A data folder with some of everything that is durable, and the questions that show it.

`python -m keepsakes` freezes one at the current revision, for every later release to open.
"""

import json
import shutil
import tarfile
import tempfile
from pathlib import Path

import httpx2
import zstandard

from pensieve.core.schema import REVISION

from scripted import Service, issue
from support import ROOT, Cli, write
from workshop import Shop

FROZEN = ROOT / "tests/fixtures/frozen"
REVISIONS = sorted(each.stem for each in FROZEN.glob("*.json"))
_DOCUMENT = {
    "openapi": "3.1.0",
    "info": {"title": "Kennel", "version": "1"},
    "servers": [{"url": "https://kennel.example"}],
    "paths": {"/dogs": {"get": {"operationId": "listDogs", "responses": {}}}},
}


def call(cli, service, method, token=None, **params):
    port = json.loads((cli.data / "daemon.json").read_text())["port"]
    answer = httpx2.post(
        f"http://127.0.0.1:{port}/api/v1/workspace/services/{service}/{method}",
        json=params,
        headers={"Authorization": f"Bearer {token or (cli.data / 'token').read_text()}"},
        trust_env=False,
        timeout=60,
    )
    assert answer.is_success, answer.text
    return answer.json()


def fill_shared(cli):
    """What a team's server has too. Return an agent's token."""
    client, home = cli.client(), cli.home
    client.write_page("Rounding", "# Rounding\n\nRound twice. See [[Café]].\n", "First")
    client.write_page("Rounding", "# Rounding\n\nRound once. See [[Café]].\n", "Mended", 1)
    client.write_page("Café", "# Café\n\n日本語 and egrets.\n", "First")
    client.write_page("Old plan", "Herons.\n", "First")
    client.delete_page("Old plan")
    write(home, {"orders.csv": "name,total,paid\nZoë,12.5,true\nBo,,false\n"})
    client.import_table(home / "orders.csv")
    for path, content in (("notes/a.md", "First"), ("notes/a.md", "Second"), ("empty", "")):
        call(cli, "files", "write", path=path, content=content)
    token = client.create_token("packer")["token"]
    write(home, {"kennel.json": json.dumps(_DOCUMENT)})
    cli.json("tools", "add", "kennel", "--openapi", "kennel.json", "--bearer", stdin="made-up")
    client.grant_tool("kennel", "packer")
    client.enrol("ci:builder")
    return token


def shared_answers(cli, token):
    client = cli.client()
    *_, first = call(cli, "files", "listVersions", path="notes/a.md")["versions"]
    return {
        "pages": [client.page(title) | {"visited_at": None} for title in ("Rounding", "Café")],
        "history": client.page_history(),
        "revisions": [client.page_revision(title, 1) for title in ("Rounding", "Old plan")],
        "recall": "egrets" in json.dumps(client.recall("egrets")),
        "tables": client.tables(),
        "records": client.query_table("orders"),
        "files": [
            call(cli, "files", "read", token, path="notes/a.md"),
            call(cli, "files", "read", token, path="notes/a.md", versionId=first["versionId"]),
            call(cli, "files", "read", token, path="empty"),
        ],
        "tool": client.tool("kennel"),
        "enrolments": client.enrolments(),
    }


def fill(cli):
    """Its repo and its transcripts are then deleted, so only the data folder can answer."""
    home, shop = cli.home, Shop(cli.home)
    shop.session("Round the cart's total", branch="abc-12-cart").write("a.py").commit().end()
    shop.session("Rename the pelican-4471 flag").write("b.py").end()
    tracker = Service(home, "tracker", issues=[issue("ABC-12", description="Off by a cent.")])
    (client := cli.client()).add_connection("tracker", command=tracker.command)
    cli.json("setup", "threads")
    cli.json("sync")
    client.update_settings({"editor": "zed"})
    threads = [each for each in client.threads("all")["threads"] if each["sessions"]]
    client.set_thread_state(threads[0]["id"], "closed", "Done by hand.")
    client.forget(text="pelican-4471")
    token = fill_shared(cli)
    assert cli.run("wrap", "--run", "build-1", "--", "echo", "built").returncode == 0
    # The tracker's command names this machine's Python, and is of no use on another.
    client.add_connection("tracker", command=["false"])
    cli.json("stop")
    for each in home.iterdir():
        if each.is_dir() and each != cli.data:
            shutil.rmtree(each)
    return token


def answers(cli, token):
    cli.run("sync")
    client = cli.client()
    ids = sorted(each["id"] for each in client.sessions()["sessions"])
    kept = ("id", "agent", "title", "branch", "archived", "prompts", "commands", "last_words")
    verdict = json.loads(cli.run("verify", "run/build-1", "--json").stdout)
    threads = [each for each in client.threads("all")["threads"] if each["sessions"]]
    return shared_answers(cli, token) | {
        "sessions": [{name: client.session(id)[name] for name in kept} for id in ids],
        "transcripts": [client.session_raw(id)["text"] for id in ids],
        "closed": [each["sessions"] for each in threads if "Done by hand." in json.dumps(each)],
        "tickets": [hit["title"] for hit in client.search("cent", kind="ticket")["hits"]],
        "editor": client.settings()["editor"],
        "intact": verdict["intact"],
        "runs": client.evidence_runs(),
    }


def thaw(revision, folder):
    """With no code of ours, so that it is the folder as that release left it."""
    with (
        zstandard.open(FROZEN / f"{revision}.tar.zst") as stream,
        tarfile.open(fileobj=stream, mode="r|") as tar,
    ):
        tar.extractall(folder, filter="data")


def freeze():
    with tempfile.TemporaryDirectory(prefix="sample-") as folder:
        cli = Cli(Path(folder).resolve())
        try:
            token = fill(cli)
            cli.json("backup", FROZEN / f"{REVISION}.tar.zst")
            said = {"token": token, "answers": answers(cli, token)}
        finally:
            cli.run("stop")
    (FROZEN / f"{REVISION}.json").write_text(json.dumps(said, indent=1, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    freeze()
