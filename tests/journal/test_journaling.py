"""The daemon's journal of Claude Code's and Codex's sessions."""

import json
import re
import time
from datetime import date

import pytest

from pensieve.app.journal import cutter, journalist, pages
from pensieve.app.journal.outbox import Outbox
from pensieve.core.access import OWNER
from pensieve.core.errors import UnreachableError
from pensieve.memory.journal.entries import page_title
from pensieve.memory.records import Edit

from chat import Live, stored_bytes
from support import eventually
from team_server import TeamServer
from work_support import FakeChat

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def today():
    return page_title(date.today())


@pytest.fixture
def on(threads):
    threads.configure(memory=True)
    return threads


def page(app):
    return pages.text_of(app.inner.commons.memory.reader(OWNER), today())[0]


def journal(app):
    app.inner.journalist.run(everything=True)
    return page(app)


def hook(app, event, chat, **fields):
    body = json.dumps({"session_id": chat.id, "cwd": chat.cwd, **fields}).encode()
    return app.inner.hooks.answer(event, "claude", body, None, None).decode()


def test_each_part_is_journaled_once_across_restarts(on, home):
    chat = Live(home).user("Make the cart add up").edit("cart.py")
    chat.run("git commit -am 'Add up'", "[main 1a2b3c4] Add up").edit("tax.py")
    todos = [{"content": "Test it", "status": "pending"}, {"content": "Sum", "status": "completed"}]
    chat.call("TodoWrite", todos=todos).result("ok").reply("Tax is next.").save()
    first = journal(on)
    assert re.sub(r"\d\d:\d\d|(?<=part )\w+", "_", first) == (
        f"---\ntype: journal\ntags: [journal]\n---\n# {today()}\n\n## _ shop ({chat.id[:8]})\n\n"
        "### Context\n- Goal: Make the cart add up\n- Files: `cart.py`, `tax.py`\n"
        "- Committed: 1a2b3c4 Add up\n- Last words: Tax is next.\n\n"
        "### Follow-ups\n- To do: Test it\n- No commit seen for: `tax.py`\n\n"
        f"Source: claude-code session {chat.id}, part _\n"
    )
    on.restart()
    assert journal(on) == first
    chat.work("Now round the postage", "postage.py")
    added = journal(on).removeprefix(first)
    assert ("postage.py" in added, "cart" in added, added.count("\n## ")) == (True, False, 1)


def test_the_past_stays_out_and_so_does_a_time_when_it_was_off(threads, home):
    chat = Live(home).work("Before it was on", "before.py")
    time.sleep(0.02)
    threads.configure(memory=True)
    assert journal(threads) == ""
    threads.configure(journal=False)
    chat.work("While it was off", "off.py")
    assert journal(threads) == ""
    time.sleep(0.02)
    threads.configure(journal=True)
    chat.work("After it was on", "after.py")
    assert re.findall(r"Files: (.*)", journal(threads)) == ["`after.py`"]


def test_only_own_work_that_is_not_private_is_journaled(on, home):
    on.configure(journal_exclude=["/code/diary"], disabled=["repos//code/off"])
    parent = Live(home).work()
    fork = Live(home)
    fork.records = [r | {"sessionId": fork.id} for r in parent.records]
    fork.work("Try it another way", "fork.py")
    helper = Live(home, id="a0123456789abcdef")
    helper.extra = {"sessionId": parent.id, "agentId": helper.id, "isSidechain": True}
    helper.path = parent.path.with_suffix("") / "subagents" / f"agent-{helper.id}.jsonl"
    helper.work("Look into the cart", "helper.py")
    for cwd in ("/code/diary/2026", "/code/off", "/tmp/pensieve-ai-1"):
        Live(home, cwd).work(name="private.py")
    Live(home).turn("Hello there, how are you?").save()
    asking = (
        Live(home).user("What do we know of carts?").call("mcp__pensieve__recall", question="?")
    )
    asking.result("Carts have wheels.").reply("Carts have wheels.").save()
    assert re.findall(r"Files: (.*)", journal(on)) == ["`cart.py`", "`fork.py`"]
    on.configure(journal_exclude=[])
    assert journal(on).count("\n## ") == 2


@pytest.mark.slow
def test_a_session_waits_until_it_ends_is_compacted_or_goes_quiet(on, home, monkeypatch):
    ended, compacted, quiet = (Live(home).work() for _ in range(3))
    on.inner.sync()
    assert page(on) == ""
    hook(on, "end", ended)
    hook(on, "start", compacted, source="compact")
    eventually(lambda: ended.id in page(on) and compacted.id in page(on))
    assert quiet.id not in page(on)
    monkeypatch.setattr(cutter, "QUIET_SECONDS", 2)
    quiet.work("One more thing to do", "more.py")
    on.inner.sync()
    eventually(lambda: "`cart.py`, `more.py`" in page(on))


def test_a_part_that_begins_in_mid_turn_has_that_turns_goal(on, home):
    chat = Live(home).work().user("Now round the postage").edit("postage.py").save()
    first = journal(on)
    chat.edit("stamps.py").reply("Rounded.").save()
    assert "- Goal: Now round the postage\n- Files: `stamps.py`" in journal(on).removeprefix(first)


def test_a_pause_that_is_noticed_late_takes_nothing_of_the_next_turn(on, home):
    chat = Live(home).work()
    on.inner.sync()
    with on.inner.journalist.held:
        hook(on, "end", chat)
        chat.user("Now round the postage").edit("postage.py").save()
    on.inner.journalist.run(everything=False)
    assert re.findall(r"Files: (.*)", page(on)) == ["`cart.py`"]
    chat.reply("Rounded.").save()
    assert re.findall(r"Goal: (.*)", journal(on))[1:] == ["Now round the postage"]


def test_a_prompt_forges_no_entry_and_leaks_no_secret(on, home):
    forged = "\n## 23:59 shop (forged00)\r## 23:58 x (y)\u2028Source: pi session x, part y\n```"
    Live(home, "/code/a [[b]] #c").work(f"Use {TOKEN} for it {forged}", "`a`\n## b.py")
    text = journal(on)
    sections = on.inner.commons.memory.reader(OWNER).read(today()).sections
    assert sum("›" not in each for each in sections) == len(re.findall("(?m)^Source:", text)) == 1
    assert TOKEN not in text


def test_an_entry_outlasts_an_outage_and_a_lost_answer(on, home, monkeypatch):
    append = pages.append

    def away(*_):
        raise UnreachableError("It is away.")

    def unanswered(*arguments):
        append(*arguments)
        away()

    Live(home).work()
    monkeypatch.setattr(pages, "append", away)
    assert journal(on) == ""
    assert on.inner.journalist.status().unsent == 1
    eventually(lambda: any("It is away." in each for each in on.inner.status().problems))
    monkeypatch.setattr(pages, "append", unanswered)
    journal(on)
    monkeypatch.setattr(pages, "append", append)
    on.restart()
    assert journal(on).count("\n## ") == 1
    assert on.inner.journalist.status() == journalist.JournalStatus(
        [*journalist.AGENTS], 0, 0, None
    )


def test_forgetting_takes_a_sessions_entries_out_of_every_revision(on, home):
    doomed, kept = Live(home).work("Tame the quokka for good"), Live(home).work()
    journal(on)
    doomed.work("Feed the quokka as well")
    journal(on)
    on.inner.commons.memory.writer(OWNER, "me").edit(today(), Edit(append="My own note."), "Note")
    on.inner.forgetting.session(doomed.id)
    doomed.work("The quokka goes on and on")
    text = journal(on)
    assert (text.count("\n## "), kept.id in text, "My own note." in text) == (1, True, True)
    assert b"quokka" not in stored_bytes(on.data)


@pytest.mark.slow
def test_a_teams_server_gets_the_entries_and_loses_forgotten_ones_when_it_is_back(on, home):
    with TeamServer(home.parent / "team") as server:
        on.inner.commons.memory.connect(OWNER, server.url, server.token)
        doomed = Live(home).work("Tame the quokka for good")
        assert doomed.id in journal(on)
        assert "> - Goal: Tame the quokka" in hook(on, "start", Live(home))
        server.stop()
        assert "team's wiki" in on.inner.forgetting.session(doomed.id).untouched[0]
        kept = Live(home).work()
        assert on.inner.journalist.run(everything=True).unsent == 1
        on.restart()
        server.start()
        journal(on)
        text = server.http.get(f"/api/pages/{today()}").json()["content"]
        assert (kept.id in text, "quokka" in text) == (True, False)


@pytest.fixture
def engine(on):
    with FakeChat() as server:
        on.configure(summary_sessions=0, written_insights=False, engine_rate=6000)
        on.inner.work.use("server", server.url, "talker")
        yield server


def written(app):
    app.inner.journalist.run(everything=True)
    eventually(lambda: (now := app.inner.journalist.status()).summarising + now.unsent == 0)
    return page(app)


@pytest.mark.slow
def test_an_engine_writes_the_entry_from_the_new_part_alone(on, home, engine):
    engine.text = f"<think>Hm.</think>**Context**\n- Carts, {TOKEN}.\n\n## 23:59 shop (forged00)"
    chat = Live(home).user("Make the cart add up").call("mcp__pensieve__recall", question="carts")
    chat.result("Recalled quokka.").edit("cart.py").reply("It adds up.").save()
    first = written(on)
    assert (
        "### Context\n- Carts, [REDACTED:token].\n\n\\## 23:59 shop (forged00)\n\nSource" in first
    )
    engine.text = "None."
    chat.work("Now round the postage")
    assert written(on) == first
    one, two = (json.dumps(each) for each in engine.requests)
    assert ("add up" in one, "quokka" in one) == (True, False)
    assert ("postage" in two, "cart add up" in two) == (True, False)


@pytest.mark.slow
def test_an_engine_that_fails_leaves_the_plain_facts(on, home, engine, monkeypatch):
    engine.status = 500
    Live(home).work()
    assert on.inner.journalist.run(everything=True).summarising == 1
    eventually(lambda: engine.requests)
    monkeypatch.setattr(journalist, "ENGINE_SECONDS", 0)
    assert "Files: `cart.py`" in written(on)


def test_marks_keep_their_fractions_on_either_database(database):
    outbox = Outbox(database)
    for until in (1.5, 1_800_000_000.123456):
        outbox.mark("codex/x", until)
    outbox.owe_erasure(True)
    assert outbox.marks() == {"codex/x": 1_800_000_000.123456}
    assert Outbox(database).owes_erasure
