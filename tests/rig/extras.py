"""Runs that the common scenario cannot tell: hooks, attachments, a person at the keyboard.

Each is for `sandbox.call`, and leaves its transcripts for a test to read.
"""

import itertools
import json

from rig.clients.pi import PACKAGE as PI_PACKAGE
from rig.model import Call
from rig.play import prepare
from rig.terminal import interactive
from support import write

RECALLED = "Recalled note: the shop stores money in cents."
READY = "Type your message"
REFUSED = Call("run_shell_command", {"command": "git commit -am unwanted"})


def gemini_at_the_keyboard(folder):
    driver = prepare(folder, "gemini")
    _add_hooks(driver.home / ".gemini/settings.json", "SessionStart", "BeforeAgent", "AfterTool")
    command = 'description = "Ship notes"\nprompt = "Write release notes for {{args}}"\n'
    write(driver.home, {".gemini/commands/notes.toml": command})
    reading = Call("read_file", {"file_path": "README.md"})
    # Long enough that a summary is shorter, and varied enough not to be taken for a loop.
    _expect(driver, "Explain", f"{list(range(1000))} It sums prices.", reading)
    _expect(driver, "release notes", "Notes written.")
    _expect(driver, "Commit it", "Committed.", REFUSED)
    _expect(driver, "Wrong idea", "Going the wrong way.")
    _expect(driver, "Anything else", "That is all.")
    session = driver.start("Anything else to begin with?")
    with interactive(driver, "gemini", "--resume", session) as terminal:
        _work(terminal, refusing_at="Allow once")
        terminal.enter("Wrong idea")
        terminal.wait_for("Going the wrong way")
        terminal.enter("/rewind")
        terminal.wait_for("Rewind")
        for key in ("\x1b[A", "\r", "\r"):
            terminal.press(key)
        terminal.wait_for("Wrong idea")
    driver.resume(session, "Anything else before the summary?")
    driver.model.expect(None, itertools.repeat(("Prices were explained.", None)))
    driver.compact(session)
    driver.model.forget()
    _expect(driver, "Anything else", "That is all.")
    driver.resume(session, "Anything else after it?")


def qwen_at_the_keyboard(folder):
    driver = prepare(folder, "qwen")
    _add_hooks(driver.home / ".qwen/settings.json", "SessionStart", "UserPromptSubmit")
    write(driver.home, {".qwen/commands/notes.md": "Write release notes for {{args}}\n"})
    _expect(driver, "Explain", "It sums prices.")
    _expect(driver, "release notes", "Notes written.")
    _expect(driver, "Commit it", "Committed.", REFUSED)
    _expect(driver, "Anything else", "That is all.")
    with interactive(driver, "qwen", "--approval-mode", "default") as terminal:
        _work(terminal, refusing_at="allow once")
        terminal.enter("/rename cart work")
        terminal.wait_for("Session renamed")
        terminal.enter("Anything else?")
        terminal.wait_for("That is all")


def pi_with_extensions(folder):
    driver = prepare(folder, "pi")
    files = {
        "skills/notes/SKILL.md": "---\nname: notes\ndescription: Notes\n---\nWrite release notes.",
        "agents/worker.md": "---\nname: worker\ndescription: Works\n---\nWork.",
    }
    write(driver.home / ".pi/agent", files)
    script = """
        await tools.write({path: "a.txt", content: "A"});
        await tools.bash({command: "exit 2"});
        text((await tools.bash({command: "git add -A && git commit -m scripted"})).output);
    """
    delegating = Call("subagent", {"agent": "worker", "task": "Write b.txt"})
    _expect(driver, "Explain", "It sums prices.", Call("codemode", {"code": script}), delegating)
    _expect(driver, "Write b.txt", "Written.", Call("write", {"path": "b.txt", "content": "B"}))
    _expect(driver, "release notes", "Notes written.")
    extension = PI_PACKAGE / "examples/extensions/subagent/index.ts"
    options = ["--print", "--session-id", "first", "--tools", "+codemode", "-e", str(extension)]
    driver.run("pi", *options, "@cart.py", "Explain this")
    driver.resume("first", "/skill:notes for v2")
    driver.request(
        "first",
        {"type": "set_session_name", "name": "cart work"},
        {"type": "clone"},
        {"type": "bash", "command": "echo on the copy"},
    )


def _work(terminal, refusing_at):
    terminal.wait_for_input(READY)
    terminal.enter("Explain @cart.py please", once="please")
    terminal.wait_for("It sums prices")
    terminal.press("!")
    terminal.enter("echo `echo hi`; exit 4")
    terminal.wait_for("code 4")
    terminal.press("!")
    terminal.enter("/notes v2")
    terminal.wait_for("Notes written")
    terminal.enter("Commit it")
    terminal.wait_for(refusing_at)
    terminal.press("\x1b")
    terminal.wait_for(READY)


def _expect(driver, prompt, answer, *calls):
    # The answer repeats because a client may ask again for a suggestion of what to type next.
    replies = itertools.chain((("", call) for call in calls), itertools.repeat((answer, None)))
    driver.model.expect(prompt, replies)


def _add_hooks(settings, *events):
    hooks = {}
    for event in events:
        output = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": RECALLED}}
        hooks[event] = [{"hooks": [{"type": "command", "command": f"echo '{json.dumps(output)}'"}]}]
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"hooks": hooks}))
