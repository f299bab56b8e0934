"""People and MCP clients sign in through Chromium, on both kinds of server."""

import queue
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import anyio
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from playwright.sync_api import expect

from browser import NARROW, Visit, clipboard, faults
from team_server import TeamServer

pytestmark = pytest.mark.slow

PASSWORD = "several unrelated words"
PAGE = {"content": "# Kettle\n\nDescale the kettle with citric acid.", "summary": "first"}
NAME = "<img src=x onerror=alert(1)> Editor"


@contextmanager
def recalling(url):
    """Runs the SDK's client with only the URL. Gives the link that it opens, and its answer."""
    links = queue.Queue()

    async def open_url(link):
        links.put(link)

    async def recall():
        with anyio.fail_after(90):
            async with Client(url, auth=BrowserAuth(NAME, open_url=open_url)) as client:
                answer = await client.call_tool("recall", {"question": "how to descale a kettle"})
                return answer.content[0].text

    with ThreadPoolExecutor(1) as pool:
        yield (pool.submit(anyio.run, recall), links.get(timeout=60))[::-1]


@pytest.fixture
def visitor(browser):
    """Opens browser profiles. The only complaints allowed are of refusals that a test caused."""
    made = []

    def another(url, **options):
        made.append(Visit(browser, url, **options))
        return made[-1].page

    yield another
    for each in made:
        each.context.close()
        each.excuse(
            "status of 40", "It asked for http://127.0.0.1:", "It asked for http://localhost:"
        )
        # The client stops listening before the browser has asked it for an icon.
        each.excuse("ERR_CONNECTION_REFUSED")
        assert each.complaints == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def join(page, link, name):
    page.goto(link)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    assert faults(page) == []
    press(page, "Create the account")
    page.get_by_role("link", name="Account").click()


def sign_in(page, name, password=PASSWORD):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    press(page, "Sign in")


def test_an_mcp_client_signs_in_to_a_personal_daemon(cli, visitor):
    client = cli.client()
    client.update_settings({"memory": True})
    url, token = client.sign_in_link()["url"], client.create_token("writer")["token"]
    page = visitor(url)
    assert page.request.put(
        "/api/pages/Kettle", data=PAGE, headers={"Authorization": f"Bearer {token}"}
    ).ok
    with recalling(f"{url.replace('127.0.0.1', 'localhost')}/mcp?scope=all") as (link, answer):
        page.goto(link)
        expect(page.get_by_role("heading")).to_have_text("Sign in to answer an app")
        settings = page.context.new_page()
        settings.goto(client.sign_in_link()["link"])
        expect(page.get_by_text(NAME)).to_be_visible()
        expect(page.get_by_role("checkbox", checked=True)).to_have_count(3)
        assert faults(page) == []
        press(page, "Allow")
        assert "citric acid" in answer.result()
    settings.goto("/settings/access")
    press(settings, f"Revoke {NAME}")
    press(settings, "Revoke")
    expect(settings.get_by_text("No app has signed in")).to_be_visible()
    policy = settings.request.get("/consent").headers["content-security-policy"]
    assert "frame-ancestors 'none'" in policy


def test_an_mcp_client_signs_in_to_a_teams_server(team, visitor):
    team.http.put("/api/pages/Kettle", json=PAGE).raise_for_status()
    join(visitor(team.url), team.link, "root")
    page = visitor(team.url, viewport=NARROW)
    with recalling(f"{team.url}/mcp") as (link, answer):
        page.goto(link)
        sign_in(page, "root")
        expect(page.get_by_role("checkbox", checked=True)).to_have_count(2)
        assert faults(page) == []
        press(page, "Allow")
        assert "citric acid" in answer.result()


def test_an_admin_invites_someone_who_makes_a_token_and_is_disabled(tmp_path, visitor):
    with TeamServer(tmp_path / "team") as team:
        admin, ada = visitor(team.url), visitor(team.url, viewport=NARROW)
        ada.goto("/")
        expect(ada.get_by_role("heading")).to_have_text("This server has no account yet")
        join(admin, team.link, "root")
        admin.get_by_role("link", name="People").click()
        for name in ("Invite", "Make the link", "Copy the link", "Done"):
            press(admin, name)
        join(ada, clipboard(admin), "Ada")
        press(ada, "New token")
        ada.get_by_label("Name").fill("Nightly")
        expect(ada.get_by_role("checkbox")).to_have_count(7)
        assert faults(ada) == []
        for name in ("Create", "Copy the token", "Done"):
            press(ada, name)
        agent = team.client(clipboard(ada))
        assert agent.get("/api/v1/access/me").json()["name"] == "Nightly"

        beside, away = ada.context.new_page(), ada.context.new_page()
        for tab in (beside, away, ada):
            tab.goto("/memory/Plan?view=edit")
            tab.get_by_label("The page, in Markdown").fill("Not for the next person")
        away.get_by_role("link", name="Account").click()
        away.goto("about:blank")
        ada.get_by_role("link", name="Account").click()
        ada.get_by_role("link", name="Password and browsers").click()
        ada.get_by_label("Current password").fill(PASSWORD)
        for label in ("New password", "The same again"):
            ada.get_by_label(label).fill("quite another one")
        press(ada, "Change password")
        expect(ada.get_by_text("Your password is changed.")).to_be_visible()
        assert faults(ada) == []
        press(ada, "Sign out")
        sign_in(ada, "ada")
        expect(ada.get_by_role("alert")).to_have_text("The name or the password is wrong.")
        away.goto("/memory")
        for tab in (ada, beside, away):
            expect(tab.get_by_label("Password")).to_be_visible()
            assert "next person" not in tab.evaluate("JSON.stringify(sessionStorage)")
        sign_in(ada, "ada", "quite another one")
        expect(ada.get_by_role("heading", name="Ada")).to_be_visible()

        admin.reload()
        press(admin, "Disable Ada")
        press(admin, "Disable")
        expect(admin.get_by_text("Disabled", exact=True)).to_be_visible()
        assert faults(admin) == []
        assert agent.get("/api/v1/access/me").status_code == 401
        ada.reload()
        expect(ada.get_by_role("heading")).to_have_text("Sign in")
