"""From an empty home to a working app."""

import json
import re

import pytest
from playwright.sync_api import expect

from browser import Visit, clipboard, faults, launching
from chat import Chat
from support import eventually, make_repo, write
from workshop import Shop

pytestmark = pytest.mark.slow


def step(page, role, name):
    assert faults(page) == []
    page.get_by_role(role, name=name, exact=True).click()


def test_through_setup_to_a_thread_its_command_a_search_and_a_setting(page, cli, home):
    for name in ("Get started", "Continue"):
        step(page, "link", name)
    expect(page.get_by_text("No agent has left sessions")).to_be_visible()
    step(page, "button", "Start")
    step(page, "link", "Continue")
    expect(page.get_by_role("heading", name="Pensieve is ready")).to_be_visible()
    step(page, "link", "Open Threads")
    expect(page.get_by_text("No threads yet")).to_be_visible()
    assert faults(page) == []

    shop = Shop(home)
    session = shop.session("Add the cart", branch="cart").write("cart.py").commit()
    session.end("The cart now remembers its **quantities**.")
    card = page.get_by_role("article", name="Add the cart")
    expect(card).to_contain_text("Push cart to origin")
    step(page, "button", "Copy the resume command")
    eventually(lambda: clipboard(page))
    assert clipboard(page) == cli.run("resume", session.id, "--print").stdout.strip()
    assert f"claude --resume {session.id}" in clipboard(page)

    page.keyboard.press("Control+k")
    page.keyboard.type("remembers quantit")
    expect(page.get_by_role("option", name="Add the cart")).to_be_visible()
    expect(page.get_by_role("region", name="Preview").locator("strong mark")).to_be_visible()
    assert faults(page) == []
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(rf"/sessions/{session.id}\?mark=.*#turn-1$"))
    expect(page.get_by_role("article", name="Turn 1")).to_contain_text("remembers its quantities")

    step(page, "link", "Settings")
    step(page, "radio", "Dark")
    eventually(lambda: json.loads((cli.data / "settings.json").read_text()).get("appearance"))
    page.reload()
    expect(page.get_by_role("radio", name="Dark")).to_be_checked()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    assert faults(page) == []


def test_developer_mode_reads_only_what_was_chosen(page, cli, home):
    for name in ("kept", "private"):
        make_repo(home / "code" / name, {"a.py": f"{name}_marker = 1"})
    write(home / "far/away/deep/down/in/notes", {"plan.md": "faraway_marker"})
    Chat(home).turn("chatted_marker").save()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    step(page, "link", "Get started")
    page.get_by_role("radio", name="Developer mode").check()
    step(page, "link", "Continue")
    assert [url for url in asked if "/api/v1/setup" in url] == []

    step(page, "button", "Allow and look")
    page.get_by_role("checkbox", name="private").uncheck()
    page.get_by_role("checkbox", name="Index new repos").check()
    entry = page.get_by_label("Another repo or folder")
    entry.fill('"~/far/away/deep/down/in/notes" ')
    entry.press("Enter")
    expect(page.get_by_role("checkbox", name="notes")).to_be_checked()
    page.reload()
    expect(page.get_by_role("checkbox", name="private")).not_to_be_checked()
    page.keyboard.press("Enter")
    page.get_by_role("checkbox", name="Ask GitHub").uncheck()
    assert cli.json("search", "marker", "--scope", "all")["hits"] == []

    step(page, "button", "Start")
    step(page, "link", "Continue")
    expect(page.get_by_role("heading", name="Pensieve is ready")).to_be_visible()
    hits = cli.json("search", "marker", "--scope", "all")["hits"]
    found = {re.search(r"(\w+)_marker", hit["snippet"])[1] for hit in hits}
    assert found == {"kept", "faraway", "chatted"}
    assert cli.client().settings()["pull_requests"] is False

    for mode, steps in (("Threads", []), ("Developer", ["Allow and look", "Continue"])):
        page.goto("/setup/mode")
        page.get_by_role("radio", name=f"{mode} mode").check()
        for name in ("Continue", *steps, "Start"):
            page.locator(".setup-foot").get_by_text(name, exact=True).click()
        expect(page.get_by_role("heading", name="Pensieve is ready")).to_be_visible()
    again = cli.json("search", "marker", "--scope", "all")["hits"]
    assert {hit["id"] for hit in again} == {hit["id"] for hit in hits}


def test_an_agent_that_is_turned_down_is_not_read(page, cli, home):
    Chat(home).turn("Keep out").save()
    page.goto("/setup/start")
    page.get_by_role("checkbox", name="Claude Code").uncheck()
    step(page, "button", "Start")
    step(page, "link", "Continue")
    expect(page.get_by_role("heading", name="Pensieve is ready")).to_be_visible()
    assert cli.json("status")["agents"][0]["archived_bytes"] == 0


def test_a_link_signs_one_browser_in(browser, visit, cli):
    link = cli.client().sign_in_link()["link"]
    page = visit.sign_in(link)
    assert "code" not in page.url
    assert visit.context.cookies() == []

    other = Visit(browser, visit.url).page
    other.goto(link)
    expect(other.get_by_role("alert")).to_contain_text("has been used")
    assert faults(other) == []
    # Only the fragment differs, so this page is not loaded again.
    other.goto(cli.client().sign_in_link()["link"])
    expect(other.get_by_text("Welcome to Pensieve")).to_be_visible()

    page.goto("/settings")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("Sign in from your terminal")).to_be_visible()
    expect(other.get_by_text("Sign in from your terminal")).to_be_visible()
    visit.excuse("401")


def test_the_page_says_when_the_daemon_goes_and_recovers(page, visit, cli, home):
    cli.json("setup", "threads")
    shop = Shop(home)
    shop.session("Before").write("a.py").end()
    page.goto("/threads")
    expect(page.get_by_role("article", name="Before")).to_be_visible()

    cli.run("stop")
    expect(page.get_by_role("alert")).to_contain_text("Pensieve is not running")
    expect(page.get_by_role("article", name="Before")).to_be_visible()
    page.get_by_role("link", name="Sessions").click()
    expect(page.get_by_text("This could not be shown")).to_be_visible()
    assert faults(page) == []

    shop.session("After").write("b.py").end()
    cli.json("status")
    expect(page.get_by_role("link", name="After")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    page.keyboard.press("1")
    expect(page.get_by_role("article")).to_have_count(2)
    visit.excuse("net::ERR_")


def test_it_can_be_installed(browser, cli, tmp_path):
    """Chromium installs nothing from a private window, which the other tests use."""
    url = cli.client().sign_in_link()["url"]
    context = browser.browser_type.launch_persistent_context(tmp_path / "profile", **launching())
    page = context.new_page()
    page.goto(url)
    session = context.new_cdp_session(page)
    assert session.send("Page.getAppManifest")["errors"] == []
    assert session.send("Page.getInstallabilityErrors")["installabilityErrors"] == []
    context.close()
