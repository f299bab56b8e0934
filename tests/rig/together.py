"""Claude Code and Codex at work on one file at once, with Pensieve added to both."""

import json

from rig.driver import load
from rig.model import Model
from rig.play import Stage, prepare
from rig.script import Edit, Say, Start
from support import COMMAND, commit

FILE = "prices.py"


def _line(number, value="None"):
    return f"price_of_item_{number} = {value}"


def _edit(number):
    return Edit(FILE, _line(number), _line(number, f"look_up_price({number}, 'EUR')"))


class _Interrupted(Stage):
    """Its model thinks so long after the first tool call that other sessions come and go."""

    def __init__(self, driver, meanwhile):
        super().__init__(driver)
        self._meanwhile = meanwhile

    def replies(self, steps):
        yield from list(super().replies(steps[:1]))[:-1]
        self._meanwhile()
        yield from super().replies(steps[1:])


def _beside(other, folder, name):
    """A client with a model of its own, in another's home and repo."""
    client = load(name)
    model = Model(client.dialect, folder / f"{name}.jsonl")
    driver = client(other.home, other.repo, model, client.variants[0])
    model.aside = driver.aside
    driver.configure()
    return driver


def together(folder):
    """Returns what each model was last sent, and the hunks. Call it in the sandbox."""
    claude = prepare(folder, "claude-code")
    codex, twin = (_beside(claude, folder, name) for name in ("codex", "claude-code"))
    for driver in (claude, codex, twin):
        driver.environment |= {"PENSIEVE_HOOK_MS": "9000", "HF_HUB_OFFLINE": "1"}

    def pensieve(*arguments):
        return json.loads(claude.run(COMMAND, *arguments, "--json"))

    def play(stage, name, *numbers):
        stage.play(Start(name, f"Fill in prices, {name}", (*map(_edit, numbers), Say("Done."))))
        sent = [each.body for each in stage.model.requests if each.has_tools]
        seen[name] = {"id": stage.sessions[name].id, "sent": json.dumps(sent[-1])}

    def meanwhile():
        play(Stage(codex), "codex", 10, 15)
        play(Stage(twin), "twin", 25, 30)

    seen = {}
    commit(claude.repo, {FILE: "".join(f"{_line(number)}\n" for number in range(1, 40))})
    try:
        pensieve("setup", "threads")
        pensieve("integrate", "recommended")
        claude.accept_pensieve()
        codex.accept_pensieve()
        pensieve("sync")
        play(_Interrupted(claude, meanwhile), "claude", 5, 20)
        pensieve("sync")
        (file,) = pensieve("whose", FILE)["files"]
        return seen | {"hunks": {each["line"]: each["session"] for each in file["hunks"]}}
    finally:
        pensieve("stop")
