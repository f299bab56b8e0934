"""Work that Claude Code begins, Codex takes over, and Claude Code takes back."""

import json
from datetime import datetime

from rig.driver import KEY, load
from rig.model import Model
from rig.play import Stage, prepare
from rig.script import Run, Say, Start, Todos, Write, commit
from rig.terminal import interactive
from support import COMMAND, eventually, git, write
from support import commit as commit_by_hand

GOAL = "Round the VAT on each invoice to whole cents."
DECISION = "I chose integers instead of floats, since sums must be exact."
SECOND_DECISION = "I went with rounding half up, as the tax office does."
TODO, ERROR = "Round negative amounts too", "No module named 'moneyed'"
NEWS, PRIVATE = "Raise the rate to 21 percent", "the quokka's diary"
_OPENING = "Pick up this work >"
_TITLE = '{"title": "VAT"}'
"""At a terminal, Codex asks the model for one."""
_TESTS = "python3 -m unittest test_vat"
_FIRST = (
    Run("git switch -c vat"),
    Run("python3 -c 'import moneyed'", exit_code=1),
    Say(DECISION),
    Write("vat.py", "def vat(cents):\n    return cents * 19 // 100\n"),
    Write(
        "test_vat.py",
        "import unittest, vat\n\n\nclass Vat(unittest.TestCase):\n"
        "    def test_nothing(self):\n        self.assertEqual(vat.vat(0), 0)\n",
    ),
    Run(f"{_TESTS} 2>&1 | tail -3; rm -rf __pycache__"),
    commit("Add VAT"),
    Write("rates.py", "RATES = {'standard': 19}\n"),
    Todos(("Add VAT",), (TODO,)),
    Say("Half of it is done. See @diary.txt and $diary for more."),
)
_SECOND = (
    Say(SECOND_DECISION),
    Write("rounding.py", "def half_up(value):\n    return int(value + 0.5)\n"),
    Run(f"PYTHONDONTWRITEBYTECODE=1 {_TESTS}"),
    Say("Marmalade"),
)


def there_and_back(folder):
    """Returns what each model was sent, and the threads on the way. Call it in the sandbox."""
    claude = prepare(folder, "claude-code")
    home, repo, client = claude.home, claude.repo, load("codex")
    codex = client(home, repo, Model(client.dialect, folder / "codex.jsonl"), "default")
    codex.model.aside = lambda request: _TITLE if "format" in request.body["text"] else None
    codex.configure()
    _trust(home, repo)
    skill = f"---\nname: diary\ndescription: Notes.\n---\n{PRIVATE}\n"
    write(home, {".agents/skills/diary/SKILL.md": skill})
    commit_by_hand(repo, {"diary.txt": PRIVATE})

    def pensieve(*arguments):
        return json.loads(claude.run(COMMAND, *arguments, "--json"))

    def hand(session, driver, steps):
        """As a person does it, at a terminal."""
        brief = pensieve("handoff", session)["prompt"]
        driver.model.forget()
        driver.model.requests.clear()
        part = driver.model.expect(_OPENING, Stage(driver).replies(steps))
        with interactive(driver, COMMAND, "handoff", session, "--to", driver.agent) as terminal:
            terminal.wait_for(steps[-1].text)
            assert part.is_finished
            thread = eventually(lambda: ended_with(steps[-1].text), 120)
        first = next(each for each in driver.model.requests if each.has_tools)
        return {"brief": brief, "heard": first.user_texts, "all": str(first.body), "thread": thread}

    def ended_with(words):
        listed = pensieve("threads", "--all")["threads"]
        return next((each for each in listed if each.get("last_words") == words), None)

    try:
        pensieve("setup", "threads")
        stage = Stage(claude)
        stage.play(Start("first", GOAL, _FIRST))
        first = eventually(lambda: ended_with(_FIRST[-1].text), 120)
        git(repo, "worktree", "add", "-q", other := home / "code/other", "main")
        later = f"{int(datetime.fromisoformat(first['last_session']).timestamp()) + 2} +0000"
        write(other, {"vat.py": "RATE = 21\n"})
        git(other, "add", "vat.py")
        git(other, "commit", "-m", NEWS, date=later)
        there = hand(first["sessions"][0], codex, _SECOND)
        back = hand(there["thread"]["sessions"][0], claude, (Say("Gooseberry"),))
        return {"first": first, "there": there, "back": back}
    finally:
        pensieve("stop")


def _trust(home, repo):
    """What each client asks a person when it is first opened in a folder."""
    settings = json.loads((home / ".claude.json").read_text()) | {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY], "rejected": []},
        "projects": {str(repo): {"hasTrustDialogAccepted": True}},
    }
    (home / ".claude.json").write_text(json.dumps(settings))
    # At a terminal Codex otherwise starts a server, which outlives the sandbox.
    config = (home / ".codex/config.toml").read_text()
    config = config.replace("[features]\n", "[features]\ndaemon_auto_start = false\n")
    write(home, {".codex/config.toml": f'{config}\n[projects."{repo}"]\ntrust_level = "trusted"\n'})
