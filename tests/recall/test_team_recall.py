"""A personal daemon whose memory is on a team's server, both as real processes."""

import time

import httpx2
import pytest

from support import commit, eventually, make_repo

pytestmark = pytest.mark.slow


def test_the_teams_pages_are_searched_and_marked_against_ones_own_repo(team, cli, home):
    repo = make_repo(home / "shop", {"pay.py": "def charge_card():\n    return 1\n"})
    cli.run("search", "x", repo)
    page = {"content": "Zebras pay by `charge_card`.", "summary": "new"}
    team.http.put("/api/pages/Paying", json=page).raise_for_status()
    token = (cli.data / "token").read_text()
    port = cli.json("status")["port"]
    headers = {"Authorization": f"Bearer {token}"}
    cli.run("memory", "connect", team.url, "--token", team.token)
    assert f"The wiki is on {team.url}\n" in cli.run("status").stdout
    assert cli.json("status")["memory_server"] == team.url
    time.sleep(0.05)
    commit(repo, {"pay.py": "def charge_card():\n    return 2\n"})

    def stale(http):
        return http.get("/api/recall", params={"q": "zebra"}).json()["passages"][0]["stale"]

    with httpx2.Client(
        base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False
    ) as own:
        eventually(lambda: stale(own))
        assert [(each["cites"], each["state"]) for each in stale(own)] == [
            ("charge_card", "changed")
        ]
    assert stale(team.http) == []
    [hit] = cli.json("search", "zebra", "--kind", "page")["hits"]
    assert (hit["id"], hit["highlights"]) == ("page:Paying", [[0, 6]])
    assert cli.json("read", hit["id"])["text"] == page["content"]
    team.kill()
    found = cli.json("search", "charge_card")
    assert [each["title"] for each in found["hits"]] == ["pay.py"]
    assert any("left out" in note for note in found["notes"])
