"""Tokens and accounts through the commands, on both servers."""

import httpx2
import pytest

from support import make_repo
from team_server import TeamServer

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shared_team(tmp_path_factory):
    with TeamServer(tmp_path_factory.mktemp("team"), "", "--url", "https://memory.example") as team:
        yield team


@pytest.fixture(params=["personal", "team"])
def server(request):
    """Its command, and a client with no token."""
    if request.param == "team":
        team = request.getfixturevalue("shared_team")
        cli, url = team.cli, team.url
    else:
        cli = request.getfixturevalue("shared_cli")
        url = cli.client().sign_in_link()["url"]
    with httpx2.Client(base_url=url, trust_env=False, timeout=60) as http:
        yield cli, http


def bearing(cli, *scopes):
    return {
        "Authorization": f"Bearer {cli.client().create_token('walker', scopes=scopes)['token']}"
    }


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
    cli, http = server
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
