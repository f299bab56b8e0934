"""The agents that can be given Pensieve, and where each keeps its configuration."""

import json
import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Machine:
    environ: Mapping[str, str]
    platform: str

    @property
    def home(self) -> Path:
        variable = "USERPROFILE" if self.platform == "win32" else "HOME"
        return Path(self.environ.get(variable) or os.path.expanduser("~"))

    @property
    def shared_skills(self) -> Path:
        return self.home / ".agents" / "skills"

    @property
    def application_data(self) -> Path:
        if self.platform == "darwin":
            return self.home / "Library" / "Application Support"
        if self.platform == "win32":
            return self.folder("APPDATA", "AppData/Roaming")
        return self.folder("XDG_CONFIG_HOME", ".config")

    def folder(self, variable: str, default: str = "") -> Path:
        """Return the folder that a variable names, or else one in the home folder."""
        value = self.environ.get(variable) or f"~/{default}"
        return self.home / value[2:] if value[:2] in ("~", "~/") else Path(os.path.abspath(value))

    def which(self, program: str) -> str | None:
        return shutil.which(program, path=self.environ.get("PATH", os.defpath))


@dataclass(frozen=True, slots=True)
class Places:
    folder: Path
    servers: tuple[Path, ...]
    """The files that list its MCP servers: more than one where it has several editions."""
    instructions: Path | None = None
    skills: Path | None = None
    """Its own skills folder."""
    reads_shared_skills: bool = True
    instructions_override: Path | None = None
    extension: Path | None = None
    """The folder for our extension, which does there what hooks do elsewhere."""


@dataclass(frozen=True, slots=True)
class Host:
    id: str
    label: str
    places: Callable[[Machine], Places]
    programs: tuple[str, ...] = ()
    """One of these on PATH shows that it is installed, before it has ever been run."""
    servers_key: str = "mcpServers"
    server_extras: Mapping[str, object] = field(default_factory=dict)
    locks_servers: bool = False
    """Whether it takes `editing.files.folder_lock` on that file."""

    def is_installed(self, machine: Machine) -> bool:
        places = self.places(machine)
        has_files = any(map(os.path.exists, (places.folder, *places.servers)))
        return has_files or any(map(machine.which, self.programs))


def _claude(machine: Machine) -> Places:
    folder = machine.folder("CLAUDE_CONFIG_DIR", ".claude")
    # The name from its first releases still wins where that file exists.
    if not os.path.exists(servers := folder / ".config.json"):
        servers = machine.folder("CLAUDE_CONFIG_DIR") / ".claude.json"
    return Places(folder, (servers,), folder / "CLAUDE.md", folder / "skills", False)


def _codex(machine: Machine) -> Places:
    folder = machine.folder("CODEX_HOME", ".codex")
    servers, override = (folder / "config.toml",), folder / "AGENTS.override.md"
    return Places(folder, servers, folder / "AGENTS.md", instructions_override=override)


def _cursor(machine: Machine) -> Places:
    return Places(machine.home / ".cursor", (machine.home / ".cursor" / "mcp.json",))


def _gemini(machine: Machine) -> Places:
    home = machine.folder("GEMINI_CLI_HOME")
    folder = home / ".gemini"
    # It looks for `.agents` in that home too.
    is_shared = home == machine.home
    servers = (folder / "settings.json",)
    return Places(folder, servers, folder / "GEMINI.md", folder / "skills", is_shared)


def _qwen(machine: Machine) -> Places:
    folder = machine.folder("QWEN_HOME", ".qwen")
    is_shared = _npm_version(machine.which("qwen")) >= (0, 25)
    servers = (folder / "settings.json",)
    return Places(folder, servers, folder / "QWEN.md", folder / "skills", is_shared)


def _npm_version(program: str | None) -> tuple[int, ...]:
    """Read it from the package: running the program takes seconds, and writes files."""
    for folder in Path(program).resolve().parents[:2] if program else ():
        try:
            version = json.loads((folder / "package.json").read_bytes())["version"]
            return tuple(map(int, version.split(".")[:2]))
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            continue
    return ()


def _pi(machine: Machine) -> Places:
    folder = machine.folder("PI_CODING_AGENT_DIR", ".pi/agent")
    # It reads only the first of these that is there, so a new AGENTS.md would hide a CLAUDE.md.
    files = [folder / "AGENTS.md", folder / "CLAUDE.md"]
    return Places(
        folder,
        (folder / "mcp.json",),
        next(filter(os.path.exists, files), files[0]),
        instructions_override=folder / "AGENTS.override.md",
        extension=folder / "extensions" / "pensieve",
    )


def _windsurf(machine: Machine) -> Places:
    folder = machine.home / ".codeium" / "windsurf"
    return Places(folder, (folder / "mcp_config.json",))


def _claude_desktop(machine: Machine) -> Places:
    folder = machine.application_data / "Claude"
    if machine.platform == "win32":
        # The MSIX package has a private copy of AppData, and reads only that.
        packages = machine.folder("LOCALAPPDATA", "AppData/Local") / "Packages"
        folder = min(packages.glob("Claude_*/LocalCache/Roaming/Claude"), default=folder)
    return Places(folder, (folder / "claude_desktop_config.json",), reads_shared_skills=False)


def _vscode(machine: Machine) -> Places:
    editions = [machine.application_data / name for name in ("Code", "Code - Insiders")]
    folders = list(filter(os.path.isdir, editions)) or editions[:1]
    return Places(folders[0], tuple(folder / "User" / "mcp.json" for folder in folders))


_STDIO = {"type": "stdio"}
_DECLARED = {"toolExposure": dict.fromkeys(("search", "read", "recall", "write", "edit"), "direct")}
"""Pi's model reaches the other tools from a script."""

HOSTS = {
    host.id: host
    for host in (
        Host(
            "claude", "Claude Code", _claude, ("claude",), server_extras=_STDIO, locks_servers=True
        ),
        Host("codex", "Codex", _codex, ("codex",), servers_key="mcp_servers"),
        Host("cursor", "Cursor", _cursor, ("cursor", "cursor-agent")),
        Host("gemini", "Gemini CLI", _gemini, ("gemini",)),
        Host("qwen", "Qwen Code", _qwen, ("qwen",)),
        # Other programs are called `pi` too, so it is known by its folder alone.
        Host("pi", "Pi", _pi, server_extras=_DECLARED),
        Host("windsurf", "Windsurf", _windsurf, ("windsurf",)),
        Host("claude-desktop", "Claude Desktop", _claude_desktop),
        # `code` is on PATH in a remote session too, where the settings are on another machine.
        Host("vscode", "VS Code", _vscode, servers_key="servers", server_extras=_STDIO),
    )
}
