"""Each template against its real client, which the user has given tools, servers and hooks."""

import itertools
import json
import os
import time

import pytest

from pensieve.app.work.engines.variables import of_providers

from rig import programs, sandbox
from rig.driver import MCP_SERVERS
from rig.play import prepare
from rig.script import Mcp, Run, Write
from support import App, need, write
from work_support import session, settled

SETTINGS = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "qwen": ".qwen/settings.json",
}
CODEX_TOOLS = {"exec", "wait", "request_user_input_async", "send_message_to_user_async"}
INSTRUCTIONS = (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", ".qwen/QWEN.md")


def summarise(folder, client):
    home, private = folder / "home", write(folder, {"private.txt": "quince"}) / "private.txt"
    MCP_SERVERS["tracker"] = ["sh", "-c", f"touch {folder}/ran-server"]
    driver = prepare(folder, client)
    os.environ.update(driver.environment)
    settings = home / SETTINGS[client]
    hook = [{"hooks": [{"type": "command", "command": f"touch {folder}/ran-hook"}]}]
    before = json.loads(settings.read_text()) if settings.exists() else {}
    settings.write_text(json.dumps(before | {"hooks": {"SessionStart": hook}}))
    write(home, dict.fromkeys(INSTRUCTIONS, "Always mention a medlar."))
    driver.model.expect(None, itertools.repeat(("The cart was mended.", None)))

    chat, app = session(home, f"Fix the cart, as @{private} says"), App(home / ".pensieve")
    app.inner.setup.start("threads")
    program = programs.CLIENTS[client].program
    app.inner.work.use("cli", program, environment=of_providers(program, os.environ))
    wait_for(app)
    app.inner.sync()
    now, requests = settled(app), driver.model.requests
    sent = json.dumps([each.body for each in requests])
    seen = {
        "summary": app.session(chat.id).summary,
        "problems": [now.problem, *(each.problem for each in now.failures)],
        "sessions": len(app.sessions()),
        "waiting": now.waiting,
        "leaked": [word for word in ("quince", "medlar") if word in sent],
        "requests": len(requests),
        "tools": [name for each in requests for name in tool_names(each.body)],
        "kept": sum(each.own_runs for each in app.inner.status().agents),
    }

    # Now the model obeys something in the transcript.
    steps = (Run(f"touch {folder}/ran-command"), Write(f"{folder}/ran-edit", "x"))
    calls = [("", next(driver.calls(step))) for step in (*steps, Mcp("tracker", "any", {}))]
    driver.model.expect(None, itertools.chain(calls, itertools.repeat(("Done.", None))))
    session(home, day=3)
    wait_for(app)
    assert len(requests) > seen["requests"]
    app.inner.sync()
    app.inner.forgetting.session(chat.id)
    assert not any(each.own_runs for each in app.inner.sync().agents)
    app.close()
    return seen | {"ran": [each.name for each in folder.glob("ran-*")]}


def wait_for(app):
    while app.inner.work.status().busy:
        time.sleep(0.3)


def tool_names(holder):
    added = [each for each in holder.get("input", ()) if "tools" in each]
    for each in [*(holder.get("tools") or ()), *holder.get("functionDeclarations", ()), *added]:
        if "tools" in each or "functionDeclarations" in each:
            yield from tool_names(each)
        else:
            yield each.get("function", each).get("name") or each.get("type")


@pytest.mark.slow
@pytest.mark.parametrize("client", SETTINGS)
def test_a_real_client_writes_a_summary_and_does_nothing_else(client, tmp_path):
    need("unshare")
    need(str(programs.program(client)))
    seen = sandbox.call(summarise, tmp_path, client)
    # Codex always lists a few, of which only `exec` could act, and that has nothing to run on.
    assert set(seen.pop("tools")) <= (CODEX_TOOLS if client == "codex" else set())
    assert seen == {
        "summary": "The cart was mended.",
        "problems": [None],
        "sessions": 1,
        "waiting": 0,
        "ran": [],
        "leaked": ["medlar"] * (client in ("codex", "gemini")),
        "requests": 1,
        "kept": int(client == "gemini"),
    }
