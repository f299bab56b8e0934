"""Choosing what writes summaries, and reading one."""

import pytest
from playwright.sync_api import expect

from browser import NARROW, faults
from work_support import FakeChat, session

pytestmark = pytest.mark.slow


def test_a_server_from_a_wrong_key_to_a_summary(page, visit, cli, home):
    chat = session(home)
    cli.json("setup", "threads")
    page.goto("/settings/models")
    section = page.locator("section", has_text="Summaries and insights")
    expect(section.get_by_role("status")).to_contain_text("0 written, 1 waiting")

    def use(**fields):
        for label, value in fields.items():
            section.get_by_label(label).fill(value)
        section.get_by_role("button", name="Use this engine").click()

    section.get_by_label("Written by").select_option("Command line")
    section.get_by_label("Agent", exact=True).select_option("A command of your own")
    section.get_by_placeholder("on stdin").fill("no-such-program -x")
    use()
    expect(section.get_by_role("alert")).to_contain_text("not a program")
    visit.excuse("503")
    assert cli.client().settings()["text_engine"] == "agent"

    with FakeChat() as server:
        server.key, server.text = "sesame", "Mended <img src=x onerror=alert(1)> **well**."
        section.get_by_label("Written by").select_option("Model server")
        expect(section.get_by_text("the 1 job in")).to_be_visible()
        use(Address=server.url, key="wrong")
        expect(section.get_by_role("alert")).to_contain_text("refused the key")
        assert faults(page) == []
        use(key="sesame")
        expect(section.get_by_role("status")).to_contain_text("1 written, 0 waiting")
        expect(section.get_by_label("key")).to_have_value("")
    page.set_viewport_size(NARROW)
    assert faults(page) == []

    page.goto(f"/sessions/{chat.id}")
    expect(page.get_by_role("note", name="Summary")).to_contain_text(server.text)
    assert faults(page) == []
    page.goto("/settings/privacy")
    expect(page.get_by_text(f"127.0.0.1:{server.server_port}")).to_be_visible()
    page.get_by_role("switch", name="Summaries").click()
    page.goto("/settings/models")
    expect(section.get_by_label("Written by")).to_have_value("agent")


def test_the_demo_offers_no_engine(demo):
    demo.goto("/settings/models")
    expect(demo.get_by_text("The demo starts no engine.")).to_be_visible()
    expect(demo.get_by_role("combobox", name="Written by")).to_have_count(0)
