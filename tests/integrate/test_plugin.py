"""The Claude Code plugin, and that it and `integrate` never both act."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from pensieve.integrate import plugin, texts

from rig import programs, sandbox
from support import COMMAND, ROOT, eventually, need, write

SETTINGS = ".claude/settings.json"


def enable(file, is_on=True):
    settings = json.loads(file.read_text()) if file.exists() else {}
    write(file.parent, {file.name: json.dumps(settings | {"enabledPlugins": {plugin.ID: is_on}})})


def test_the_committed_plugin_is_current():
    committed = {
        path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
        for folder in ("plugin", ".claude-plugin")
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and path.name != "pensieve.sh"
    }
    assert committed == plugin.generated(), "Run scripts/plugin.py"


def run_hooks(home):
    """Run the plugin's hooks as Claude Code does, from a folder with an awkward name."""
    root = shutil.copytree(ROOT / "plugin", home / "a $plugin's", dirs_exist_ok=True)
    (home / "bin").mkdir(exist_ok=True)
    for name in ("sh", "cat", "grep", "dirname"):
        if not (home / "bin" / name).exists():
            (home / "bin" / name).symlink_to(shutil.which(name))
    environment = {"HOME": str(home), "PATH": str(home / "bin"), "CLAUDE_PLUGIN_ROOT": str(root)}
    events = json.loads((root / "hooks/hooks.json").read_text())["hooks"].values()
    commands = [group["hooks"][0]["command"] for groups in events for group in groups]
    options = {"shell": True, "env": environment, "text": True, "stderr": subprocess.STDOUT}
    return [subprocess.check_output(each, **options) for each in commands]


@pytest.mark.parametrize("place", [".local/bin", "bin"])
def test_its_hooks_find_pensieve_and_never_block(home, place):
    assert run_hooks(home) == [""] * 6
    write(home, {f"{place}/pensieve": '#!/bin/sh\necho "$2"; exit 2'})
    (home / place / "pensieve").chmod(0o755)
    events = [f"{each}\n" for each in ("start", "prompt", "edit", "stop", "end")]
    assert run_hooks(home) == [texts.instructions(), *events]
    write(home, {".claude/CLAUDE.md": "<!-- pensieve:start -->"})
    assert run_hooks(home)[0] == ""


def test_with_the_plugin_claude_code_gets_nothing_more(user, home):
    enable(home / SETTINGS)
    before = user.snapshot()
    assert {each.action for each in user.add("all").values()} == {"skipped"}
    assert user.snapshot() == before
    assert set(user.states().values()) == {"plugin", "unavailable"}
    user.has(".codex")
    assert user.add("all")["pensieve-plan"].action == "added"
    assert os.listdir(home / ".claude") == ["settings.json"]
    enable(home / SETTINGS, is_on=False)
    assert user.add("claude")["claude-hooks"].action == "added"


def test_at_start_only_the_data_folder_that_added_things_removes_them(user, home):
    user.has(".claude", ".codex", "elsewhere")
    user.add("all")
    enable(file := home / "elsewhere/settings.json", is_on=False)
    before = user.snapshot()
    user.environ["CLAUDE_CONFIG_DIR"] = str(home / "elsewhere")
    user.add("all")
    del user.environ["CLAUDE_CONFIG_DIR"]
    user.addons.on_start()
    file.write_text(file.read_text().replace("false", "true"))
    installed = user.snapshot()
    assert {"elsewhere/.claude.json", "elsewhere/skills/pensieve-plan"} < installed.keys()
    shutil.copytree(user.data.path, home.parent / "copy")
    for name in ("other", "copy"):
        user.on(name).addons.on_start()
    assert user.snapshot() == installed
    user.addons.on_start()
    file.write_text(file.read_text().replace("true", "false"))
    assert user.snapshot() == before


@pytest.mark.parametrize(("env", "is_kept"), [("{}", False), ('{"A": "1"}', True)])
def test_at_start_the_server_goes_unless_it_holds_the_users_settings(user, home, env, is_kept):
    file = write(home, {".claude.json": "{}"}) / ".claude.json"
    user.add("claude-mcp")
    file.write_text(file.read_text().replace('"args"', f'"env": {env}, "args"'))
    enable(home / SETTINGS)
    user.addons.on_start()
    assert ("pensieve" in file.read_text()) == is_kept


def test_a_damaged_record_does_not_stop_the_daemon(user, caplog):
    write(Path(user.data.path), {"integrations.json": "{"})
    user.addons.on_start()
    assert "integrations.json cannot be read" in caplog.text


@pytest.mark.slow
def test_the_daemon_removes_the_hooks_as_it_starts(cli, home):
    write(home, {SETTINGS: "{}"})
    cli.json("integrate", "claude-hooks")
    enable(home / SETTINGS)
    cli.json("status")
    assert eventually(lambda: "hooks" not in (home / SETTINGS).read_text())


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def ready():
    """Clients start servers only in a trusted folder, and a listing waits just a few seconds."""
    os.environ |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    os.environ |= {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
    trust = {"projects": {os.getcwd(): {"hasTrustDialogAccepted": True}}}
    write(Path.home(), {".claude.json": json.dumps(trust)})
    output_of(COMMAND, "status")
    try:
        yield
    finally:
        output_of(COMMAND, "stop")


@ready()
def use_the_plugin(folder):
    for name in ("plugin", ".claude-plugin"):
        shutil.copytree(ROOT / name, folder / "a repo" / name)
    (folder / "home/.local/bin").mkdir(parents=True)
    (folder / "home/.local/bin/pensieve").symlink_to(COMMAND)
    for target in ("a repo", "a repo/plugin"):
        output_of("claude", "plugin", "validate", "--strict", target)
    output_of("claude", "plugin", "marketplace", "add", str(folder / "a repo"))
    output_of("claude", "plugin", "install", plugin.ID)
    return [output_of("claude", "mcp", "list"), output_of(COMMAND, "integrate", "claude")]


@pytest.mark.slow
def test_the_real_client_validates_installs_and_connects_to_it(tmp_path):
    need("unshare")
    need(str(programs.program("claude-code")))
    servers, integrating = sandbox.call(use_the_plugin, tmp_path)
    (line,) = (each for each in servers.splitlines() if each.startswith("plugin:pensieve:pensieve"))
    assert line.endswith("Connected")
    assert integrating.count("skipped") == 3


@ready()
def share_the_files(folder, name):
    program = programs.CLIENTS[name].program

    def listed():
        options = {"stderr": subprocess.STDOUT, "text": True, "timeout": 180}
        return subprocess.check_output([program, "mcp", "list"], **options)

    output_of(COMMAND, "integrate", program)
    scope = [] if program == "codex" else ["--scope", "user"]
    output_of(program, "mcp", "add", *scope, "other", "true")
    both = listed()
    removal = json.loads(output_of(COMMAND, "integrate", program, "--remove", "--json"))
    return [both, [each["action"] for each in removal["results"][:3]], listed()]


@pytest.mark.slow
@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "qwen"])
def test_the_real_client_reads_our_entry_and_rewrites_the_file_around_it(client, tmp_path):
    need("unshare")
    need(str(programs.program(client)))
    both, actions, afterwards = sandbox.call(share_the_files, tmp_path, client)
    (ours,) = (line for line in both.splitlines() if COMMAND in line)
    # Codex lists its servers without starting them.
    assert ("enabled" if client == "codex" else " Connected") in ours
    assert actions == ["removed"] * 3
    assert "other" in afterwards
    assert COMMAND not in afterwards
