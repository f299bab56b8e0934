"""From an agent's call to what the user sees, with a real daemon and a real browser."""

import json
import shlex

import pytest
from playwright.sync_api import expect

from browser import Visit, chromium
from support import eventually, need, write

pytestmark = pytest.mark.slow


def call(cli, tool, **arguments):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    request["params"] = {"name": tool, "arguments": arguments}
    return cli.run("mcp", "--all-tools", stdin=json.dumps(request)).stdout


def test_a_new_browser_lands_on_the_search_and_sees_who_reported(cli, home):
    need("chromium")
    opened = home / "opened"
    write(home, {"browser": f'#!/bin/sh\necho "$1" > {shlex.quote(str(opened))}\n'})
    (home / "browser").chmod(0o755)
    cli.environment["BROWSER"] = str(home / "browser")
    cli.json("repo", "index", write(home / "notes", {"fruit.md": "kumquat & lychee"}))
    call(cli, "report_feedback", text="It missed the <b>lychee</b>")
    assert "code=" not in call(cli, "show_search", query="kumquat & lychee")
    link = eventually(lambda: opened.exists() and opened.read_text().strip())
    with chromium() as browser:
        visit = Visit(browser, link.partition("/search")[0])
        visit.page.goto(link)
        expect(visit.page.get_by_role("combobox", name="Search")).to_have_value("kumquat & lychee")
        expect(visit.page.get_by_role("option").first).to_contain_text("fruit.md")
        visit.page.goto("/settings/feedback")
        expect(visit.page.locator(".report")).to_contain_text("by an agent")
        expect(visit.page.locator(".report")).to_contain_text("<b>lychee</b>")
        assert visit.complaints == []
