"""`pensieve connect` and `setup --server`, through the consent page."""

import json
import re
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest
from playwright.sync_api import expect

from browser import faults
from team_server import TeamServer

pytestmark = pytest.mark.slow

PASSWORD = "several unrelated words"


@contextmanager
def asking(cli, *arguments):
    """Gives the link that the command prints, and the command."""
    with cli.start(*arguments, "--no-browser", "--json", encoding="utf-8") as process:
        try:
            yield (
                next(filter(None, (re.search(r"http\S+", line) for line in process.stderr)))[0],
                process,
            )
        finally:
            process.kill()


@pytest.fixture
def tab(browser):
    with browser.new_context() as context:
        yield context.new_page()


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def test_a_project_joins_a_teams_server(cli, tab, tmp_path):
    with TeamServer(tmp_path / "team") as team:
        tab.goto(team.link)
        tab.get_by_label("Name").fill("admin")
        tab.get_by_label("Password").fill(PASSWORD)
        tab.get_by_label("The same again").fill(PASSWORD)
        press(tab, "Create the account")
        tab.get_by_role("navigation").first.wait_for()

        with asking(cli, "setup", "--server", team.url) as (link, process):
            callback = parse_qs(urlsplit(link).query)["redirect_uri"][0]
            forged = httpx2.get(callback, params={"code": "a", "state": "b"}, trust_env=False)
            assert forged.status_code == 400
            tab.goto(link)
            tab.get_by_label("New agent's name").fill("reporter")
            press(tab, "Allow")
            expect(tab.get_by_text("go back to the terminal")).to_be_visible()
            assert faults(tab) == []
            assert json.loads(process.stdout.read())["services"] == ["Files", "Tables"]
        who = cli.json("rpc", "agent.whoami")
        assert (who["name"], sorted(who["scopes"])) == ("reporter", ["files", "tables", "tools"])

        with asking(cli, "connect") as (link, process):
            tab.goto(link)
            press(tab, "Refuse")
            assert process.wait(30) == 1
            assert "refused in the browser" in process.stderr.read()
        assert cli.json("rpc", "agent.whoami") == who


def test_the_personal_daemons_link_also_signs_the_browser_in(cli, tab):
    agent = cli.json("token", "create", "scribe")["agent"]
    with asking(cli, "connect") as (link, process):
        tab.goto(link)
        tab.get_by_role("radio", name="scribe").check()
        press(tab, "Allow")
        assert json.loads(process.stdout.read())["agent"] == agent
    # It comes back on another port.
    cli.json("stop")
    assert cli.json("rpc", "agent.whoami")["agentId"] == agent
