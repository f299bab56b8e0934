"""What keeps an add-on from working is said, by `integrate` and by `doctor`."""

import json

import pytest

from pensieve.app.doctor import check_addons
from pensieve.core.errors import InvalidRequestError

from support import write


@pytest.mark.parametrize(
    ("folder", "settings", "name", "words"),
    [
        (".qwen", {"context": {"fileName": ["AGENTS.md"]}}, "qwen-instructions", "fileName"),
        (".qwen", {"context": {"fileName": "QWEN.md"}}, "qwen-instructions", None),
        (".claude", {"disableAllHooks": True}, "claude-hooks", "disableAllHooks"),
        (".claude", {"disableAllHooks": False}, "claude-hooks", None),
    ],
)
def test_a_setting_that_hides_an_add_on_is_named(user, home, folder, settings, name, words):
    write(home, {f"{folder}/settings.json": json.dumps(settings)})
    assert [words in note for note in user.add(name)[name].notes] == [True] * bool(words)


def test_an_agent_without_such_an_add_on_says_what_to_do(user):
    with pytest.raises(InvalidRequestError, match="paste into its rules"):
        user.add("cursor-instructions")


def test_a_block_that_a_formatter_laid_out_anew_is_still_ours(user, home):
    file = write(home, {".codex/AGENTS.md": "Mine.\n"}) / ".codex/AGENTS.md"
    user.add("codex-instructions")
    file.write_text(file.read_text().replace("start -->\n", "start -->\n\n").replace("\n  ", " "))
    assert user.states()["codex-instructions"] == "installed"
    user.remove("codex-instructions")
    assert file.read_text() == "Mine.\n"


def test_doctor_names_an_entry_from_another_machine(user, home):
    entry = {"command": "/Users/me/.local/bin/pensieve", "args": ["mcp"]}
    write(home, {".cursor/mcp.json": json.dumps({"mcpServers": {"pensieve": entry}})})
    (finding,) = check_addons(user.addons)
    assert "integrate cursor-mcp" in finding.remedy
    user.add("cursor-mcp")
    assert list(check_addons(user.addons)) == []
