"""Working through threads and sessions with no mouse."""

import re

import pytest
from playwright.sync_api import expect

from tour import SESSION, show
from workshop import Shop

pytestmark = pytest.mark.slow


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def focused(page):
    return page.locator("[data-stop]:focus")


def test_the_place_is_kept_while_a_session_is_read(demo):
    demo.goto("/threads?view=cards&state=open,loose_ends")
    expect(demo.get_by_role("article").first).to_be_visible()
    press(demo, "End k")
    title = focused(demo).get_attribute("aria-label")
    for away, back in (("o", "Escape"), ("2", "1")):
        press(demo, away)
        expect(demo.get_by_role("heading", name="Threads")).to_have_count(0)
        press(demo, back)
        expect(focused(demo)).to_have_attribute("aria-label", title)
        expect(focused(demo)).to_be_in_viewport()
        expect(demo).to_have_url(re.compile("state=open(,|%2C)loose_ends"))


def test_closing_a_thread_moves_on_and_can_be_undone(demo):
    show(demo, "threads")
    cards = demo.get_by_role("article")
    first, second = (cards.nth(each).get_attribute("aria-label") for each in (0, 1))
    press(demo, "j t ArrowUp ArrowUp Enter")
    expect(demo.get_by_text(f"Closed: {first}")).to_be_visible()
    expect(focused(demo)).to_have_attribute("aria-label", second)
    press(demo, "z")
    expect(cards.first).to_have_attribute("aria-label", first)
    expect(cards.first).not_to_contain_text("set by hand")
    expect(focused(demo)).to_have_attribute("aria-label", first)


def test_closing_from_the_details_goes_on_to_the_next(demo):
    show(demo, "threads")
    second, third = (demo.get_by_role("article").nth(n).get_attribute("aria-label") for n in (1, 2))
    press(demo, "j j Enter t 6")
    expect(demo.get_by_role("dialog")).to_have_count(1)
    expect(demo.get_by_text(f"Closed: {second}")).to_be_visible()
    press(demo, "j")
    expect(demo.get_by_role("dialog", name=third)).to_be_visible()
    demo.get_by_role("button", name="Undo").click()
    expect(demo.get_by_role("article", name=second, include_hidden=True)).to_be_attached()
    press(demo, "o")
    expect(demo.get_by_role("heading", name=third, level=1)).to_be_visible()
    press(demo, "Escape")
    expect(demo.get_by_role("dialog", name=third)).to_be_visible()
    press(demo, "Escape")
    expect(focused(demo)).to_have_attribute("aria-label", third)


def test_the_focus_stays_with_its_thread_as_others_come_and_go(page, cli, home):
    shop = Shop(home)
    sessions = [shop.session(f"Old {number}").end() for number in range(4)]
    cli.json("setup", "threads")
    cli.json("sync")
    page.goto("/threads?sort=time")
    expect(page.get_by_role("article")).to_have_count(4)
    press(page, "j j")
    for number in range(8):
        shop.session(f"New {number}").end()
    expect(page.get_by_role("button", name="Thoughts 12")).to_be_visible()
    expect(focused(page)).to_have_attribute("aria-label", "Old 2")
    expect(focused(page)).to_be_in_viewport()
    cli.json("forget", sessions[2].id, "--yes")
    expect(page.get_by_role("button", name="Thoughts 11")).to_be_visible()
    press(page, "j")
    expect(focused(page)).to_have_attribute("aria-label", "Old 1")


def test_details_follow_j_and_k(demo):
    show(demo, "threads")
    second = demo.get_by_role("article").nth(1).get_attribute("aria-label")
    press(demo, "j Enter j")
    expect(demo.get_by_role("dialog", name=second)).to_be_visible()
    press(demo, "Escape")
    expect(focused(demo)).to_have_attribute("aria-label", second)
    press(demo, "p")
    demo.frame_locator("iframe").locator("h1").click()
    press(demo, "Escape")
    expect(demo.get_by_role("dialog")).to_have_count(0)


def test_a_key_acts_once_and_only_on_a_thread_in_hand(demo):
    show(demo, "threads")
    held = []
    demo.route("**/thread/launch", lambda route: held.append(route))
    press(demo, "j")
    demo.get_by_role("heading", name="Threads").click()
    press(demo, "r d")
    press(demo, "Home f f")
    demo.wait_for_timeout(300)
    assert [each.request.post_data_json["action"] for each in held] == ["fork"]
    held[0].continue_()
    expect(demo.get_by_role("dialog")).to_contain_text("Run this in a terminal")
    demo.unroute("**/thread/launch")


def test_a_branch_is_shipped_from_any_of_its_threads(demo):
    show(demo, "cluster")
    press(demo, "End s")
    expect(demo.get_by_role("button", name="Start shipping")).to_be_visible()
    press(demo, "Control+Enter")
    expect(demo.get_by_role("dialog")).to_contain_text("cluster b:billing-api@")


def test_search_has_commands_and_a_memory(demo):
    show(demo, "threads")
    press(demo, "Control+k")
    demo.keyboard.type("priv\n")
    expect(demo).to_have_url("/settings/privacy")
    press(demo, "Control+k")
    demo.keyboard.type("repo:infra backups")
    expect(demo.get_by_text("was searched as a word")).to_be_visible()
    press(demo, "Escape Control+k")
    expect(demo.get_by_role("combobox")).to_have_value("repo:infra backups")
    demo.keyboard.type("x")
    expect(demo.get_by_role("combobox")).to_have_value("x")


def test_escape_leaves_a_session_whichever_turn_was_visited(demo):
    show(demo, "sessions")
    demo.locator(f"[href='/sessions/{SESSION}']").click()
    demo.get_by_role("link", name="Turn 2").click()
    press(demo, "Escape")
    expect(demo).to_have_url("/sessions")
