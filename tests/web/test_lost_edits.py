"""A thread's lost edits, in Chromium."""

import pytest
from playwright.sync_api import expect

from browser import NARROW, faults
from workshop import Shop, text

pytestmark = pytest.mark.slow


def test_a_thread_shows_its_lost_edits_as_patches(page, cli, home):
    shop = Shop(home, days_ago=5)
    added = "banner = render('<img src=x onerror=alert(1)>')\n" + text("discount", 2)
    session = shop.session("Add discounts").edit("app.py", "app_1 =", added + "app_1 =").end()
    shop.git("reset", "--hard")
    cli.run("setup", "threads")
    cli.run("sync")

    page.goto(f"/threads?thread=s:claude-code:{session.id}")
    expect(page.locator(".details .steps")).to_contain_text("Recover the lost edits to app.py")
    part = page.locator(".part.lost")
    expect(part.locator(".is-added").first).to_contain_text("<img src=x onerror=alert(1)>")
    expect(part.get_by_role("button", name="Copy the patch")).to_be_visible()
    assert faults(page) == []
    page.set_viewport_size(NARROW)
    assert faults(page) == []
