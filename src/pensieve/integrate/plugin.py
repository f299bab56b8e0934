"""The Claude Code plugin: whether it is on, and its files."""

import json
from pathlib import Path

from pensieve.agents.hooks import HOOK_FILES
from pensieve.core.build import VERSION
from pensieve.integrate import texts
from pensieve.integrate.hindrances import setting

ID = "pensieve@pensieve"

_LAUNCHER = "${CLAUDE_PLUGIN_ROOT}/pensieve.sh"
_ABOUT = "Search your code, documents and past agent sessions, and finish what agents left."


def is_enabled(settings: Path) -> bool:
    return setting(settings, "enabledPlugins", ID) is True


def generated() -> dict[str, str]:
    """Return the files by their paths in the repo. `plugin/pensieve.sh` is not among them."""
    launcher = f'sh "{_LAUNCHER}"'
    entries = HOOK_FILES["claude"].entries_for_line(launcher)
    hooks = {each.path[-1]: [each.value] for each in entries}
    # Claude Code reads no CLAUDE.md from a plugin.
    instructing = {"type": "command", "command": f"{launcher} instructions || true"}
    hooks["SessionStart"].insert(0, {"hooks": [instructing]})
    who = {"name": "Pensieve"}
    documents = {
        ".claude-plugin/marketplace.json": {
            "name": "pensieve",
            "description": "Pensieve's plugin for Claude Code.",
            "owner": who,
            "plugins": [{"name": "pensieve", "source": "./plugin", "description": _ABOUT}],
        },
        "plugin/.claude-plugin/plugin.json": {
            "name": "pensieve",
            "version": VERSION,
            "description": _ABOUT,
            "author": who,
            "license": "MIT",
        },
        "plugin/.mcp.json": {
            "mcpServers": {"pensieve": {"command": "sh", "args": [_LAUNCHER, "mcp"]}}
        },
        "plugin/hooks/hooks.json": {"hooks": hooks},
    }
    return {
        **{path: json.dumps(value, indent=2) + "\n" for path, value in documents.items()},
        **{f"plugin/skills/{name}/SKILL.md": texts.skill(name) for name in texts.SKILLS},
        "plugin/instructions.md": texts.instructions(),
    }
