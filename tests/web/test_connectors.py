"""Cloud connectors in Settings, and the tracker step of setup."""

import json
import sys

import pytest
from fake_oauth import Service
from playwright.sync_api import expect

from browser import NARROW, faults
from support import ROOT, write

pytestmark = pytest.mark.slow

ODD = str(ROOT / "tests/connections/odd_server.py")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def row(page, name):
    return page.locator(".field", has=page.get_by_role("switch", name=name, exact=True))


def sign_in(page, button):
    with page.context.expect_page() as opened:
        press(page.get_by_role("dialog"), "Sign in")
    expect(opened.value.get_by_text("Pensieve asks for access")).to_be_visible()
    expect(page.get_by_role("link", name="Open it here")).to_be_visible()
    press(opened.value, button)
    expect(opened.value.get_by_text("You can close this tab")).to_be_visible()
    opened.value.close()


def test_from_the_form_through_a_sign_in_to_a_to_do(visit, page, cli):
    cli.json("setup", "threads")
    with Service() as service:
        page.goto("/settings/sources")
        press(page, "Add a server")
        page.get_by_label("Name", exact=True).fill("Work")
        page.get_by_label("URL", exact=True).fill("not a URL")
        press(page, "Add and switch on")
        expect(page.get_by_role("alert")).to_contain_text("starts with https://")
        assert faults(page) == []
        page.get_by_label("URL", exact=True).fill(service.url)
        page.keyboard.press("Enter")
        expect(row(page, "work")).to_contain_text("Needs sign-in")

        press(page, "Sign in: work")
        sign_in(page, "Deny")
        expect(page.get_by_role("alert")).to_have_text("The sign-in was declined.")
        sign_in(page, "Allow")
        expect(row(page, "work")).to_contain_text("Connected")
        expect(row(page, "work")).to_contain_text("1 item")
        assert faults(page) == []

        searches = service.searches
        with page.expect_response("**/connections/collect"):
            press(page, "Collect now: work")
        expect(row(page, "work")).to_contain_text("Connected")
        assert service.searches > searches
        press(page, "Details of work")
        expect(page.get_by_role("listitem").filter(has_text="save_issue")).to_contain_text("write")
        assert faults(page) == []
    page.goto("/threads?state=todo")
    expect(page.get_by_text("Mend the kiln")).to_be_visible()
    page.goto("/settings/privacy")
    page.get_by_role("switch", name="The connection work").click()
    expect(page.get_by_text("The connection work")).to_have_count(0)
    assert [each for each in cli.client().connections()["connections"] if each["on"]] == []
    # The other tab went to the service, and to the callback, and asked each for an icon.
    visit.excuse("It asked for http://127.0.0.1:", "status of 400", "status of 404", "_REFUSED")


def test_an_agents_server_is_text_and_stays_off_until_asked(page, cli, home):
    started = home / "started"
    variables = {"STARTED_FILE": str(started), "<img>": "never-shown"}
    servers = {
        "odd": {"command": sys.executable, "args": [ODD], "env": variables},
        "linear": {"url": "https://mcp.linear.app/mcp?key=never-shown"},
    }
    write(home, {".claude.json": json.dumps({"mcpServers": servers}), ".cursor/mcp.json": "{"})
    page.goto("/setup/start")
    press(page, "Start")
    expect(row(page, "Linear")).to_contain_text("from Claude Code")
    press(page, "Connect Asana")
    expect(page.get_by_label("Client id")).to_be_visible()
    assert faults(page) == []

    page.set_viewport_size(NARROW)
    page.goto("/settings/sources")
    expect(page.get_by_text("Cursor's servers could not be read")).to_be_visible()
    assert faults(page) == []
    press(page, "Details of odd")
    expect(page.get_by_text("<img>, STARTED_FILE")).to_be_visible()
    assert not started.exists()
    press(page, "List its tools")
    expect(page.get_by_text("2 of 4 tools only read")).to_be_visible()
    assert faults(page) == []
    assert "never-shown" not in page.content()
    page.keyboard.press("Escape")
    page.get_by_role("switch", name="odd").click()
    expect(row(page, "odd")).to_contain_text("Needs a plan")
    press(page, "Details of odd")
    # Removing it would end the server in the middle of this listing.
    expect(page.get_by_text("2 of 4 tools only read")).to_be_visible()
    press(page, "Remove")
    press(page.get_by_role("dialog", name="Remove odd?"), "Remove")
    expect(page.get_by_role("switch", name="odd")).not_to_be_checked()
