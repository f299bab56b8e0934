"""The Memory tab, in Chromium."""

from urllib.parse import quote

import httpx2
import pytest
from playwright.sync_api import expect

from browser import faults

pytestmark = pytest.mark.slow

PLAN = "---\ntype: topic\n---\n# Plan\n\none\n\ntwo\n\nthree\n\nfour\n"


class Agent:
    """Writes over the REST routes, behind the page's back."""

    def __init__(self, url, token):
        headers = {"Authorization": f"Bearer {token}", "X-Pensieve-Agent": "codex"}
        self._http = httpx2.Client(base_url=f"{url}/api/pages/", headers=headers, trust_env=False)

    def write(self, title, content, base_rev=0):
        body = {"content": content, "summary": "By an agent", "base_rev": base_rev}
        self._http.put(quote(title, safe=""), json=body).raise_for_status()

    def read(self, title):
        reply = self._http.get(quote(title, safe=""))
        return reply.json()["content"] if reply.is_success else None


@pytest.fixture
def agent(visit, cli):
    yield Agent(visit.url, (cli.data / "token").read_text())
    visit.excuse("404", "409", "400")


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).last.click()


def editor(page):
    return page.get_by_label("The page, in Markdown")


def test_a_first_page_is_written_linked_renamed_deleted_and_restored(page, agent):
    page.goto("/memory")
    press(page, "Write the first page")
    page.get_by_label("Title").fill("a/b")
    expect(page.get_by_role("alert")).to_contain_text("A title cannot")
    page.get_by_label("Title").fill("Café 100%?")
    page.keyboard.press("Enter")
    editor(page).fill("---\ntype: recipe\n---\nSee [[Beans|the beans]].")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("recipe")
    editor(page).fill("See [[Beans|the beans]], not `[[this]]`.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("article a.is-missing")).to_have_text(["the beans"])

    press(page, "the beans", "link")
    press(page, "Write it", "link")
    editor(page).fill("For ")
    editor(page).press_sequentially("[[caf")
    expect(page.locator(".writing .chip")).to_have_count(1)
    page.keyboard.press("Tab")
    press(page, "Save")
    expect(page.get_by_text("Linked from")).to_be_visible()
    assert agent.read("Beans") == "For [[Café 100%?]]"

    press(page, "Rename")
    page.get_by_label("Title").fill("Arabica")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Arabica")).to_be_visible()
    assert "[[Arabica|the beans]]" in agent.read("Café 100%?")
    press(page, "Delete")
    press(page, "Delete")
    expect(page.get_by_text("This page was deleted")).to_be_visible()
    assert agent.read("Arabica") is None
    press(page, "Restore it")
    expect(page.locator("article")).to_contain_text("For Café 100%?")


def test_a_conflict_loses_neither_side(page, agent):
    agent.write("Plan", PLAN.replace("\n", "\r\n"))
    page.goto("/memory/plan?view=edit")
    editor(page).fill(PLAN.replace("one", "ONE").replace("three", "mine"))
    theirs = PLAN.replace("three", "theirs").replace("four", "FOUR")
    agent.write("Plan", theirs.replace("\n", "\r\n"), 1)
    press(page, "Read", "link")
    press(page, "Edit", "link")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("You both changed 1 place")
    assert faults(page) == []
    press(page, "Merge")
    press(page, "Save")
    expect(page.get_by_text("Revision 3")).to_be_visible()
    merged = "---\ntype: topic\n---\n# Plan\n\nONE\n\ntwo\n\ntheirs\nmine\n\nFOUR\n"
    assert agent.read("Plan") == merged.replace("\n", "\r\n")


def test_history_shows_a_diff_and_brings_a_revision_back(page, agent):
    agent.write("Plan", PLAN)
    agent.write("Plan", PLAN.replace("two", "2"), 1)
    page.goto("/memory/Plan?view=history")
    expect(page.locator(".is-removed")).to_have_text(["two"])
    expect(page.locator(".is-added")).to_have_text(["2"])
    page.get_by_text("Revision 1").click()
    press(page, "Restore this revision")
    expect(page.get_by_text("Revision 3")).to_be_visible()
    assert agent.read("Plan") == PLAN


def test_the_scratchpad_takes_items_and_ticks_the_right_one(page, agent):
    page.goto("/memory?view=journal")
    for count in (1, 2):
        page.get_by_label("A new item").fill("Call the bank")
        page.keyboard.press("Enter")
        expect(page.get_by_role("checkbox")).to_have_count(count)
    page.get_by_role("checkbox").last.click()
    expect(page.get_by_role("checkbox").last).to_be_checked()
    assert agent.read("Scratchpad").endswith("- [ ] Call the bank\n- [x] Call the bank\n")


def test_a_page_stays_text_and_its_graph_leads_on(page, agent):
    markup = "<img src=x onerror=alert(1)> [x](javascript:alert(1)) ![y](http://127.0.0.1:9/y.png)"
    agent.write("Odd", f"{markup} [[Far#End|<b>far</b>]]")
    agent.write("Far", "line\n\n" * 200 + "## End\n\nlast")
    page.goto("/memory/Odd")
    expect(page.locator("article")).to_contain_text("<img src=x")
    expect(page.locator("article :is(img, b, a[href^=javascript])")).to_have_count(0)
    press(page, "<b>far</b>", "link")
    expect(page.get_by_role("heading", name="End")).to_be_in_viewport()
    press(page, "Graph", "link")
    page.locator(".link-graph a[aria-label=Odd]").click()
    expect(page.get_by_role("heading", name="Odd")).to_be_visible()
