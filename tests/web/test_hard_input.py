"""Markup everywhere, a very long session, and addresses that lead nowhere."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from browser import NARROW, faults
from chat import Chat
from support import ROOT, write
from workshop import Shop

pytestmark = pytest.mark.slow

TAG = "<img src=x onerror=alert(1)>"
REPLY = f"""{TAG} <script>alert(2)</script> <style>*{{display:none}}</style>

![a picture](https://example.invalid/p.png) [run](javascript:alert(3)) [near](/api/v1/stop)
[far](https://example.invalid/page) <iframe src="//example.invalid"></iframe>

```"><img src=x>
{TAG}
```

{">" * 300} deep {"W" * 500}
"""


def test_markup_is_text_and_loads_nothing(page, cli, home):
    shop, branch = Shop(home, name=TAG), "<b>bold</b>&amp;"
    session = shop.session(f"{TAG} title {'W' * 200}", branch=branch).write(f"{TAG}.py", TAG)
    session.chat.run(f"echo '{TAG}'", TAG).call(TAG, **{TAG: TAG}).result(TAG)
    session.commit(TAG).write("more.py").end(REPLY)
    cli.json("setup", "threads")
    cli.json("repo", "index", shop.root)
    cli.json("scope", "save", TAG, shop.root)
    cli.json("sync")

    def is_text(where=page):
        expect(where.get_by_text(TAG).filter(visible=True).first).to_be_visible()
        assert where.locator("body :is(img[src=x], b, script:not([type]), style)").count() == 0

    page.set_viewport_size(NARROW)
    for address in (
        *(f"/threads?{name}={session.id}" for name in ("thread", "ship", "discard", "set", "q")),
        *("/sessions", "/search?q=onerror", "/settings/sources", "/settings/scopes"),
        f"/sessions/{session.id}",
    ):
        page.goto(address)
        is_text()
        assert faults(page) == []
    page.keyboard.press("e")
    expect(page.locator(".diff").first).to_contain_text(TAG)
    is_text()
    links = page.locator(".prose a").evaluate_all("all => all.map((each) => each.href)")
    assert links == ["https://example.invalid/p.png", "https://example.invalid/page"]
    expect(page.get_by_text(branch).first).to_be_visible()
    page.goto(f"/threads?preview={session.id}")
    is_text(page.frame_locator("iframe"))


def test_the_policy_stops_what_a_slip_would_let_through(page, visit):
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")
    violated = page.evaluate(
        """new Promise((resolve) => {
            addEventListener("securitypolicyviolation", (event) =>
                event.effectiveDirective === "img-src" && resolve(event.disposition));
            new Image().src = "https://example.invalid/p.png";
        })"""
    )
    assert violated == "enforce"
    visit.excuse("TrustedHTML", "example.invalid")


def test_ten_thousand_turns(page, cli, home):
    chat = Chat(home)
    for number in range(1, 10_001):
        chat.turn(f"Question {number}.", f"Answer {number}.\n\n" + "- more\n" * (number % 17))
    chat.save()
    cli.json("setup", "threads")
    cli.json("sync")
    page.goto(f"/sessions/{chat.id}#turn-7345")
    expect(page.get_by_text("Question 7345.")).to_be_in_viewport()
    page.wait_for_timeout(500)
    expect(page.get_by_role("link", name="Turn 7,345")).to_be_in_viewport()
    assert page.get_by_role("article").count() < 30
    page.keyboard.press("g")
    page.keyboard.type("21\n")
    expect(page.get_by_text("Question 21.")).to_be_in_viewport()
    page.keyboard.type("/QUESTION 88\n")
    expect(page.locator("mark").first).to_be_in_viewport()
    expect(page.get_by_text("1 of 111")).to_be_visible()
    page.keyboard.press("n")
    expect(page.get_by_role("link", name="Turn 880", exact=True)).to_be_in_viewport()
    page.keyboard.press("End")
    expect(page.get_by_text("Answer 10000.")).to_be_in_viewport()

    chat.reply("An afterthought.").save()
    expect(page.get_by_text("An afterthought.")).to_be_in_viewport()
    chat.turn("One more.").save()
    expect(page.get_by_text("One more.")).to_be_in_viewport()

    page.goto(f"/sessions/{chat.id}#end")
    expect(page.get_by_text("One more.")).to_be_in_viewport()
    page.keyboard.press("Home")
    expect(page.get_by_text("Answer 1.")).to_be_in_viewport()
    chat.turn("And another.").save()
    expect(page.get_by_text("10,002 turns")).to_be_visible()
    page.wait_for_timeout(500)
    expect(page.get_by_text("Answer 1.")).to_be_in_viewport()


def test_every_agent_shows_a_failed_command_and_search_unfolds_it(page, cli, home):
    for recorded in (ROOT / "tests/fixtures/agents").iterdir():
        shutil.copytree(recorded / "home", home, dirs_exist_ok=True)
    cli.json("setup", "threads")
    cli.json("sync")
    hits = cli.json("search", '"wrong total"', "--limit", "30")["hits"]
    assert len({hit["source"] for hit in hits}) == 5
    for hit in {hit["source"]: hit for hit in hits}.values():
        page.goto(f"/sessions/{hit['session']}?mark=wrong+total#turn-{hit['line']}")
        expect(page.locator(".fold-body mark").first).to_be_in_viewport()
        page.keyboard.press("e")
        step = page.get_by_role("button", name=re.compile("python3 -B check_cart.py exit 3"))
        expect(step.first).to_be_attached()
        expect(page.get_by_text("chunk_id")).to_have_count(0)


def test_a_vast_turn_shows_its_start(page, cli, home):
    chat = Chat(home).user("line\n" * 20_000)
    for number in range(1500):
        chat.run(f"step {number}", "output\n" * 100)
    chat.run("last", "before\n" * 30_000 + "wombat\n" + "after\n" * 100)
    chat.reply("[" * 100_000).save()
    cli.json("setup", "threads")
    cli.json("sync")
    page.goto(f"/sessions/{chat.id}")
    expect(page.get_by_role("button", name="1,501 steps")).to_be_attached()
    expect(page.get_by_role("button", name="more")).to_have_count(2)
    assert page.locator("*").count() < 1000
    page.keyboard.type("/wombat")
    expect(page.locator(".fold-body mark")).to_be_in_viewport()


def test_addresses_that_lead_nowhere(page, visit, cli):
    cli.json("setup", "threads")
    for address, said in (
        ("/nowhere/at/all", "There is no such page"),
        ("/settings/constructor", "There is no such page"),
        ("/sessions/%E0%A4%A", "There is no session"),
        ("/threads?thread=nothing&state=constructor&days=-1", "There is no thread nothing"),
        ("/setup/constructor", "Choose a mode"),
    ):
        page.goto(address)
        expect(page.get_by_text(said)).to_be_visible()
    visit.excuse("404")


def test_a_damaged_settings_file_is_named(page, visit, cli):
    page.goto("/settings")
    write(cli.data, {"settings.json": "{oops"})
    expect(page.get_by_role("alert")).to_contain_text("cannot be read as JSON")
    page.get_by_role("radio", name="Dark").click()
    expect(page.get_by_text("Mend it first")).to_be_visible()
    expect(page.get_by_role("radio", name="System")).to_be_checked()
    visit.excuse("409")
