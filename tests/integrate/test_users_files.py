"""What is the user's stays the user's."""

import codecs
import json
import os
import threading
from pathlib import Path

import pytest

from pensieve.agents.editing import files
from pensieve.app.demo.sample import Sample
from pensieve.core.errors import InvalidRequestError

from support import git, write

CURSOR, CODEX, CLAUDE = ".cursor/mcp.json", ".codex/config.toml", ".claude/settings.json"
OTHER = {"type": "command", "command": "other-tool start"}


def rewrite(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (b"", "latin-1")],
)
def test_encodings_and_line_ends_are_kept(user, home, mark, encoding):
    texts = {".gemini/settings.json": '{\r\n "a": "é"\r\n}', ".gemini/GEMINI.md": "é\r\n"}
    write(home, {name: mark + text.encode(encoding) for name, text in texts.items()})
    before = user.snapshot()
    user.add("gemini")
    for name in texts:
        content = (home / name).read_bytes()
        text = content.removeprefix(mark).decode(encoding)
        assert content.startswith(mark)
        assert "é" in text
        assert "pensieve" in text
        assert text.count("\n") == text.count("\r\n")
    user.remove("gemini")
    assert user.snapshot() == before


def test_links_modes_and_owners_are_kept(user, home):
    write(home, {"dots/mcp.json": "{}", "dots/rules.md": "Mine\n", CODEX: ""})
    user.has(".cursor", ".claude")
    (home / CURSOR).symlink_to("../dots/mcp.json")
    for name in (".claude/CLAUDE.md", ".codex/AGENTS.md"):
        (home / name).symlink_to("../dots/rules.md")
    os.link(home / CODEX, home / "dots/config.toml")
    (home / "dots/mcp.json").chmod(0o640)
    owner = os.geteuid() or 1234
    os.chown(home / "dots/mcp.json", owner, -1)
    before = user.snapshot()
    user.add("cursor-mcp", "codex", "claude")
    assert "pensieve" in (home / "dots/mcp.json").read_text()
    assert "pensieve" in (home / "dots/config.toml").read_text()
    assert (home / "dots/rules.md").read_text().count("pensieve:start") == 1
    assert (home / "dots/mcp.json").stat().st_uid == owner
    user.remove("all")
    assert user.snapshot() == before


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        (CURSOR, '{"a": 1\n"b": 2}', "line 2"),
        (CURSOR, "{,}", "line 1"),
        (CURSOR, "{} /* open", "line 1"),
        (CURSOR, "[]", "not a JSON object"),
        (CURSOR, '{"a": NaN}', "NaN"),
        (CURSOR, '{"mcpServers": []}', '"mcpServers" is not an object'),
        pytest.param(CURSOR, '{"a":' * 100_000, "while decoding", id="deep"),
        (CURSOR, "{}".encode("utf-16-le"), "byte order mark"),
        (CLAUDE, '{"hooks": {"Stop": {}}}', '"Stop" is not a list'),
        (CODEX, "a = \n", "line 1"),
        (CODEX, "a = 1\na = 2\n", "already exists"),
        (CODEX, "mcp_servers = 1", "not a table"),
        (".codex/AGENTS.md", "<!-- pensieve:start -->\nMine\n", "followed by one"),
        (f"{CURSOR}/inside", "", "not an ordinary file"),
    ],
)
def test_a_file_that_cannot_be_read_is_left_and_named(user, home, name, content, reason):
    write(home, {name: content}).joinpath(".gemini").mkdir()
    file = (home / name).read_bytes()
    results = user.add("recommended")
    (problem,) = (line for each in results.values() for line in each.problems)
    assert problem.startswith(f"{home / name.removesuffix('/inside')} was left as it is")
    assert reason in problem
    assert (home / name).read_bytes() == file
    assert results["gemini-mcp"].action == "added"
    assert "unreadable" in user.states().values()


def test_a_read_only_file_and_a_link_to_nowhere_are_left(user, home):
    write(home, {CURSOR: "{}"}).joinpath(CURSOR).chmod(0o444)
    user.has(".codex")
    (home / CODEX).symlink_to("../gone.toml")
    before = user.snapshot()
    for is_dry in (True, False):
        results = user.add("cursor-mcp", "codex-mcp", dry_run=is_dry)
        assert "read-only" in results["cursor-mcp"].problems[0]
        assert "does not exist" in results["codex-mcp"].problems[0]
    assert user.snapshot() == before


def test_other_hooks_stay_whenever_they_were_added(user, home):
    file = home / CLAUDE
    write(home, {CLAUDE: json.dumps({"hooks": {"SessionStart": [{"hooks": [OTHER]}]}})})
    user.add("claude-hooks")
    hooks = json.loads(file.read_text())["hooks"]
    assert hooks["SessionStart"][0] == {"hooks": [OTHER]}
    hooks["Stop"][0]["hooks"].append(OTHER)
    hooks["PostToolUse"].append({"hooks": [OTHER]})
    file.write_text(json.dumps({"hooks": hooks}, indent=2))
    assert user.add("claude-hooks")["claude-hooks"].action == "unchanged"
    user.remove("claude-hooks")
    left = {name: [{"hooks": [OTHER]}] for name in ("SessionStart", "PostToolUse", "Stop")}
    assert file.read_text() == json.dumps({"hooks": left}, indent=2)


def test_a_key_stays_while_the_users_later_hooks_need_it(user, home):
    user.has(".cursor")
    user.add("cursor-hooks")
    rewrite(home / ".cursor/hooks.json", '"hooks": {', '"hooks": {"stop": [{"command": "x"}],')
    user.remove("cursor")
    left = json.loads((home / ".cursor/hooks.json").read_text())
    assert left == {"version": 1, "hooks": {"stop": [{"command": "x"}]}}


def test_edits_made_in_between_survive_removal(user, home):
    text = '{\n\t"mcpServers": {\n\t\t"a": {}, // first\n\t},\n\t"b": 1\n}'
    write(home, {CURSOR: text})
    user.has(".gemini")
    user.add("cursor-mcp", "gemini-mcp")
    rewrite(home / CURSOR, '"b": 1', '// why\n\t"b": 2')
    rewrite(home / ".gemini/settings.json", "{\n", '{\n  "theme": "dark",\n')
    user.remove("all")
    assert (home / CURSOR).read_text() == text.replace('"b": 1', '// why\n\t"b": 2')
    assert (home / ".gemini/settings.json").read_text() == '{\n  "theme": "dark"\n}\n'


def test_what_the_user_wrote_under_our_names_is_kept_and_named(user, home):
    own = {
        CURSOR: '{"mcpServers": {"pensieve": {"command": "pensieve", "args": ["mcp", "--scope", "a"]}}}',  # noqa: E501
        CODEX: '[mcp_servers.pensieve]\nurl = "http://127.0.0.1:8765/mcp"\n',
        ".agents/skills/pensieve-plan/SKILL.md": "Mine",
    }
    write(home, own).joinpath(".claude").mkdir()
    before = user.snapshot()
    for act in (user.add, user.remove):
        for result in act("cursor-mcp", "codex-mcp", "pensieve-plan").values():
            assert result.action == "kept"
            assert "was not added by this Pensieve" in result.notes[0]
        assert user.snapshot() == before


def test_what_the_user_changed_since_is_kept_and_named(user, home):
    user.has(".claude")
    user.add("claude-mcp", "claude-instructions", "pensieve-search")
    rewrite(home / ".claude.json", '"mcp"', '"mcp", "--all-tools"')
    rewrite(home / ".claude/CLAUDE.md", "grep", "rg")
    rewrite(home / ".agents/skills/pensieve-search/SKILL.md", "grep", "rg")
    edited = user.snapshot()
    for act in (user.add, user.remove):
        for result in act("claude-mcp", "claude-instructions", "pensieve-search").values():
            assert "was changed by hand" in result.notes[0]
        assert user.snapshot() == edited
    assert user.states()["claude-mcp"] == "edited"


def test_another_installs_entries_are_replaced_and_put_back(user, home):
    write(home, {CURSOR: '{"mcpServers":{"pensieve":{ "command":"pensieve", "args":["mcp"] }}}'})
    write(home, {".codex/AGENTS.md": "<!-- pensieve:start -->\nOld\n<!-- pensieve:end -->\nMine"})
    user.on("other").add("codex-mcp", "codex-hooks")
    before = user.snapshot()
    for result in user.add("cursor-mcp", "codex").values():
        assert result.action == "updated"
        assert "Removal puts the old one back" in result.notes[0]
    assert "/other " not in (home / ".codex/hooks.json").read_text()
    user.remove("all")
    assert user.snapshot() == before


def test_removal_works_after_the_data_folder_was_deleted(user, home):
    write(home, {CURSOR: '{"mcpServers": {"a": {}}}', CODEX: "a = 1\n"})
    user.add("cursor-mcp", "codex-mcp", "pensieve-plan")
    Path(user.data.path, "integrations.json").unlink()
    user.remove("all")
    assert (home / CURSOR).read_text() == '{"mcpServers": {"a": {}}}'
    assert (home / CODEX).read_text() == "a = 1\n"
    assert not (home / ".agents/skills/pensieve-plan/SKILL.md").exists()


def test_our_folders_go_even_if_the_user_deleted_the_file_in_them(user, home):
    user.has(".cursor")
    user.add("pensieve-plan")
    (home / ".agents/skills/pensieve-plan/SKILL.md").unlink()
    user.remove("pensieve-plan")
    assert list(user.snapshot()) == [".cursor"]


def test_instructions_that_codex_would_not_read_are_pointed_out(user, home):
    write(home, {".codex/AGENTS.override.md": "Mine"})
    assert "AGENTS.override.md is there" in user.add("codex")["codex-instructions"].notes[0]


def test_a_write_by_another_program_meanwhile_is_not_lost(user, home, monkeypatch):
    write(home, {CURSOR: "{}"})
    real, theirs = files.write, ['{"theirs": 1}']

    def racing(file, content):
        if theirs:
            file.path.write_text(theirs.pop())
        real(file, content)

    monkeypatch.setattr(files, "write", racing)
    user.add("cursor-mcp")
    assert json.loads((home / CURSOR).read_text()).keys() == {"theirs", "mcpServers"}
    assert os.listdir(home / ".cursor") == ["mcp.json"]


def test_claude_codes_lock_is_waited_for(user, home):
    write(home, {".claude.json": "{}"})
    user.has(".claude.json.lock")

    def finish():
        write(home, {".claude.json": '{"theirs": 1}'}).joinpath(".claude.json.lock").rmdir()

    (client := threading.Timer(0.3, finish)).start()
    user.add("claude-mcp")
    client.join()
    assert json.loads((home / ".claude.json").read_text()).keys() == {"theirs", "mcpServers"}
    assert os.listdir(home) == [".claude.json"]


def test_a_dry_run_shows_our_lines_and_none_of_the_users_values(user, home):
    many = "".join(f'"k{number}":"SECRET",' for number in range(2000))
    secrets = {
        ".claude.json": f'{{{many}"mcpServers":{{"a":{{"pin":12345678}}}},{many}"z":"SECRET"}}',
        CURSOR: '{"mcpServers": {\n  "a": {"url": "x?SECRET"} // SECRET\n  /* SECRET\nSECRET */}}',
        CODEX: "a = 'SECRET'\nb = \"\"\"\nSECRET\"\"\"\nc = '''\nSECRET''' # SECRET",
        ".codex/AGENTS.md": "My token is SECRET",
    }
    write(home, secrets)
    before = user.snapshot()
    results = user.add("recommended", dry_run=True)
    diff = "".join(each.diff for each in results.values())
    assert "SECRET" not in diff
    assert "12345678" not in diff
    assert len(results["claude-mcp"].diff) < 1500
    assert "\n+[mcp_servers.pensieve]\n" in diff
    assert "\n+<!-- pensieve:start -->\n" in diff
    assert user.snapshot() == before
    assert not os.path.exists(user.data.path)
    assert "".join(each.diff for each in user.add("recommended").values()) == diff
    assert "SECRET" not in "".join(each.diff for each in user.remove("all", dry_run=True).values())


def test_the_diff_is_one_that_git_can_apply_where_there_is_nothing_to_hide(user, home):
    flags = dict.fromkeys(map(str, range(50)), True)
    text = json.dumps({"a": flags, "mcpServers": {"a": {}}, "z": flags}, indent=2)
    write(home, {CURSOR: text})
    diff = user.add("cursor-mcp")["cursor-mcp"].diff
    assert diff.splitlines()[2].startswith("@@ -53,5 +53,")
    write(home, {"change.diff": diff.replace(str(home), "a")})
    git(home, "apply", "--reverse", "change.diff")
    assert (home / CURSOR).read_text() == text


def test_the_demo_changes_nothing(user):
    user.has(".cursor")
    user.data.create()
    Sample().save(user.data)
    assert user.add("cursor-mcp", dry_run=True)["cursor-mcp"].diff
    with pytest.raises(InvalidRequestError, match="demo"):
        user.add("cursor-mcp")
    assert list(user.snapshot()) == [".cursor"]
