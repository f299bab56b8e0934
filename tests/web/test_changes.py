"""Outcomes, the warning about a shared file, and a thread's uncommitted hunks."""

import pytest
from playwright.sync_api import expect

from browser import NARROW, faults
from support import write
from workshop import Shop, text

pytestmark = pytest.mark.slow


def test_a_thread_shows_whose_each_hunk_is_and_a_session_its_outcome(page, cli, home):
    shop = Shop(home, days_ago=0.003)
    shop.session("Cache the quokka").write("quokka.py").commit().end()
    shop.git("revert", "--no-edit", "HEAD")
    shop.session("Round the quokka's totals").write("totals.py").commit().push().end()
    own = shop.session("Add discounts").edit("app.py", "app_1 =", text("discount", 2) + "app_1 =")
    own.end()
    other = shop.session("Add <b>tax</b>").edit("app.py", "app_5 =", "tax_on_the_total =").end()
    write(shop.root, {"app.py": (shop.root / "app.py").read_text() + "print('by hand')\n"})
    cli.run("setup", "threads")
    cli.run("sync")

    page.goto(f"/threads?thread=s:claude-code:{own.id}")
    warning = page.locator(".part", has_text="Another live session")
    expect(warning.get_by_role("link")).to_have_text("Add <b>tax</b>")
    page.get_by_text("Uncommitted changes").click()
    hunks = page.locator(".hunk")
    expect(hunks).to_contain_text(["This thread", "Add <b>tax</b>", "No known session"])
    expect(hunks.nth(1).locator(".is-added")).to_contain_text("tax_on_the_total")
    assert faults(page) == []
    page.set_viewport_size(NARROW)
    assert faults(page) == []
    hunks.nth(1).get_by_role("link").click()
    page.wait_for_url(lambda url: f"/sessions/{other.id}" in url)

    page.goto("/sessions")
    expect(page.locator(".session-line .tag")).to_have_text(
        ["in progress", "in progress", "merged", "reverted"]
    )
    page.goto("/sessions?search=quokka")
    hit = page.locator(".hit", has_text="Cache the quokka")
    expect(hit.locator(".tag")).to_have_text("reverted")
    hit.click()
    expect(page.get_by_role("region", name="Preview")).to_contain_text("taken back by commit")
    assert faults(page) == []
