"""Settings → Agents."""

import json

import pytest
from playwright.sync_api import expect

from browser import NARROW, WIDE, clipboard, faults
from support import write
from tour import show

pytestmark = pytest.mark.slow

CURSOR = '{\n  // mine\n  "mcpServers": {"<img src=x>": {"key": "SECRET"}}\n}\n'


def confirm(page, verb):
    page.get_by_role("dialog").get_by_role("button", name=verb, exact=True).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_an_addon_is_previewed_installed_and_removed(page, cli, home):
    file = write(home, {".cursor/mcp.json": CURSOR}) / ".cursor/mcp.json"
    page.goto("/settings/agents")
    page.get_by_role("button", name="Install Cursor's MCP server").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".is-added")).to_contain_text('"pensieve"')
    expect(dialog).to_contain_text("<img src=x>")
    expect(dialog).not_to_contain_text("SECRET")
    assert file.read_text() == CURSOR
    confirm(page, "Install")
    assert '"pensieve"' in file.read_text()

    page.get_by_role("button", name="Copy the JSON").click()
    expect(page.get_by_text("Copied")).to_have_count(1)
    assert json.loads(clipboard(page))["mcpServers"]["pensieve"]["args"][0] == "mcp"

    page.get_by_role("button", name="Remove Cursor's MCP server").click()
    confirm(page, "Remove")
    expect(page.get_by_role("button", name="Install Cursor's MCP server")).to_be_visible()
    assert file.read_text() == CURSOR


def test_recommended_names_the_file_that_it_cannot_read(page, home):
    write(home, {".cursor/mcp.json": "{", ".claude/CLAUDE.md": "Mine\n"})
    page.goto("/settings/agents")
    expect(page.get_by_text("unreadable")).to_be_visible()
    page.get_by_role("button", name="Install recommended").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("mcp.json was left as it is")
    link = dialog.locator(".edit", has_text="~/.claude/skills/pensieve-search")
    expect(link).to_contain_text("link to")
    for theme, size in (("dark", NARROW), ("light", WIDE)):
        page.emulate_media(color_scheme=theme, reduced_motion="reduce")
        page.set_viewport_size(size)
        page.wait_for_timeout(100)
        assert faults(page) == []
    confirm(page, "Install")
    expect(page.locator(".toasts")).to_contain_text("mcp.json was left as it is")
    expect(page.get_by_role("button", name="Install recommended")).to_be_disabled()
    assert (home / ".claude/CLAUDE.md").read_text().startswith("Mine\n\n<!-- pensieve:start -->")


def test_the_demo_shows_the_diff_and_cannot_apply_it(demo):
    show(demo, "agents")
    demo.get_by_role("button", name="Install recommended").click()
    expect(demo.get_by_role("dialog").locator(".is-added").first).to_be_visible()
    expect(demo.get_by_role("button", name="Install", exact=True)).to_be_disabled()
