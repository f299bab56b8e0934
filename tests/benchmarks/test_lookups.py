"""The agent benchmark's tasks, marking, order and report, with no agent."""

import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from lookups import records, report, running
from lookups.agents import HEADLESS
from lookups.describing import describe, giveaway
from lookups.drawing import Code, Defined
from lookups.home import ARMS, AgentError, Home
from lookups.records import Outcome, Task
from lookups.workspace import Workspace, claimed, files_of, workspace

from chat import Chat
from daemon import Sandbox
from support import ROOT, eventually, git, is_alive, make_repo, need, write

BILLING = '''import errors

def settle_open_invoices(ledger):
    """Go over every entry in the ledger."""
    def check_entry_amount(entry):
        if entry.amount < 0:
            raise ValueError(
                f"{entry.id}: a balance cannot be below nothing, got {entry.amount}"
            )
    # raise Error("this one is only a comment")
    return sum(map(check_entry_amount, ledger))

def defined_twice():
    raise ValueError("both of the files say this")
'''
FILES = {
    "pay/billing.py": BILLING,
    "dist/bundle.py": BILLING,
    "main.py": 'settle_open_invoices(defined_twice())\nprint("both of the files say this")\n',
    "tests/test_it.py": 'def defined_twice():\n    raise Error("only a test says all this")\n',
}
FUNCTION = Defined("settle_open_invoices", "pay/billing.py", 3, True, BILLING)


def task(number=0, style="ident"):
    return Task("/repo", style, f"name{number}", "a.py", 1)


def outcome(task, arm, calls, solved=True):
    return Outcome(task.id, 0, arm, "", solved, None, calls, 0, 100, 1.0, None, False)


def test_each_task_has_one_right_answer_in_the_source(home):
    code = Code(make_repo(home / "shop", FILES), "seed")
    assert [(t.query, t.answer, t.line) for t in (*code.names(), *code.messages())] == [
        ("settle_open_invoices", "pay/billing.py", 3),
        ("a balance cannot be below nothing, got", "pay/billing.py", 8),
    ]
    mixes = {each.line: each.query.split() for each in code.mixes()}
    assert mixes[3][0] in ("settle_open", "settle_invoices", "open_invoices")
    assert [word in BILLING.lower() for word in mixes[3][1:]] == [True] * 3
    assert [len(each.text.splitlines()) for each in code.functions()] == [9]


def test_the_seed_decides_the_draw_and_files_take_turns(home):
    files = {f"{f}.py": "".join(f"def {f}_part{n}(): pass\n" for n in range(9)) for f in "ab"}
    uses = "".join(text.replace("def ", "") for text in files.values())
    repo = make_repo(home / "shop", files | {"uses.py": uses})
    first, again, other = (list(Code(repo, seed).names()) for seed in "112")
    assert first == again != other
    assert sorted(each.answer for each in first[:4]) == ["a.py", "a.py", "b.py", "b.py"]


@pytest.mark.parametrize(
    ("description", "leak"),
    [
        ("Adds up what customers owe, and refuses a negative entry", None),
        ("Code for settling debts", "settling"),
        ("Totals each Invoice", "Invoice"),
        ("The billed total", "billed"),
        ("It calls check_entry_amount", "check_entry_amount"),
        ("Must go over every entry in the books", "go over every entry in"),
    ],
)
def test_a_description_may_not_give_the_answer_away(description, leak):
    assert giveaway(description, FUNCTION) == leak


def test_a_refused_description_gets_one_more_try():
    prompts, bad, good = [], "DESC: Sums debts\nQUERY: open debts", "**DESC:** Sums\n- QUERY: debts"

    def answering(*replies):
        left = list(replies)
        return lambda prompt: prompts.append(prompt) or left.pop(0)

    assert describe(FUNCTION, answering(bad, good)) == {"desc": "Sums", "query": "debts"}
    assert "refused for using: open" in prompts[1]
    assert describe(FUNCTION, answering("No.", bad, good)) == {}


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        ("ANSWER: pay/a b.py", "pay/a b.py"),
        ("ANSWER: x.py\nNo, wait.\n**ANSWER:** `/repo/pay/a.py:12-14`", "pay/a.py"),
        ("ANSWER: [./pay/a.py](/repo/pay/a.py)", "pay/a.py"),
        ("ANSWER: pay/a.py (line 3)", "pay/a.py"),
        ("ANSWER: pay/a.py.", "pay/a.py"),
        ("ANSWER: __init__.py", "__init__.py"),
        ("ANSWER: app/[id]/(shop)/page.tsx", "app/[id]/(shop)/page.tsx"),
        ("ANSWER: a.py or b.py", "a.py or b.py"),
        ("It may be pay/a.py.", None),
    ],
)
def test_only_the_answer_line_counts(reply, named):
    assert records.named_file(reply, Path("/repo")) == named


def test_a_line_cut_by_a_kill_is_passed_over_and_a_strange_file_is_refused(home):
    records.append(file := home / "tasks.jsonl", task(1))
    file.write_bytes(file.read_bytes() + file.read_bytes()[:50])
    records.append(file, task(2))
    assert records.load(file, Task) == [task(1), task(2)]
    with pytest.raises(SystemExit, match=r"jsonl:1 is no Outcome"):
        records.load(file, Outcome)


def test_arms_take_turns_and_what_is_done_is_not_done_again():
    tasks, arms = [task(1), task(2)], ["grep", "full"]
    assert "".join(each.arm[0] for each in running.schedule(tasks, arms, 2)) == "gffgfggf"
    left = running.left_to_do(running.schedule(tasks, arms, 1), [outcome(tasks[0], "grep", 1)])
    assert left == [(tasks[0], 0, "full"), (tasks[1], 0, "full"), (tasks[1], 0, "grep")]


def test_the_report_compares_only_tasks_done_in_both_arms():
    tasks = [task(n, "desc" if n < 4 else "ident") for n in range(11)]
    outcomes = [outcome(each, "grep", 4, solved=each.style == "ident") for each in tasks]
    outcomes += [outcome(each, "full", 1 + n % 2 * 2) for n, each in enumerate(tasks[:10])]
    table = report.comparison(tasks, outcomes, ["grep", "full"])
    assert "| Solved | 6 / 10 (60%) | 10 / 10 (100%) |" in table
    assert "| Solved, desc | 0 / 4 (0%) | 4 / 4 (100%) |" in table
    assert "| Tool calls | 4.00 | 2.00 (-50% ± 17%) |" in table
    assert "Cost" not in table


def test_the_copy_has_no_answers_no_pensieve_and_no_way_back(home):
    hidden = {"CLAUDE.md": "Use Pensieve", ".claude/settings.json": "{}", "a/.mcp.json": "{}"}
    repo = make_repo(home / "shop", {"AGENTS.md": "Be brief", ".gitignore": "x", **hidden})
    write(repo, {"x": "ignored", "new.py": "untracked"})
    records.append(repo / "renamed.txt", task())
    (repo / "link").symlink_to(repo / "renamed.txt")
    space = Workspace(home / "copy", Sandbox(home))
    space.fill(repo)
    write(space.repo, {"new.py": "edited", "notes": "left by a run", "x": "and ignored"})
    space.restore()
    names = sorted(each.name for each in space.repo.iterdir() if each.name != ".git")
    assert names == files_of(repo) == [".gitignore", "AGENTS.md", "new.py"]
    assert (space.repo / "new.py").read_text() == "untracked"
    assert git(space.repo, "log", "--format=%s") == "Import"


def test_no_folder_of_the_users_is_taken_over(home):
    write(home, {".claude/CLAUDE.md": "Mine"})
    with pytest.raises(SystemExit, match="not made by"), claimed(home):
        pass
    with pytest.raises(SystemExit, match="Another run"), claimed(home / "a"), claimed(home / "a"):
        pass
    with pytest.raises(SystemExit, match=r"would see .*\.claude"), workspace(home, home / "kept"):
        pass


def standing_in(home, monkeypatch, script, seconds):
    write(home, {"bin/claude": f"#!/bin/sh\n{script}\n"}).joinpath("bin/claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=":")
    agent = Home(HEADLESS["claude"], home / "own", None, seconds)
    agent.equip(ARMS["grep"], "")
    return agent


@pytest.mark.slow
def test_an_agent_that_runs_out_of_time_is_ended_and_has_not_answered(home, monkeypatch):
    Chat(home).turn("Where?", "ANSWER: a.py").save()
    script = 'cp -R .claude/projects "$CLAUDE_CONFIG_DIR"; sleep 600 & echo $! > pid; wait'
    run = standing_in(home, monkeypatch, script, 3).ask("Where?", home)
    assert (run.timed_out, run.reply, run.tokens > 0) == (True, "", True)
    assert not (home / "own/.claude/projects").exists()
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int((home / "pid").read_text()))
        eventually(lambda: not is_alive(child))


@pytest.mark.parametrize(
    ("script", "said"),
    [("echo Not signed in; exit 1", "(?s)exited with 1.*Not signed in"), ("sleep 60", "of time")],
)
def test_an_agent_that_fails_gives_no_outcome(home, monkeypatch, script, said):
    agent = standing_in(home, monkeypatch, script, 60 if "exit" in script else 0.05)
    with pytest.raises(AgentError, match=said):
        agent.ask("Where?", home)


@pytest.mark.slow
def test_search_alone_is_scored_on_exact_tasks(home, monkeypatch):
    need("rg")
    repo = make_repo(home / "shop", FILES)

    def run(script, *arguments):
        command = [sys.executable, ROOT / "bench" / script, *arguments]
        return subprocess.check_output(command, cwd=repo, text=True)

    assert "1 literal tasks, 1 of them new" in run("exact_tasks.py", "--repo", ".")
    assert "1 literal tasks, 0 of them new" in run("exact_tasks.py")
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        table = run("agent_search.py", "find", "--repo", "all", "--search-model", "none")
    assert "| literal, 1 | 100% (100%) | 0% (100%) |" in table
