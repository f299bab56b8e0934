"""A thread's contradictions, and handing it off, in the app."""

import pytest
from playwright.sync_api import expect

from browser import NARROW, clipboard, faults
from support import eventually
from workshop import Shop

pytestmark = pytest.mark.slow


def test_a_contradiction_shows_and_the_thread_is_handed_off(page, cli, home):
    session = Shop(home).session("Add the <b>cart</b>", branch="cart")
    session.chat.run("pytest", "3 passed in 0.1s")
    session.write("<i>.py").end("A long story. " * 200)
    cli.run("setup", "threads")
    cli.run("sync")
    said = "1 file was edited after the last passing test: <i>.py"
    assert all(said in cli.run(*words).stdout for words in (["threads"], ["thread", session.id]))

    page.goto("/threads?view=cards")
    expect(page.get_by_text("edited after tests")).to_be_visible()
    page.get_by_role("button", name="Details").click()
    expect(page.locator(".notice")).to_have_text(said)
    assert faults(page) == []
    page.get_by_role("button", name="Hand off").click()
    dialog = page.get_by_role("dialog", name="Hand off: Add the <b>cart</b>")
    expect(dialog).to_contain_text("> Add the <b>cart</b>")
    expect(dialog).not_to_contain_text("was cut to fit")
    dialog.get_by_text("Short", exact=True).click()
    expect(dialog).to_contain_text("was cut to fit")
    dialog.get_by_role("button", name="Copy the brief").click()
    brief = cli.client().handoff(session.id, budget=500, scope="all")["prompt"]
    eventually(lambda: clipboard(page) == brief)
    page.set_viewport_size(NARROW)
    assert faults(page) == []
    dialog.get_by_label("Agent").select_option("pi")
    dialog.get_by_role("button", name="Start Pi").click()
    command = page.get_by_role("dialog", name="Run this in a terminal")
    expect(command).to_contain_text("&& pi 'Pick up this work > ")
    expect(command).to_contain_text("was cut to fit")
