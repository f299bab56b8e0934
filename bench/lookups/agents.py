"""How each agent is run with no person, and with no leave to write."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field


def _claude_cost(output: str) -> float | None:
    with suppress(ValueError, LookupError, TypeError):
        return float(json.loads(output)["total_cost_usd"])
    return None


@dataclass(frozen=True)
class Headless:
    id: str
    """Its program, and its name in Pensieve's `HOSTS`, `HOOK_FILES` and sources."""
    arguments: tuple[str, ...]
    """The prompt goes to stdin. `{servers}` stands for the file that lists MCP servers."""
    homes: Mapping[str, str]
    """The variables that move its configuration, each with a path in the benchmark's home."""
    login: tuple[str, ...]
    variables: Mapping[str, str] = field(default_factory=dict)
    server_extras: Mapping[str, object] = field(default_factory=dict)
    inner_calls: tuple[str, ...] = ()
    """How the ids start of calls that a script made. The model's call is the script alone."""
    cost: Callable[[str], float | None] = lambda _: None
    """Reads dollars from its output. The rest comes from its transcript."""


HEADLESS = {
    agent.id: agent
    for agent in (
        Headless(
            "claude",
            (
                *("--print", "--output-format=json", "--permission-mode=dontAsk"),
                *("--tools=Read,Grep,Glob", "--allowedTools=mcp__pensieve"),
                # Strict, or the connectors of the user's account would come too.
                *("--strict-mcp-config", "--mcp-config={servers}"),
            ),
            {"CLAUDE_CONFIG_DIR": ".claude"},
            login=("auth", "login"),
            variables={"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"},
            cost=_claude_cost,
        ),
        Headless(
            "codex",
            # The only hooks that it can find are those written for this run.
            (
                "exec",
                "--sandbox=read-only",
                "--skip-git-repo-check",
                "--dangerously-bypass-hook-trust",
            ),
            # It finds skills through HOME.
            {"CODEX_HOME": ".codex", "HOME": ""},
            login=("login",),
            server_extras={"required": True},
            inner_calls=("exec-",),
        ),
        Headless(
            "gemini",
            # With nobody to approve them, the tools that write or run commands are left out.
            ("--approval-mode=default", "--output-format=json"),
            {"GEMINI_CLI_HOME": ""},
            login=(),
            variables={"GEMINI_CLI_TRUST_WORKSPACE": "true"},
            server_extras={"trust": True},
        ),
    )
}
