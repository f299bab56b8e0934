"""Which files each agent gets, and that they go again."""

import json
import re
import tomllib
from dataclasses import replace

import pytest

from pensieve.agents.hooks import HOOK_FILES
from pensieve.core.errors import InvalidRequestError
from pensieve.integrate import texts

from support import COMMAND, ROOT, write

FOLDERS = (".claude", ".codex", ".cursor", ".gemini", ".qwen", ".codeium/windsurf", ".pi/agent")
DESKTOP = (".config/Claude", ".config/Code")


def read(path):
    return (tomllib if path.suffix == ".toml" else json).loads(path.read_text())


def test_every_agent_gets_everything_once_and_gives_it_back(user, home):
    user.has(*FOLDERS, *DESKTOP)
    before = user.snapshot()
    assert set(user.states().values()) == {"available"}
    assert {each.action for each in user.add("all").values()} == {"added"}
    assert set(user.states().values()) == {"installed"}
    server = {"command": COMMAND, "args": ["mcp", "--data", user.data.path]}
    for name, key, extras in (
        (".claude.json", "mcpServers", {"type": "stdio"}),
        (".codex/config.toml", "mcp_servers", {}),
        (".cursor/mcp.json", "mcpServers", {}),
        (".gemini/settings.json", "mcpServers", {}),
        (".qwen/settings.json", "mcpServers", {}),
        (".codeium/windsurf/mcp_config.json", "mcpServers", {}),
        (".config/Claude/claude_desktop_config.json", "mcpServers", {}),
        (".config/Code/User/mcp.json", "servers", {"type": "stdio"}),
    ):
        assert read(home / name)[key] == {"pensieve": server | extras}
    for name in (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", ".qwen/QWEN.md"):
        assert texts.instructions() in (home / name).read_text()
    assert read(home / ".cursor/hooks.json")["version"] == 1
    assert (home / ".claude.json").stat().st_mode & 0o077 == 0
    installed = user.snapshot()
    assert {each.action for each in user.add("all").values()} == {"unchanged"}
    assert user.snapshot() == installed
    assert {each.action for each in user.remove("all").values()} == {"removed"}
    assert user.snapshot() == before


def test_recommended_is_for_the_agents_that_are_there(user, home):
    write(home, {"bin/codex": ""})
    (home / "bin/codex").chmod(0o755)
    before = user.snapshot()
    names = ["codex-mcp", "codex-instructions", "codex-hooks", "pensieve-search"]
    results = user.add("recommended")
    assert list(results) == names
    assert results["codex-hooks"].notes == [HOOK_FILES["codex"].note]
    assert {each.name for each in home.iterdir()} == {"bin", ".codex", ".agents"}
    assert "Cursor was not found" in user.add("cursor-mcp")["cursor-mcp"].problems[0]
    user.remove("recommended")
    assert user.snapshot() == before


def test_names(user):
    with pytest.raises(InvalidRequestError, match="No agent"):
        user.add("recommended")
    user.has(".claude", ".gemini", ".cursor")
    assert list(user.add("instructions.md")) == ["claude-instructions", "gemini-instructions"]
    assert list(user.add("Claude-Code", "claude-mcp")) == list(user.add("claude"))
    with pytest.raises(InvalidRequestError, match=r"Is it cursor-mcp\?"):
        user.add("gemini", "cursor-mpc")
    assert user.states()["gemini-mcp"] == "available"


@pytest.mark.parametrize(
    ("platform", "variable", "folder", "file"),
    [
        ("linux", "CLAUDE_CONFIG_DIR", "v", "v/.claude.json"),
        ("linux", "CODEX_HOME", "v", "v/config.toml"),
        ("linux", "GEMINI_CLI_HOME", "v/.gemini", "v/.gemini/settings.json"),
        ("linux", "QWEN_HOME", "v", "v/settings.json"),
        ("linux", "XDG_CONFIG_HOME", "v/Code - Insiders", "v/Code - Insiders/User/mcp.json"),
        ("darwin", "XDG_CONFIG_HOME", "Library/Application Support/Code", "{}/User/mcp.json"),
        ("darwin", "", "Library/Application Support/Claude", "{}/claude_desktop_config.json"),
        ("win32", "APPDATA", "v/Code", "{}/User/mcp.json"),
        ("win32", "", "AppData/Roaming/Claude", "{}/claude_desktop_config.json"),
        (
            *("win32", "LOCALAPPDATA", "v/Packages/Claude_x/LocalCache/Roaming/Claude"),
            "{}/claude_desktop_config.json",
        ),
    ],
)
def test_systems_and_variables(user, home, platform, variable, folder, file):
    user = user.on(platform=platform)
    user.environ[variable] = str(home / "v")
    user.has(folder)
    (server,) = (each for name, each in user.add("recommended").items() if name.endswith("-mcp"))
    assert server.files == [str(home / file.format(folder))]


def test_another_port_outdates_the_entries_and_they_are_updated_in_place(user, home):
    write(home, {".codex/config.toml": "a = 1\n", ".claude/settings.json": '{"a": 1}'})
    before = user.snapshot()
    user.add("claude", "codex")
    user.port = 9000
    outdated = {name for name, state in user.states().items() if state == "outdated"}
    assert outdated == {"claude-mcp", "claude-hooks", "codex-mcp", "codex-hooks"}
    assert user.add("claude", "codex")["claude-hooks"].action == "updated"
    assert read(home / ".codex/config.toml")["mcp_servers"]["pensieve"]["args"][-1] == "9000"
    (group,) = read(home / ".claude/settings.json")["hooks"]["Stop"]
    assert "--port 9000 hook stop" in group["hooks"][0]["command"]
    assert user.addons.usual_port(1234) == 9000
    user.port = 9001
    user.remove("all")
    assert user.snapshot() == before


def test_the_usual_install_is_named_by_its_link_alone(user, home):
    user = user.on("home/.pensieve")
    user.has(".cursor", ".local/bin")
    (link := home / ".local/bin/pensieve").symlink_to(COMMAND)
    user.add("cursor-mcp")
    server = read(home / ".cursor/mcp.json")["mcpServers"]["pensieve"]
    assert server == {"command": str(link), "args": ["mcp"]}


def test_a_later_version_updates_its_texts_and_retires_a_hook(user, home, monkeypatch):
    user.has(".claude")
    before = user.snapshot()
    user.add("recommended")
    monkeypatch.setattr(texts, "instructions", lambda: "New advice.")
    monkeypatch.setattr(texts, "skill", lambda name: "description: A new skill.\n")
    # A copy, since putting a key back would change the order of the hooks for later tests.
    fewer = {name: each for name, each in HOOK_FILES["claude"].triggers.items() if name != "stop"}
    monkeypatch.setitem(HOOK_FILES, "claude", replace(HOOK_FILES["claude"], triggers=fewer))
    assert user.states()["pensieve-search"] == user.states()["claude-instructions"] == "outdated"
    user.add("recommended")
    assert (home / ".claude/CLAUDE.md").read_text().splitlines()[1:-1] == ["New advice."]
    assert "A new skill" in (home / ".claude/skills/pensieve-search/SKILL.md").read_text()
    assert "Stop" not in read(home / ".claude/settings.json")["hooks"]
    user.remove("recommended")
    assert user.snapshot() == before


@pytest.mark.parametrize(("qwen", "is_linked"), [("0.24.4", True), ("0.25.0", False), ("?", True)])
def test_skills_are_written_once_and_linked_where_need_be(user, home, qwen, is_linked):
    write(home, {"npm/package.json": json.dumps({"version": qwen}), "npm/cli.js": ""})
    (home / "npm/cli.js").chmod(0o755)
    user.has(".claude", ".gemini", "bin")
    (home / "bin/qwen").symlink_to("../npm/cli.js")
    user.add("pensieve-plan")
    shared = home / ".agents/skills/pensieve-plan"
    assert (home / ".claude/skills/pensieve-plan").readlink() == shared
    assert (home / ".qwen/skills/pensieve-plan").is_symlink() == is_linked
    assert not (home / ".gemini/skills").exists()
    user.remove("claude")
    assert list((home / ".claude").iterdir()) == []
    assert (shared / "SKILL.md").read_text() == texts.skill("pensieve-plan")


def test_a_skills_folder_that_leads_nowhere_is_left_and_named(user, home):
    user.has(".claude")
    (home / ".claude/skills").symlink_to("../dotfiles/skills")
    before = user.snapshot()
    (problem,) = user.add("pensieve-search")["pensieve-search"].problems
    assert f"{home}/.claude/skills is a link to ../dotfiles/skills, which does not exist" in problem
    assert (home / ".agents/skills/pensieve-search/SKILL.md").exists()
    assert user.remove("pensieve-search")["pensieve-search"].problems == []
    assert user.snapshot() == before


def test_a_skills_folder_that_is_the_shared_one_needs_no_link(user, home):
    user.has(".claude", ".agents/skills")
    (home / ".claude/skills").symlink_to("../.agents/skills")
    before = user.snapshot()
    assert len(user.add("pensieve-search")["pensieve-search"].files) == 1
    assert user.states()["pensieve-search"] == "installed"
    user.remove("all")
    assert user.snapshot() == before


def test_pis_extension_is_recommended_with_memory_and_hides_nothing_of_the_users(user, home):
    mine = {"CLAUDE.md": "Be brief.\n", "extensions/pensieve.json": "{}", "extensions/a.ts": "//"}
    folder = write(home / ".pi/agent", mine | {"mcp.json": '{"mcpServers": {"a": {"url": "b"}}}'})
    before = user.snapshot()
    assert list(user.add("recommended")) == ["pi-mcp", "pi-instructions", "pensieve-search"]
    write(home.parent, {user.data.settings: '{"memory": true}'})
    added = [name for name, each in user.add("recommended").items() if each.action == "added"]
    assert added == ["pi-extension", "pensieve-memory"]
    assert read(folder / "extensions/pensieve/command.json")["command"][0] == COMMAND
    assert not (folder / "AGENTS.md").exists()
    assert {each.action for each in user.add("pi").values()} == {"unchanged"}
    user.remove("all")
    assert user.snapshot() == before


def test_the_texts_name_only_tools_that_exist():
    manual = (ROOT / "docs/mcp-tools.md").read_text(encoding="utf-8")
    source = "".join(each.read_text() for each in (ROOT / "src/pensieve/server/mcp").glob("*.py"))
    named = {
        word
        for text in (texts.instructions(), *map(texts.skill, texts.SKILLS))
        for word in re.findall(r"(?:[Cc]all|[Gg]ive|with) `([a-z_]+)`", text)
    }
    assert {"threads", "similar", "cluster"} <= named
    assert {word for word in named if f"`{word}`" not in manual and word not in source} == set()
