"""The snapshot and recall that hooks give Claude Code and Codex."""

import json
import threading
import time
from datetime import date

import pytest

from pensieve.app.hooks import remembering
from pensieve.core.access import OWNER
from pensieve.core.errors import UnreachableError
from pensieve.memory.journal.entries import page_title
from pensieve.memory.journal.snapshot import OPENING

from support import eventually

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
RECALLED = "> Refunds round half to even"
ASKING = {"prompt": "How do refunds round?"}


def told(app, event, agent="claude", seconds=None, **fields):
    body = json.dumps({"session_id": "one", "cwd": "/code/shop"} | fields).encode()
    reply = app.inner.hooks.answer(event, agent, body, None, seconds and time.time() + seconds)
    return json.loads(reply)["hookSpecificOutput"]["additionalContext"] if reply else ""


def heard(*arguments, **fields):
    text = told(*arguments, **fields)
    return [name for name, sign in (("snapshot", OPENING), ("recall", RECALLED)) if sign in text]


def put(app, title, content):
    app.inner.commons.memory.writer(OWNER, "me").write(title, content, "Seed")


@pytest.fixture
def on(app):
    app.configure(memory=True)
    put(app, "Refunds", f"# Refunds\n\nRefunds round half to even, says {TOKEN}.\n")
    return app


def test_each_comes_once_and_again_after_a_compaction(on):
    assert heard(on, "start") == ["snapshot"]
    assert heard(on, "prompt", agent_id="helper", **ASKING) == []
    assert heard(on, "prompt", **ASKING) == ["recall"]
    assert heard(on, "prompt", **ASKING) == heard(on, "start", source="resume") == []
    assert [heard(on, "start", source="compact") for _ in range(2)] == [["snapshot"], []]
    assert RECALLED in (text := told(on, "prompt", **ASKING))
    assert TOKEN not in text
    assert heard(on, "prompt", "codex", session_id="two", **ASKING) == ["snapshot", "recall"]
    assert heard(on, "start", "codex", session_id="two", source="resume") == ["snapshot"]
    assert heard(on, "prompt", "gemini", session_id="three", **ASKING) == []
    on.configure(recall_on_first_prompt=False)
    assert heard(on, "prompt", session_id="four", **ASKING) == ["snapshot"]
    on.configure(memory=False)
    assert heard(on, "prompt", session_id="five", **ASKING) == []


def test_all_of_it_fits_in_what_an_agent_will_show(on):
    entries = (f"## 10:{n:02} shop (abcdefgh)\n\n{'退款 ' * 150}\n" for n in range(60))
    put(on, page_title(date.today()), "\n".join(entries))
    put(on, "Scratchpad", "- [ ] 退款 to do\n" * 900)
    put(on, "Rounding", "".join(f"## Refunds {n}\n\n{'round ' * 150}\n\n" for n in range(9)))
    text = told(on, "prompt", **ASKING)
    assert 7000 < len(text.encode()) < 10_000
    for part in (RECALLED, "> - [ ] 退款", "› 10:59 shop", "more on those pages"):
        assert part in text


def test_a_slow_wiki_is_not_waited_for_and_is_heard_from_later(on, monkeypatch):
    memory, released = on.inner.commons.memory, threading.Event()
    reader = memory.reader
    monkeypatch.setattr(memory, "reader", lambda who: released.wait(30) and reader(who))
    assert heard(on, "start", seconds=0.05) == heard(on, "prompt", seconds=0.05, **ASKING) == []
    released.set()
    late = []
    eventually(lambda: late.extend(heard(on, "edit")) or len(late) == 2)
    assert heard(on, "prompt", **ASKING) == []


def test_a_wiki_that_is_away_is_reported_once_and_tried_again(on, monkeypatch):
    def away(_):
        raise UnreachableError("It is away.")

    monkeypatch.setattr(remembering, "_RETRY_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(on.inner.commons.memory, "reader", away)
        assert "cannot be reached" in told(on, "start")
        assert told(on, "prompt", **ASKING) == ""
    assert heard(on, "prompt", **ASKING) == ["snapshot", "recall"]
