"""Real clients on a scripted model, after `pensieve integrate recommended`."""

import json

import pytest

from pensieve.app.hooks.wording import FOR_CLASH, FOR_EDIT, FOR_PROMPT

from rig import programs, sandbox
from rig.connected import PROMPT, visit
from rig.together import together
from support import need

DEFINITION = "def split_refund_across_payments("


@pytest.mark.slow
@pytest.mark.parametrize(
    ("client", "through_plugin"),
    [
        pytest.param("claude-code", False, id="claude-code"),
        pytest.param("claude-code", True, id="claude-code-plugin"),
        pytest.param("codex", False, id="codex"),
        pytest.param("gemini", False, id="gemini"),
        pytest.param("qwen", False, id="qwen"),
    ],
)
def test_an_agent_searches_hears_each_hook_and_becomes_a_thread(client, through_plugin, tmp_path):
    need("unshare")
    need(str(programs.program(client)))
    seen = sandbox.call(visit, tmp_path, client, through_plugin)
    first, last = (json.dumps(seen["requests"][at]).replace("&gt;", ">") for at in (0, -1))
    session, old = seen["session"], seen["old_session"]

    assert first.count("ahead of grep, glob or listing folders") == 1
    assert "pensieve-search" in first
    assert first.count(f"{old} [Open, ") == 1
    assert first.count("this repo has 1 merged branch") == 1
    assert first.count(f"{FOR_PROMPT}\\nrefunds.py:1 > {DEFINITION}") == 1
    assert "shipping.py:1" not in first
    assert "shipping.py:1  def estimate_parcel_postage(grams):" in last
    assert last.count(f"{FOR_EDIT}\\nrefunds.py:1 > {DEFINITION}") == 1
    assert not seen["has_missed"]

    (thread,) = seen["threads"]
    assert (thread["sessions"], thread["title"]) == ([session["id"]], PROMPT)
    assert thread["state"]["value"] == "open"
    assert session["prompts"] == [PROMPT]
    found = {word: sessions for word, sessions in seen["sessions_with"].items() if sessions}
    assert found == {"gift": [session["id"]], "wombat": [old]}
    assert [each for each in seen["doctor"] if each["check"] == "sessions"] == []


@pytest.mark.slow
def test_two_agents_in_one_file_are_warned_and_each_hunk_is_its_own(tmp_path):
    for program in ("unshare", *(str(programs.program(e)) for e in ("claude-code", "codex"))):
        need(program)
    seen = sandbox.call(together, tmp_path)
    first = seen["claude"]

    for name in ("codex", "twin"):
        assert seen[name]["sent"].count(FOR_CLASH) == 1
        assert f"prices.py > claude-code session {first['id']}" in seen[name]["sent"]
    # A session that has ended is no longer in anybody's way.
    assert "prices.py > codex session" not in seen["twin"]["sent"]
    assert FOR_CLASH not in first["sent"]
    lines = {"claude": (5, 20), "codex": (10, 15), "twin": (25, 30)}
    assert seen["hunks"] == {str(at): seen[name]["id"] for name in lines for at in lines[name]}
