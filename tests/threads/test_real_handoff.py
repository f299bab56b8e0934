"""The real Claude Code and Codex, each on a scripted model, started by `pensieve handoff`."""

import pytest

from rig import programs, relay, sandbox
from support import need


@pytest.mark.slow
def test_work_goes_from_claude_code_to_codex_and_back(tmp_path):
    need("unshare")
    for client in ("claude-code", "codex"):
        need(str(programs.program(client)))
    seen = sandbox.call(relay.there_and_back, tmp_path)
    there, back = seen["there"], seen["back"]

    assert [each["kind"] for each in seen["first"]["contradictions"]] == ["edited_after_tests"]
    for leg, agent in ((there, "codex"), (back, "claude-code")):
        assert any(leg["brief"] in text for text in leg["heard"])
        assert relay.PRIVATE not in leg["all"]
        assert leg["thread"]["agent"] == agent
        for said in (relay.GOAL, relay.DECISION, relay.ERROR, relay.TODO):
            assert said in leg["brief"]
    for said in (f"{relay.NEWS} (vat.py)", "after the last passing test: rates.py"):
        assert said in there["brief"]
    assert f"Codex: {relay.SECOND_DECISION}" in back["brief"]
    assert "after the last passing test" not in back["brief"]
    assert back["brief"].count("Pick up this work") == 1
