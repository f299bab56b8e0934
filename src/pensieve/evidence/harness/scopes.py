"""Where a collector is installed, and what the machine's files show of the one that is running.

The hook's `--scope` is only a claim, which anybody can type.
"""

import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from pensieve.core.paths import ancestors
from pensieve.evidence.harness.harnesses import Harness

SCOPES = ("managed", "user", "project")
PROFILE = "/etc/pensieve/capture.toml"
PI_EXTENSION = "/etc/pensieve/pi-evidence/index.ts"
PI_LAUNCHER = "/usr/local/bin/pi"
MANAGED_ONLY = {"claude-code": "allowManagedHooksOnly", "codex": "allow_managed_hooks_only"}

_CLAUDE = (
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
MANAGED_FILES = {
    "claude-code": f"{_CLAUDE}/managed-settings.d/50-pensieve-evidence.json",
    "codex": "/etc/codex/requirements.toml",
    "pi": f"{os.path.dirname(PI_EXTENSION)}/command.json",
}


def hook_words(harness: Harness, scope: str) -> list[str]:
    return ["evidence", "hook", "--agent", harness.name, "--scope", scope]


def user_file(harness: Harness, environ: Mapping[str, str]) -> str:
    folder = environ.get(harness.folder_variable) or f"~/{harness.home_folder or harness.folder}"
    return os.path.abspath(os.path.join(os.path.expanduser(folder), harness.file))


def project_file(harness: Harness, project: str) -> str:
    return os.path.join(project, harness.folder, harness.file)


def under(root: str, path: str) -> str:
    return os.path.join(root, path.lstrip("/"))


class Installs:
    """`arguments` are the agent's, and None if the hook was run by something else."""

    def __init__(
        self,
        harness: Harness,
        environ: Mapping[str, str],
        cwd: str,
        arguments: Sequence[str] | None,
        root: str = "/",
    ) -> None:
        self._harness, self._environ, self._cwd = harness, environ, cwd
        self._arguments, self._root = arguments, root
        self._managed = under(root, MANAGED_FILES[harness.name])

    def true_scope(self, claim: str, words: Sequence[str]) -> str:
        """`words` are the hook's own arguments."""
        if claim not in SCOPES or not self._holds(claim):
            return "session"
        if claim != "managed":
            return claim
        if self._arguments is None or not self._runs(self._managed, f" {shlex.join(words)} ||"):
            return "session"
        is_pi = self._harness.name == "pi"
        files = [MANAGED_FILES[self._harness.name], PROFILE, *(PI_EXTENSION, PI_LAUNCHER) * is_pi]
        # What the session could change or switch off has no more authority than its own settings.
        if not all(is_protected(under(self._root, each), self._root) for each in files):
            return "user"
        if self._harness.name == "codex" and not _read(self._managed).get("features", {}).get(
            "hooks"
        ):
            return "user"
        return "launcher" if is_pi else "managed"

    def is_outranked(self, claim: str) -> bool:
        """Tell whether a wider install hears the same events, which must be recorded once."""
        wider = SCOPES[: SCOPES.index(claim)] if claim in SCOPES else ()
        return any(map(self._holds, wider))

    def is_managed_only(self, claim: str, scope: str) -> bool | None:
        """None for an agent that has no such mode, and where nothing shows."""
        if scope == "session" or not (key := MANAGED_ONLY.get(self._harness.name)):
            return None
        # In that mode, this hook would not be running.
        if claim != "managed":
            return False
        files, folder = [self._managed], os.path.dirname(self._managed)
        if self._harness.name == "claude-code":
            names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
            files = [f"{os.path.dirname(folder)}/managed-settings.json"]
            files += [f"{folder}/{n}" for n in names if n.endswith(".json") and n[0] != "."]
        said = [settings[key] for settings in map(_read, files) if key in settings]
        return said[-1:] == [True]

    def _holds(self, scope: str) -> bool:
        harness = self._harness
        if scope == "managed":
            is_loaded = harness.name != "pi" or PI_EXTENSION in (self._arguments or ())
            files = [self._managed] if is_loaded else []
        elif scope == "user":
            files = [user_file(harness, self._environ)]
        else:
            starts = filter(None, (self._environ.get("CLAUDE_PROJECT_DIR"), self._cwd))
            files = [project_file(harness, each) for start in starts for each in ancestors(start)]
        return any(self._runs(file, " ".join(hook_words(harness, scope))) for file in files)

    def _runs(self, file: str, part: str) -> bool:
        """Tell whether each of the agent's events has a command with this in it."""
        settings = _read(file)
        try:
            if self._harness.name == "pi":
                return part in f"{shlex.join(settings['command'])} ||"
            return all(
                any(
                    part in str(handler.get("command"))
                    for group in settings["hooks"][event]
                    if not group.get("matcher")
                    for handler in group.get("hooks", ())
                )
                for event in self._harness.events
            )
        except (LookupError, TypeError, AttributeError):
            return False


def is_protected(file: str, root: str = "/") -> bool:
    """Only root can write it, or any folder above it."""
    paths = {*ancestors(file), *ancestors(os.path.realpath(file))} - {*ancestors(root)}
    try:
        return all(each.st_uid == 0 and not each.st_mode & 0o022 for each in map(os.stat, paths))
    except OSError:
        return False


def _read(file: str) -> dict[str, Any]:
    try:
        with open(file, "rb") as opened:
            content = opened.read()
        if file.endswith(".toml"):
            import tomllib

            return tomllib.loads(content.decode("utf-8-sig"))
        value = json.loads(content)
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
