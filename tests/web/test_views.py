"""Every view of the demo, as axe sees it, and what its buttons and keys do."""

import re

import pytest
from playwright.sync_api import expect

from browser import NARROW, WIDE, clipboard, faults
from support import eventually
from tour import SESSION, VIEWS, show

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _wide(demo):
    demo.set_viewport_size(WIDE)


@pytest.mark.parametrize("name", VIEWS)
def test_no_serious_finding(demo, name):
    show(demo, name)
    for theme, size in (("light", WIDE), ("dark", NARROW)):
        demo.emulate_media(color_scheme=theme, reduced_motion="reduce")
        demo.set_viewport_size(size)
        demo.wait_for_timeout(100)
        assert faults(demo) == []


def titles(page):
    return page.locator("article h3")


def test_filters_are_in_the_address(demo):
    show(demo, "compact")
    expect(demo.get_by_text("Sample data.")).to_be_visible()
    states = demo.get_by_role("group", name="States")
    for name in ("Open", "Loose ends", "To-do", "Thoughts", "Forgotten"):
        states.get_by_role("button", name=name).click()
    demo.get_by_label("Project", exact=True).select_option("infra")
    expect(titles(demo)).to_have_text(["Keep database backups for 45 days"])
    demo.reload()
    expect(titles(demo)).to_have_text(["Keep database backups for 45 days"])

    demo.goto("/threads?view=compact&state=loose_ends")
    expect(titles(demo)).to_have_count(4)
    demo.get_by_role("radio", name="7d").check()
    expect(titles(demo)).not_to_have_count(4)
    demo.get_by_role("button", name="older thread").click()
    expect(titles(demo)).to_have_count(4)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("REFUNDS safe", ["Make refunds safe to repeat"]),
        ('"safe refunds"', []),
        ('cart -"page reload" -discount -checkout', ["Make the cart drawer work with a keyboard"]),
        ("approved", ["Make refunds safe to repeat"]),
        ("#48", ["Make refunds safe to repeat"]),
        ("(.*", []),
    ],
)
def test_page_search(demo, query, found):
    demo.goto("/threads?view=compact")
    expect(titles(demo).first).to_be_visible()
    demo.keyboard.press("/")
    demo.keyboard.type(query)
    expect(titles(demo)).to_have_text(found)


def test_a_cluster(demo):
    show(demo, "cluster")
    head = demo.get_by_role("group", name="Branch bill-212-webhook-retries")
    expect(head.get_by_role("button", name="Fork from all 3")).to_be_visible()
    expect(titles(demo)).to_have_text([re.compile(w) for w in ("^Keep", "^Add jitter", "^Retry")])
    expect(demo.get_by_role("button", name="Ship")).to_have_count(1)
    head.get_by_role("button", name="Copy the fork prompt").click()
    eventually(lambda: "cluster b:billing-api@bill-212-webhook-retries" in clipboard(demo))
    demo.get_by_role("link", name="held by Retry").first.click()
    expect(demo.get_by_role("dialog", name="Retry failed webhooks")).to_be_visible()


def test_with_the_keyboard_alone(demo):
    show(demo, "threads")
    press, dialog = demo.keyboard.press, demo.get_by_role("dialog")
    for key in ("j", "j", "k"):
        press(key)
    first = demo.get_by_role("article").first
    expect(first).to_be_focused()
    for key, text in (("Enter", "Steps left"), ("s", "Start shipping"), ("d", "Start discarding")):
        press(key)
        expect(dialog).to_contain_text(text)
        press("Escape")
        expect(first).to_be_focused()
    press("r")
    expect(dialog).to_contain_text("claude --resume")
    press("Escape")
    press("End")
    expect(demo.get_by_role("article").last).to_be_focused()
    expect(demo.get_by_role("article").last).to_be_in_viewport()
    press("o")
    expect(demo.get_by_role("article", name="Turn 1")).to_be_visible()
    press("Escape")
    expect(demo.get_by_role("heading", name="Threads")).to_be_visible()
    press("9")
    expect(demo.get_by_role("heading", name="Settings")).to_be_visible()


def test_back_closes_a_dialog_and_skips_closed_ones(demo):
    show(demo, "sessions")
    demo.keyboard.press("1")
    for _ in range(3):
        demo.keyboard.press("?")
        demo.keyboard.press("Escape")
    demo.keyboard.press("?")
    demo.go_back()
    expect(demo.get_by_role("dialog")).to_have_count(0)
    expect(demo).to_have_url("/threads")
    demo.keyboard.press("?")
    demo.keyboard.press("Escape")
    demo.go_back()
    expect(demo).to_have_url("/sessions")


def test_setting_a_state_and_taking_it_back(demo):
    demo.goto("/threads?view=cards&state=all&q=refunds+safe")
    card = demo.get_by_role("article")
    card.get_by_role("button", name="Open: change the state").click()
    demo.get_by_role("dialog").get_by_role("button", name="Forgotten").click()
    expect(card).to_contain_text("set by hand")
    card.get_by_role("button", name="Forgotten: change the state").click()
    demo.keyboard.press("7")
    expect(card.get_by_role("button", name="Open: change the state")).to_be_visible()
    expect(card).not_to_contain_text("set by hand")


def test_the_preview_is_the_page_that_is_downloaded(demo):
    show(demo, "preview")
    frame = demo.frame_locator("iframe")
    expect(frame.locator("article")).to_have_css("border-radius", "10px")
    demo.get_by_role("radio", name="For sharing").check()
    expect(frame.locator("footer")).to_contain_text("A copy for sharing")
    with demo.expect_download() as download:
        demo.get_by_role("link", name="Download").click()
    assert '"locality": "shared"' in download.value.path().read_text()


def test_search_hints_and_preview(demo):
    show(demo, "search-hints")
    demo.keyboard.type("backoff_sec kind:c")
    demo.get_by_role("button", name="kind:code").click()
    search = demo.get_by_role("combobox", name="Search")
    # A new answer starts at its first hit, so the last one must be gone before a key moves on.
    search.fill("")
    expect(demo.locator("#hit-0")).to_have_count(0)
    search.fill("kind:code backoff_sec")
    preview = demo.get_by_role("region", name="Preview")
    expect(preview.locator(".is-current")).to_contain_text("def backoff_seconds")
    expect(preview.locator(".is-current mark").first).to_be_visible()
    expect(preview.locator(".hljs-keyword").first).to_be_visible()
    demo.keyboard.press("ArrowDown")
    expect(demo.locator("#hit-1")).to_have_attribute("aria-selected", "true")


def test_the_reader(demo):
    show(demo, "reader")
    expect(demo.get_by_role("table")).to_contain_text("After attempt")
    expect(demo.get_by_role("list").first).to_have_attribute("start", "1")
    expect(demo.locator(".diff")).to_have_count(0)
    demo.keyboard.press("e")
    expect(demo.locator(".diff .is-removed").first).to_be_attached()
    demo.get_by_role("button", name="Copy a link to turn 5").click()
    eventually(lambda: clipboard(demo).endswith(f"/sessions/{SESSION}#turn-5"))
    link = clipboard(demo)
    demo.goto("about:blank")
    demo.goto(link)
    expect(demo.get_by_role("link", name="Turn 5")).to_be_in_viewport()
    demo.get_by_role("link", name="1 subagent or fork").click()
    expect(demo.locator(".session-line")).to_have_text([re.compile("subagent")])


def test_a_to_do_asks_for_its_repo(demo):
    demo.goto("/threads?view=cards&q=BILL-220")
    demo.get_by_role("button", name="Start session in worktree").click()
    expect(demo.get_by_role("dialog")).to_contain_text(".claude/worktrees/bill-220")
    show(demo, "which-repo")
    expect(demo.get_by_role("dialog").get_by_role("button", name="infra")).to_be_visible()


def test_a_thread_leads_to_its_run_and_the_run_to_its_session(demo):
    demo.goto("/threads?view=cards&q=jitter")
    demo.get_by_role("article", name="Add jitter").get_by_text("Details").click()
    line = demo.get_by_role("dialog").get_by_role("listitem").filter(has_text="Sealed")
    expect(line).to_contain_text("advisory")
    line.get_by_role("link").click()
    expect(demo.get_by_text("Observed, advisory")).to_be_visible()
    demo.get_by_role("definition").get_by_role("link").click()
    expect(demo.get_by_role("article", name="Turn 1")).to_contain_text("thundering herd")
