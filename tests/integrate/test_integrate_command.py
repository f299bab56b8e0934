"""The real command, with no daemon."""

import json

import pytest

from support import Cli, write


@pytest.fixture
def command(home):
    made = Cli(home)
    made.environment["PATH"] = str(home / "bin")
    return made


def test_list_preview_add_and_remove(command, home):
    write(home, {".cursor/mcp.json": "{}\n"})
    states = {each["name"]: each["state"] for each in command.json("integrate")["addons"]}
    assert (states["cursor-mcp"], states["codex-mcp"]) == ("available", "unavailable")
    preview = command.run("integrate", "cursor-mcp", "--dry-run").stdout
    assert preview.startswith(f"--- {home}/.cursor/mcp.json\n+++ ")
    assert not command.data.exists()
    assert command.json("integrate", "cursor-mcp")["results"][0]["action"] == "added"
    server = json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["pensieve"]
    assert server["args"] == ["mcp", "--port", "0"]
    assert "removed" in command.run("integrate", "cursor", "--remove").stdout
    assert (home / ".cursor/mcp.json").read_text() == "{}\n"
    assert not (command.data / "daemon.lock").exists()


def test_one_bad_file_fails_the_command_and_the_rest_is_done(command, home):
    write(home, {".gemini/settings.json": "{", ".cursor/mcp.json": "{}"})
    done = command.run("integrate", "recommended")
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert line.startswith(f"pensieve: {home}/.gemini/settings.json was left as it is: ")
    assert "pensieve" in (home / ".cursor/mcp.json").read_text()


@pytest.mark.slow
def test_several_at_once_add_each_thing_once(command, home):
    write(home, {".gemini/settings.json": "{ }"})
    processes = [command.start("integrate", "gemini") for _ in range(4)]
    assert [(each.communicate()[1], each.returncode) for each in processes] == [(b"", 0)] * 4
    assert (home / ".gemini/settings.json").read_text().count("hook start") == 1
    command.json("integrate", "all", "--remove")
    assert (home / ".gemini/settings.json").read_text() == "{ }"
