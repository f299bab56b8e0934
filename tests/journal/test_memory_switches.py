"""Memory is offered by setup and in Settings, and only the user switches it on."""

import json

import pytest
from playwright.sync_api import expect

from pensieve.core.errors import OutOfScopeError

from browser import NARROW, Visit, chromium, faults, served
from support import eventually, need


def test_an_agent_may_only_switch_things_off(app):
    update = app.inner.management.update_settings_for_agent
    update({"journal": False, "journal_exclude": ["/code/diary"]})
    for change in ({"memory": True}, {"journal": None}, {"journal_exclude": []}):
        with pytest.raises(OutOfScopeError):
            update(change)


@pytest.mark.slow
def test_the_command_switches_it_on_alone_or_with_a_mode(cli):
    assert cli.json("setup", "memory") == {"mode": None, "memory": True}
    assert "Nothing is journaled" in cli.run("journal", "status").stdout
    assert cli.json("setup", "threads")["memory"]
    assert cli.json("journal", "run")["agents"] == ["claude-code", "codex"]


@pytest.mark.slow
def test_the_app_offers_it_in_setup_and_in_settings(cli, tmp_path):
    need("chromium")

    def saved():
        return json.loads((cli.data / "settings.json").read_text())

    with served(cli) as ready, chromium() as browser:
        visit = Visit(browser, ready["url"])
        page = visit.sign_in(ready["link"])
        page.goto("/setup/start")
        page.get_by_label("Give your agents a shared memory").check()
        page.get_by_role("button", name="Start").click()
        page.wait_for_url("**/setup/tracker")
        assert saved()["memory"]
        page.goto("/settings/memory")
        page.get_by_role("switch", name="Journal").click()
        page.get_by_label("A private folder").fill("~/diary")
        page.get_by_role("button", name="Add").click()
        expect(page.get_by_role("button", name="Remove ~/diary")).to_be_visible()
        eventually(lambda: saved().get("journal") is False)
        page.screenshot(path=tmp_path / "wide.png")
        page.set_viewport_size(NARROW)
        page.emulate_media(color_scheme="dark")
        assert faults(page) == visit.complaints == []
        page.screenshot(path=tmp_path / "narrow.png")
