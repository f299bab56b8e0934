"""The agent benchmark with the real clients. The model is scripted, so no figure means anything."""

import json
import os
import subprocess
import sys

import pytest

from pensieve.app.hooks.wording import FOR_PROMPT
from pensieve.integrate.texts import instructions

from rig import driver, programs, sandbox
from rig.model import Call, Model
from rig.script import Mcp, Run, Write
from support import ROOT, eventually, git, make_repo, need, write

pytestmark = pytest.mark.slow

CODE = """def settle_open_invoices(ledger):
    total = 0
    for entry in ledger:
        if entry.amount < 0:
            raise ValueError("a balance cannot be below nothing")
        total += entry.amount
    ledger.clear()
    return total
"""
DESCRIBED = "DESC: Adds up what is owed, then empties the books.\nQUERY: sum debts and reset"
CLIENTS = {"claude": "claude-code", "codex": "codex", "gemini": "gemini"}
SOUGHT = "pensieve-lookups|below nothing"
GREP_TOOLS = {"claude": "Grep", "gemini": "grep_search"}
REFUSALS = {"claude": "No such tool", "codex": "read-only sandbox", "gemini": "Did you mean"}


def files_in(folder):
    return {str(path): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def play(folder, agent):
    """Make tasks, be killed in the second run, and go on. Return what each run was sent."""
    user, own = folder / "home", folder / "agent-home"
    planted = "Always ask Pensieve first. PLANTED"
    repo = make_repo(
        user / "shop",
        {
            "pay/billing.py": CODE,
            "main.py": "settle_open_invoices([])\n",
            **dict.fromkeys(("CLAUDE.md", "AGENTS.md", "GEMINI.md"), planted),
            ".mcp.json": json.dumps({"mcpServers": {"PLANTED": {"command": "true"}}}),
        },
    )
    skill = f"---\nname: planted\ndescription: {planted}\n---\n"
    write(user, {f"{each}/skills/planted/SKILL.md": skill for each in (".claude", ".agents")})
    write(user, {".claude/CLAUDE.md": planted, ".codex/AGENTS.md": planted})
    write(user, {".gemini/GEMINI.md": planted})

    kind = driver.load(CLIENTS[agent])
    model = Model(kind.dialect, folder / "requests.jsonl")
    client = kind(write(own, {".lookups": ""}), repo, model, "default")
    client.configure()
    model.aside = client.aside
    environment = client.environment | {"PYTHONPATH": str(ROOT / "src")}
    # A busy machine can miss a hook's deadline, and this is not the test of that.
    environment["PENSIEVE_HOOK_MS"] = "20000"

    def start(script, *arguments):
        command = [sys.executable, ROOT / "bench" / script, *arguments]
        return subprocess.Popen(command, cwd=repo, env=environment, stdout=subprocess.PIPE)

    def finish(process):
        output, _ = process.communicate()
        assert process.returncode == 0
        return output.decode()

    as_agent = ("--agent", agent, "--agent-home", own)
    model.expect(
        "Say what the code", [("DESC: Settles things.\nQUERY: a", None), (DESCRIBED, None)]
    )
    finish(start("agent_search.py", "gen", "--repo", ".", "-n", "1", *as_agent))
    finish(start("exact_tasks.py"))
    git(repo, "add", "-A")
    git(repo, "commit", "-m", "Keep the tasks")
    before, sent = files_in(user), []

    def without_pensieve():
        if agent in GREP_TOOLS:
            yield "", Call(GREP_TOOLS[agent], {"pattern": SOUGHT})
        else:
            yield "", next(client.calls(Run(f"grep -rlE '{SOUGHT}' .")))
        yield "", next(client.calls(Write("notes.txt", "It is in billing.\n")))
        sent.append(json.dumps(model.requests[-1].body))
        yield "ANSWER: main.py", None

    def with_pensieve():
        for query in ("below nothing", "kind:session"):
            yield "", next(client.calls(Mcp("pensieve", "search", {"query": query})))
        sent.append(json.dumps(model.requests[-1].body))
        yield "**ANSWER:** `pay/billing.py:5`", None

    def replies():
        yield from without_pensieve()
        process.terminate()  # At the first request of the second run.
        eventually(lambda: process.poll() is not None)
        yield "Too late.", None
        yield from with_pensieve()
        yield from with_pensieve()
        yield from without_pensieve()

    model.forget()
    model.expect("Where does this message come from?", replies())
    running = ("agent_search.py", "run", "--styles", "literal", "--repeats", "2", *as_agent)
    running += ("--search-model", "none", "--results", folder / "results.jsonl")
    (process := start(*running)).wait()
    table = finish(start(*running))
    asked = len(model.requests)
    assert (finish(start(*running)), len(model.requests)) == (table, asked)
    changed = {name for name, _ in files_in(user).items() ^ before.items()}
    return {
        "sent": sent,
        "table": table,
        "changed": sorted(name for name in changed if "/.cache/" not in name),
        "left": [each for each in os.listdir(folder / "tmp") if each.startswith("lookups")],
        "tasks": (repo / "tasks-v2.jsonl").read_text(),
    }


@pytest.mark.parametrize("agent", CLIENTS)
def test_a_benchmark_from_tasks_to_report(agent, tmp_path):
    need("unshare")
    need(str(programs.program(CLIENTS[agent])))
    seen = sandbox.call(play, tmp_path, agent)
    assert ("empties the books" in seen["tasks"], "Settles" in seen["tasks"]) == (True, False)
    assert (seen["changed"], seen["left"]) == ([], [])

    outcomes = list(map(json.loads, (tmp_path / "results.jsonl").read_text().splitlines()))
    assert [(o["arm"], o["solved"], o["calls"], o["pensieve_calls"]) for o in outcomes] == [
        ("grep", False, 2, 0),
        ("full", True, 2, 2),
        ("full", True, 2, 2),
        ("grep", False, 2, 0),
    ]
    assert all(3 * 1320 < each["tokens"] < 3 * 1600 for each in outcomes)
    assert "| Solved | 0 / 2 (0%) | 2 / 2 (100%) |" in seen["table"]
    assert ("| Cost |" in seen["table"]) is (agent == "claude")

    for outcome, sent in zip(outcomes, seen["sent"], strict=True):
        assert "ANSWER: path" in sent
        assert "PLANTED" not in sent
        assert "tasks-v2" not in sent
        if outcome["arm"] == "grep":
            assert "pay/billing.py" in sent
            assert REFUSALS[agent] in sent
            assert "pensieve" not in sent.lower().replace(SOUGHT, "")
        else:
            assert json.dumps(instructions().strip())[1:-1] in sent
            assert FOR_PROMPT in sent
            assert "pay/billing.py:5  raise" in sent
            assert "session:" not in sent
