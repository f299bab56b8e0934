"""The agents whose sessions are kept, and where each writes them."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Agent:
    id: str
    short: str
    """Its name in sources, as in `agents/claude`."""
    label: str
    places: tuple[tuple[str, tuple[str, ...]], ...]
    """A variable, and the session folders below its value. The first one that is set decides."""
    program: str
    resume: str
    """The argument that goes before a session's id."""
    prompt: tuple[str, ...] = ()
    """The arguments that go before a first prompt, for the session to stay open after it."""

    @property
    def source(self) -> str:
        return f"agents/{self.short}"

    def session_folders(self, environ: Mapping[str, str]) -> list[str]:
        # On Windows agents ignore HOME, which may be a network drive.
        profile = environ.get("USERPROFILE") if sys.platform == "win32" else None
        home = profile or environ.get("HOME") or os.path.expanduser("~")
        for variable, folders in self.places:
            if base := home if variable == "HOME" else environ.get(variable):
                base = home + base[1:] if base.startswith("~/") else base
                return [os.path.realpath(os.path.join(base, folder)) for folder in folders]
        return []


AGENTS = {
    agent.id: agent
    for agent in (
        Agent(
            "claude-code",
            "claude",
            "Claude Code",
            (("CLAUDE_CONFIG_DIR", ("projects",)), ("HOME", (".claude/projects",))),
            program="claude",
            resume="--resume",
        ),
        Agent(
            "codex",
            "codex",
            "Codex",
            (
                ("CODEX_HOME", ("sessions", "archived_sessions")),
                ("HOME", (".codex/sessions", ".codex/archived_sessions")),
            ),
            program="codex",
            resume="resume",
        ),
        Agent(
            "gemini-cli",
            "gemini",
            "Gemini CLI",
            (("GEMINI_CLI_HOME", (".gemini/tmp",)), ("HOME", (".gemini/tmp",))),
            program="gemini",
            resume="--resume",
            prompt=("--prompt-interactive",),
        ),
        Agent(
            "qwen-code",
            "qwen",
            "Qwen Code",
            (
                ("QWEN_RUNTIME_DIR", ("projects",)),
                ("QWEN_HOME", ("projects",)),
                ("HOME", (".qwen/projects",)),
            ),
            program="qwen",
            resume="--resume",
            prompt=("--prompt-interactive",),
        ),
        Agent(
            "pi",
            "pi",
            "Pi",
            (
                ("PI_CODING_AGENT_SESSION_DIR", ("",)),
                ("PI_CODING_AGENT_DIR", ("sessions",)),
                ("HOME", (".pi/agent/sessions",)),
            ),
            program="pi",
            resume="--session",
        ),
    )
}


def agent_named(name: str) -> Agent | None:
    """Find an agent by its id, its short name or its source's name."""
    name = name.lower().removeprefix("agents/")
    return next((agent for agent in AGENTS.values() if name in (agent.id, agent.short)), None)
