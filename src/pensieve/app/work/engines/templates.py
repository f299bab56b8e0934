"""How each command-line agent is run for one answer, with as little else as it allows."""

import json
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from pensieve.app.work.engines.engine import UnavailableError
from pensieve.app.work.engines.variables import codex_config

_ROLE = "You write short texts as asked, and use no tools."
_NO_SERVER = "pensieve-ai-none"
"""An empty list of MCP servers would allow them all."""


@dataclass(frozen=True)
class Template:
    label: str
    arguments: tuple[str, ...]
    install: str
    model: str = ""
    """The default. Empty is the agent's own."""
    model_flag: tuple[str, ...] = ("--model",)
    environment: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """Settings that have no flag, to put in the folder where it runs."""
    more: Callable[[Mapping[str, str]], list[str]] = lambda _: []
    """Arguments that depend on the user's own configuration, given the environment."""


def _without_codex_servers(environment: Mapping[str, str]) -> list[str]:
    """`--ignore-user-config` would also drop the user's provider, and send the text elsewhere."""
    file = codex_config(environment)
    try:
        names = list(tomllib.loads(file.read_text("utf-8")).get("mcp_servers", ()))
    except FileNotFoundError:
        return []
    except (OSError, ValueError, TypeError):
        raise UnavailableError(f"{file} cannot be read, so Codex was not started.") from None
    off = ",".join(f"{json.dumps(name)}={{enabled=false}}" for name in names)
    return ["-c", f"mcp_servers={{{off}}}"]


# By `-c`, since `--disable` refuses a feature that the installed version does not know.
_CODEX_FEATURES = """apps browser_use code_mode_host computer_use daemon_auto_start goals hooks
image_generation memories multi_agent plugins shell_snapshot shell_tool sleep_tool tool_suggest
unbounded_connection_retries unified_exec view_image"""
_CODEX_SETTINGS = (
    *(f"features.{name}=false" for name in _CODEX_FEATURES.split()),
    *("notify=[]", "web_search=disabled", "approval_policy=never", "project_doc_max_bytes=0"),
    *("tools.update_plan.enabled=false", "agents.enabled=false"),
    "skills.include_instructions=false",
)
_GEMINI_SETTINGS = {
    "tools": {"core": []},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
}
# Any that a later version adds is listed, but `--max-tool-calls` lets none run.
_QWEN_TOOLS = """agent cron_create cron_delete cron_list enter_worktree exit_worktree get_goal glob
grep_search list_agents loop_wakeup read_file read_mcp_resource record_artifact report_findings
send_message skill task_stop todo_write tool_call tool_search update_goal web_fetch"""

TEMPLATES = {
    "claude": Template(
        "Claude Code",
        (
            *("--print", "--tools", "", "--strict-mcp-config", "--no-session-persistence"),
            *("--disable-slash-commands", "--settings", '{"disableAllHooks":true}'),
            *("--system-prompt", _ROLE),
        ),
        "npm install -g @anthropic-ai/claude-code",
        model="haiku",
        environment={"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"},
    ),
    "codex": Template(
        "Codex",
        (
            *("exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
            *(word for setting in _CODEX_SETTINGS for word in ("-c", setting)),
        ),
        "npm install -g @openai/codex",
        more=_without_codex_servers,
    ),
    "gemini": Template(
        "Gemini CLI",
        (
            *("--extensions", "none", "--allowed-mcp-server-names", _NO_SERVER),
            *("--approval-mode", "default", "--output-format", "text"),
        ),
        "npm install -g @google/gemini-cli",
        model="flash",
        # It reads a folder's settings only if it trusts the folder.
        environment={"GEMINI_CLI_TRUST_WORKSPACE": "true"},
        files={".gemini/settings.json": json.dumps(_GEMINI_SETTINGS)},
    ),
    "qwen": Template(
        "Qwen Code",
        (
            *("--safe-mode", "--chat-recording=false", "--max-tool-calls", "0"),
            *("--approval-mode", "default", "--system-prompt", _ROLE),
            *("--exclude-tools", ",".join(_QWEN_TOOLS.split())),
        ),
        "npm install -g @qwen-code/qwen-code",
    ),
    "ollama": Template(
        "Ollama",
        ("run", "--nowordwrap"),
        "see https://ollama.com/download",
        model="llama3.2",
        model_flag=(),
    ),
}
