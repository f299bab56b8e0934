import os
import signal
import subprocess

import pytest

import pensieve

from chat import Chat
from homes import generate
from support import eventually, make_repo, need


@pytest.mark.slow
def test_from_setup_to_forget(cli, home):
    repo = make_repo(home / "shop", {})
    chat = Chat(home, repo).turn("Why the double charge? \x1b[2J", "A retry.")
    chat.run("pytest", "Exit code 1", error=True).save()
    Chat(home).turn("Elsewhere").save()
    assert "setup threads" in cli.run("sessions").stderr
    assert "[x] repos/~/shop" in cli.run("setup").stdout
    assert "Claude Code: 2 sessions" in cli.run("setup", "threads").stdout
    assert "2 sessions" in cli.run("sync").stdout

    (listed,) = cli.json("sessions", "--repo", ".", cwd=repo)["sessions"]
    expected = {"id": chat.id, "agent": "claude-code", "cwd": str(repo), "branch": "main"}
    assert listed.items() >= (expected | {"parent": None, "archived": False}).items()
    detail = cli.json("session", chat.id[:8])
    assert (detail["last_words"], detail["commands"], detail["commits"]) == (
        "A retry.",
        ["pytest"],
        [],
    )
    id = cli.run("search", "double charge", cwd=repo).stdout.split()[0]
    for arguments, text in {
        ("sessions",): chat.id[:8],
        ("session", id): "[exit 1] $ pytest",
        ("read", id): ">   A retry.",
        ("projects",): "~/shop",
        ("usage", "--project", "shop"): "Total",
        ("status",): "agents/claude  2 sessions",
    }.items():
        output = cli.run(*arguments).stdout
        assert (text in output, "\x1b" in output) == (True, False), output
    assert "> A retry." in cli.run("session", chat.id, "--markdown").stdout
    assert cli.run("session", chat.id, "--raw").stdout == chat.bytes().decode()

    assert cli.run("forget", "--text", "-", stdin="double charge\n").returncode == 0
    assert cli.json("session", chat.id)["title"].startswith("Why the [forgotten]?")
    assert "whole id" in cli.run("forget", chat.id[:4]).stderr
    assert "backup" in cli.run("forget", chat.id).stdout
    assert chat.id not in cli.run("sessions", "--json").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["session", "nosuch"],
        ["session", "../x"],
        ["session", "x", "--json", "--raw"],
        ["sessions", "--since", "soon"],
        ["sessions", "--agent", "hal"],
        ["sessions", "--limit", "0"],
        ["forget"],
        ["forget", "--text", "ab"],
        ["setup", "threads", "recommended"],
    ],
)
def test_a_mistake_is_one_sentence(shared_cli, arguments):
    done = shared_cli.run(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)


@pytest.mark.parametrize(("answer", "left"), [("n", 1), ("y", 0)])
@pytest.mark.slow
def test_forget_asks_first_on_a_terminal(cli, home, answer, left):
    chat = Chat(home).turn("Go").save()
    cli.json("setup", "threads")
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    output, _ = cli.start(
        "forget", chat.id, stdin=terminal, stderr=subprocess.DEVNULL
    ).communicate()
    os.close(keyboard)
    os.close(terminal)
    assert b"Would remove 1 session" in output
    assert len(cli.json("sessions")["sessions"]) == left


@pytest.mark.slow
def test_a_folder_that_may_not_be_read_is_reported_and_is_not_gone(cli, home):
    if os.geteuid() == 0:
        need("setpriv")
        cli.prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    chat = Chat(home).turn("Go").save()
    cli.json("setup", "threads")
    cli.json("sync")
    chat.path.parent.chmod(0)
    (agent,) = cli.json("sync")["agents"]
    chat.path.parent.chmod(0o700)
    assert (list(agent["unreadable_files"]), agent["archived"]) == ([str(chat.path.parent)], 0)
    assert cli.json("sync")["agents"][0]["unreadable"] == 0


@pytest.mark.slow
def test_a_first_sync_survives_being_killed(cli, home):
    generate(home, 250, seed=5)
    client = pensieve.Client(cli.data, 0)
    cli.json("setup", "threads")

    def archived():
        return sum(agent["archived_bytes"] for agent in client.status()["agents"])

    for size in (5e6, 20e6, 35e6):
        eventually(lambda size=size: archived() > size)
        os.kill(client.status()["pid"], signal.SIGKILL)
        eventually(lambda: not cli.processes())
    killed = [cli.json(command) for command in ("sessions", "usage")]
    cli.run("stop")
    cli.environment["PENSIEVE_HOME"] = str(home / "second")
    cli.json("setup", "threads")
    assert killed == [cli.json(command) for command in ("sessions", "usage")]
