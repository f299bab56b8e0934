"""Only what Pensieve added is changed or taken out, and only when nothing else relies on it."""

import errno
import json
import os
import tomllib
from pathlib import Path

import pytest

from pensieve.agents.editing import files
from pensieve.agents.hooks import HOOK_FILES, is_ours
from pensieve.integrate import texts

from support import write

CURSOR, CODEX, CLAUDE = ".cursor/mcp.json", ".codex/config.toml", ".claude/settings.json"
HOOK = "pensieve hook prompt --agent claude"


def group(command):
    return {"hooks": [{"type": "command", "command": command, "timeout": 10}]}


def prompt_hooks(home):
    return json.loads((home / CLAUDE).read_text())["hooks"]["UserPromptSubmit"]


def forget(user):
    Path(user.data.path, "integrations.json").unlink()


@pytest.mark.parametrize(
    "command",
    [
        f"~/bin/block-secrets.sh && {HOOK}",
        f"check;{HOOK}",
        f"check\n{HOOK}",
        f"{HOOK} | tee log",
        f"{HOOK} || true; check",
        f"{HOOK} 2>/dev/null",
        f"PENSIEVE_HOOK_MS=500 {HOOK}",
        f"nice /bin/{HOOK}",
        f"sh -c '{HOOK}'",
        'pensieve --data "$(choose)" hook prompt --agent claude',
    ],
)
def test_a_hook_that_does_more_is_neither_replaced_nor_doubled(user, home, command):
    write(home, {CLAUDE: json.dumps({"hooks": {"UserPromptSubmit": [group(command)]}})})
    before = user.snapshot()
    assert "UserPromptSubmit hook was not added" in user.add("hooks")["claude-hooks"].notes[0]
    assert prompt_hooks(home) == [group(command)]
    user.remove("all")
    assert user.snapshot() == before


@pytest.mark.parametrize("platform", ["linux", "win32"])
@pytest.mark.parametrize(
    "words",
    [
        ["pensieve"],
        ["/o'neil & co/pensieve", "--data", "/a (b); $c", "--port", "1"],
        ["/usr/bin/python3", "-P", "-m", "pensieve"],
        ["C:\\A B\\pensieve.exe"],
    ],
)
def test_whatever_an_install_writes_is_plain(platform, words):
    entries = [each for hooks in HOOK_FILES.values() for each in hooks.entries(words, platform)]
    assert all(is_ours(each.value, plainly=True) for each in entries)


def test_our_hook_is_found_behind_one_of_the_users_that_runs_pensieve(user, home):
    user.has(".claude")
    user.add("claude-hooks")
    settings = json.loads((home / CLAUDE).read_text())
    settings["hooks"]["UserPromptSubmit"].insert(0, group(f"check && {HOOK}"))
    write(home, {CLAUDE: json.dumps(settings)})
    user.remove("all")
    assert prompt_hooks(home) == [group(f"check && {HOOK}")]


@pytest.mark.parametrize("failures", [1, 2])
def test_a_write_in_place_that_fails_loses_nothing(user, home, monkeypatch, failures):
    write(home, {CURSOR: '{"mine": 1}'})
    os.link(home / CURSOR, home / "twin")
    before, real, left = user.snapshot(), files._overwrite, [None] * failures

    def failing(path, content):
        if not left:
            return real(path, content)
        left.pop()
        path.write_bytes(content[:3])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(files, "_overwrite", failing)
    (problem,) = user.add("cursor-mcp")["cursor-mcp"].problems
    if failures == 1:
        assert "was left as it is: No space left" in problem
        assert user.snapshot() == before
    else:
        (draft,) = (home / ".cursor").glob(".mcp.json.*")
        assert "partly written" in problem
        assert str(draft) in problem
        assert json.loads(draft.read_text())["mine"] == 1


def test_a_file_that_cannot_grow_is_left_whole(tmp_path):
    resource = pytest.importorskip("resource")
    (path := tmp_path / "file").write_bytes(b"old")
    (draft := tmp_path / "draft").touch()
    file, limits = files.read(path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            files._write_in_place(file, b"new and longer", draft)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_bytes(), draft.exists()) == (b"old", False)


@pytest.mark.parametrize("added", ["all", "gemini"])
def test_what_was_there_stays_though_it_is_just_like_ours(user, home, added):
    user.has(".claude", ".codex", ".cursor")
    user.add("all")
    forget(user)
    user.has(".gemini")
    before = user.snapshot()
    user.add(added)
    for _ in range(2):
        assert "was not added by this Pensieve" in user.remove("all")["claude-mcp"].notes[0]
        assert user.snapshot() == before


def test_the_users_equal_entry_comes_back_after_an_upgrade(user, home):
    user.has(".cursor")
    user.add("cursor-mcp")
    forget(user)
    before = user.snapshot()
    user.add("cursor-mcp")
    user.port = 9000
    assert user.add("cursor-mcp")["cursor-mcp"].action == "updated"
    user.remove("all")
    assert user.snapshot() == before


@pytest.mark.parametrize("is_added", [False, True])
@pytest.mark.parametrize("linked", ["", "/pensieve-plan", "/pensieve-plan/SKILL.md"])
def test_a_skill_in_a_clone_is_never_deleted(user, home, linked, is_added):
    write(home, {"clone/pensieve-plan/SKILL.md": texts.skill("pensieve-plan")})
    link = home / f".agents/skills{linked}"
    user.has(".claude", link.parent)
    link.symlink_to(home / f"clone{linked}")
    before = user.snapshot()
    if is_added:
        user.add("all")
    user.remove("all")
    assert user.snapshot() == before


def test_a_skill_of_ours_that_was_swapped_for_a_link_is_left(user, home):
    user.has(".codex")
    user.add("pensieve-plan")
    (folder := home / ".agents/skills/pensieve-plan").rename(home / "clone")
    folder.symlink_to(home / "clone")
    user.remove("all")
    assert os.listdir(home / "clone") == ["SKILL.md"]


def share_instructions(user, home, link):
    write(home, {".codex/AGENTS.md": "Mine\n"}).joinpath(".claude").mkdir()
    link(home / ".codex/AGENTS.md", home / ".claude/CLAUDE.md")
    user.add("instructions.md")
    return home / ".codex/AGENTS.md"


@pytest.mark.parametrize(("first", "last"), [("claude", "codex"), ("codex", "claude")])
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_shared_block_goes_with_the_last_agent(user, home, link, first, last):
    shared = share_instructions(user, home, link)
    for _ in range(2):
        (note,) = user.remove(first)[f"{first}-instructions"].notes
        assert f"also serves {last}-instructions" in note
        assert texts.instructions() in shared.read_text()
    user.remove(last)
    assert shared.read_text() == "Mine\n"


def test_an_agent_that_was_unlinked_holds_nothing_back(user, home):
    shared = share_instructions(user, home, os.symlink)
    (home / ".claude/CLAUDE.md").unlink()
    user.remove("codex")
    assert shared.read_text() == "Mine\n"


def test_a_shared_link_goes_with_the_last_agent(user, home):
    user.has(".claude/skills", ".qwen")
    (home / ".qwen/skills").symlink_to("../.claude/skills")
    user.add("pensieve-plan")
    user.remove("claude")
    assert os.listdir(home / ".qwen/skills") == ["pensieve-plan"]
    user.remove("qwen")
    assert os.listdir(home / ".qwen/skills") == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "old", ["", '\n[mcp_servers.pensieve]\ncommand="pensieve"\nargs=["mcp"]\n']
)
def test_codexs_own_keys_survive_an_upgrade_and_go_with_the_server(user, home, old, newline):
    file, top, later = home / CODEX, f"a = 1\n{old}", "\n# Mine\n[later]\nb = 2\n"
    write(home, {CODEX: top.replace("\n", newline).encode()})
    user.add("codex-mcp")
    approval = '\n[mcp_servers.pensieve.tools.search]\napproval_mode = "approve"\n'
    added = f"enabled = false # for now\n{later}{approval}".replace("\n", newline).encode()
    file.write_bytes(file.read_bytes() + added)
    assert user.states()["codex-mcp"] == "installed"
    user.port = 9000
    assert user.add("codex-mcp")["codex-mcp"].action == "updated"
    assert tomllib.loads(file.read_text())["mcp_servers"]["pensieve"]["args"][-1] == "9000"
    assert file.read_bytes().endswith(added)
    assert user.remove("all")["codex-mcp"].notes[-1].endswith(": enabled, tools.")
    assert file.read_bytes() == (top + later).replace("\n", newline).encode()


@pytest.mark.parametrize("top", ['mcp_servers = { a = { command = "b" } }\n', "a = 1"])
def test_an_upgraded_table_still_gives_the_same_bytes_back(user, home, top):
    write(home, {CODEX: top})
    user.add("codex-mcp")
    user.port = 9000
    assert user.add("codex-mcp")["codex-mcp"].action == "updated"
    user.remove("all")
    assert (home / CODEX).read_text() == top


def test_a_clients_own_keys_survive_an_upgrade_and_go_with_the_server(user, home):
    file = write(home, {CURSOR: "{}"}) / CURSOR
    user.add("cursor-mcp")
    added = '"disabledTools": ["a"], /* why */ "env": {}, "trust": true, "args"'
    file.write_text(file.read_text().replace('"args"', added))
    assert user.add("cursor-mcp")["cursor-mcp"].action == "unchanged"
    user.port = 9000
    assert user.add("cursor-mcp")["cursor-mcp"].action == "updated"
    assert added in file.read_text()
    assert '"9000"' in file.read_text()
    assert user.remove("all")["cursor-mcp"].notes[0].endswith(": disabledTools, trust.")
    assert file.read_text() == "{}"
