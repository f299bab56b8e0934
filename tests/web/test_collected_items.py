import re

import pytest
from playwright.sync_api import expect

from browser import faults
from scripted import Service, issue, note, plan
from workshop import Shop

pytestmark = pytest.mark.slow


def test_collected_items_show_in_details_and_in_search(visit, cli, home):
    session = Shop(home).session(branch="abc-12-cart").write("a.py").commit().end()
    notes = [
        note("1", "We round once, at the end", "Agreed for ABC-12.", author="Bo Lind"),
        note("2", "<b>Is ABC-12</b> still on for Friday?", private=True),
    ]
    tickets = [issue("ABC-12", description="Totals are off by a cent.\n\nRounding is done twice.")]
    for each in (Service(home, "tracker", issues=tickets), Service(home, "chat", notes=notes)):
        cli.run("connections", "add", each.name, "--", *each.command)
    cli.run("setup", "threads")
    cli.run("sync")
    client = cli.client()
    (job,) = [each for each in client.pending_work()["jobs"] if each["kind"] == "connection_plan"]
    client.submit_work(job["id"], plan())
    cli.run("sync")

    page = visit.sign_in(client.sign_in_link()["link"])
    page.goto(f"/threads?thread=s:claude-code:{session.id}")
    lines = page.locator(".part", has_text="Where its ticket is mentioned").get_by_role("listitem")
    expect(lines).to_have_count(2)
    expect(lines.filter(has_text="private")).to_contain_text(notes[1]["title"])
    assert faults(page) == []

    page.keyboard.press("Escape")
    page.keyboard.press("Control+k")
    page.keyboard.type("ABC-12")
    expect(page.locator(".hit").first).to_contain_text("ABC-12 Fix the cart")
    preview = page.get_by_role("region", name="Preview")
    expect(preview).to_contain_text("Rounding is done twice.")
    expect(preview.get_by_role("link")).to_have_attribute("href", tickets[0]["url"])
    # Edits to its file would be overwritten, so it is read here.
    page.keyboard.press("Enter")
    expect(page.locator(".palette-body")).to_have_class(re.compile("is-reading"))
    assert faults(page) == []
