"""The Insights tab, in Chromium."""

import re

import known_history as known
import pytest
from playwright.sync_api import expect

from browser import NARROW, WIDE, faults
from support import git

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="alert(1)"> webhooks'


def section(page, name):
    return page.get_by_role("region", name=name, exact=True).first


def test_the_address_holds_the_project_and_the_period(demo):
    demo.goto("/insights")
    themes = section(demo, "Themes and open threads")
    expect(themes.get_by_role("heading", name="storefront")).to_be_visible()
    demo.get_by_label("Repo or folder").select_option(label="billing-api")
    demo.get_by_role("radio", name="1y").check()
    demo.reload()
    expect(section(demo, "Activity")).to_contain_text("by week")
    expect(themes.get_by_role("heading", level=3)).to_have_text(["billing-api"])
    demo.get_by_role("radio", name="Dates").check()
    demo.get_by_label("First day").fill("2001-01-01")
    demo.get_by_label("Last day").fill("2001-01-31")
    expect(demo).to_have_url(re.compile("since=2001-01-01&until=2001-01-31"))
    expect(section(demo, "Activity")).to_contain_text("No commit, session or changed file")
    demo.goto("/insights?repo=nowhere&days=banana")
    expect(demo.get_by_text("That repo or folder is not indexed")).to_be_visible()


def test_a_chart_is_read_by_key_or_as_a_table_and_leads_on(demo):
    demo.goto("/insights?days=365")
    activity = section(demo, "Activity")
    activity.get_by_role("button", name="as a table").click()
    whole = activity.get_by_role("row", name="The whole period").get_by_role("cell")
    expect(whole.nth(2)).to_have_text("20")
    activity.get_by_role("button", name="as a table").click()
    for step in ("week", "day"):
        chart = demo.get_by_role("application", name=f"Sessions by {step}")
        expect(chart.locator("rect").first).to_be_visible()
        chart.press("End")
        # Just after midnight, the latest bar has no session yet.
        if "Opens" not in chart.get_by_role("status").inner_text():
            chart.press("ArrowLeft")
        expect(chart.get_by_role("status")).to_contain_text("Opens")
        chart.press("Enter")
        if "search=" in demo.url:
            break
    expect(demo.get_by_role("dialog").get_by_role("option").first).to_be_visible()


def test_tokens_are_split_three_ways(demo):
    demo.goto("/insights")
    tokens = section(demo, "Agents' tokens")
    expect(tokens.get_by_role("rowheader")).to_have_text(["Claude Code", "Codex"])
    tokens.get_by_role("radio", name="Project").check()
    tokens.get_by_role("link", name="infra").click()
    expect(demo.get_by_label("Project")).to_have_value("infra")


def test_a_days_bar_leads_to_its_commits_though_their_files_changed_again(page, cli, home):
    repo = known.start(home / "shop")
    for days, subject in ((6, "First try"), (1, "Second try")):
        known.commit_as(repo, known.SAM, days, {"a.py": subject}, subject)
    cli.client().update_settings({"mode": "developer", "search_by_meaning": "off"})
    cli.client().index(repo)
    page.goto("/insights?days=7")
    chart = page.get_by_role("application", name="Commits by day")
    chart.press("Home")
    chart.press("Enter")
    expect(page.get_by_label("That day's commits")).to_have_text(re.compile("First try.*a.py"))
    assert faults(page) == []


def test_the_treemap_is_drilled_down_to_who_to_ask(demo):
    demo.goto("/insights#gaps")
    gaps = section(demo, "Knowledge gaps")
    for name in ("billing-api:", "billing:", "dunning:"):
        tile = gaps.get_by_role("link", name=name)
        tile.focus()
        expect(gaps.locator(".chart-tip")).to_contain_text("Ask ")
        tile.press("Enter")
    expect(gaps.get_by_role("navigation")).to_have_text("All reposbilling-apibillingdunning")
    expect(gaps.locator(":focus")).to_have_count(1)
    demo.go_back()
    expect(gaps.get_by_role("navigation")).to_have_text("All reposbilling-apibilling")
    demo.go_forward()
    demo.reload()
    expect(gaps.get_by_role("navigation")).to_be_in_viewport()
    gaps.locator(".facts", has_text="Ask now").get_by_role("link").first.click()
    expect(demo).to_have_url(re.compile("/people/"))
    demo.go_back()
    gaps.get_by_role("link", name="billing/dunning").click()
    expect(demo.get_by_role("dialog").get_by_role("option").first).to_contain_text("dunning")


def test_themes_and_threads_lead_on(demo):
    demo.goto("/insights?repo=billing-api")
    themes = section(demo, "Themes and open threads")
    themes.get_by_role("link", name=re.compile("^webhook")).click()
    expect(demo.get_by_role("dialog").get_by_role("option").first).to_contain_text("ebhook")
    demo.keyboard.press("Escape")
    themes.get_by_role("link", name="Export invoices as CSV", exact=True).click()
    expect(demo.get_by_role("dialog")).to_contain_text("Steps left")


def test_from_nothing_to_a_models_text(page, visit, cli, home):
    client = cli.client()
    page.goto("/insights")
    expect(page.get_by_text("This tab is part of Developer mode")).to_be_visible()
    client.update_settings({"mode": "developer", "search_by_meaning": "off"})
    expect(section(page, "Activity")).to_contain_text("No commit, session or changed file")
    expect(page.get_by_role("link", name="Add a repo")).to_be_visible()

    whole = known.start(home / "whole")
    for number in range(5):
        known.commit_as(
            whole, known.SAM, 5 - number, {f"{number}.py": "a = 1\n"}, f"{MARKUP} {number}"
        )
    git(home, "clone", "-q", "--depth=4", whole.as_uri(), home / "shop")
    client.index(home / "shop")
    expect(section(page, "Knowledge gaps")).to_contain_text("shallow clone")
    for job in client.pending_work(limit=5)["jobs"]:
        client.submit_work(job["id"], MARKUP[:30])
    shipped = section(page, "What teammates shipped")
    expect(shipped.get_by_role("figure")).to_contain_text(f"{MARKUP[:30]}Written by a model")
    assert client.insights("shipped", "shop")["people"][0]["commits"] == 4
    for size in (WIDE, NARROW):
        page.set_viewport_size(size)
        assert faults(page) == []

    page.route("**/api/v1/insights/tokens*", lambda route: route.fulfill(status=500))
    page.reload()
    expect(section(page, "Agents' tokens")).to_contain_text("This could not be shown")
    expect(shipped).to_contain_text(MARKUP)
    visit.excuse("500")
