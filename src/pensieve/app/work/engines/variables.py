"""The environment of the `cli` engine.

The daemon's own will not do. A hook may have started it inside one project's agent, and every
session would then go to that project's provider.
"""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pensieve.agents.registry import AGENTS
from pensieve.core.errors import InvalidRequestError
from pensieve.core.keys import keep_key, key_for
from pensieve.core.paths import DataFolder
from pensieve.core.text import UNSTORABLE


def _any_of(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns.split()), re.IGNORECASE)


_FOLDERS = sorted({name for agent in AGENTS.values() for name, _ in agent.places} - {"HOME"})
_PLAIN = _any_of(
    r"""HOME PATH USER LOGNAME SHELL TZ LANG LANGUAGE LC_\w+ TMPDIR TEMP TMP
    XDG_\w+_(HOME|DIRS?) DBUS_SESSION_BUS_ADDRESS
    (HTTPS?|ALL|NO)_PROXY SSL_CERT_(FILE|DIR) NODE_EXTRA_CA_CERTS (REQUESTS|CURL)_CA_BUNDLE
    SYSTEM(ROOT|DRIVE) WINDIR COMSPEC PATHEXT USER(PROFILE|NAME|DOMAIN) HOME(DRIVE|PATH)
    (LOCAL)?APPDATA PROGRAM(DATA|FILES|FILES\(X86\)|W6432) OS PROCESSOR_ARCHITECTURE
    CLAUDE_CODE_GIT_BASH_PATH """
    + " ".join(_FOLDERS)
)
# Not by an agent's prefix alone, which also marks the sessions that it runs.
_GOOGLE = r"GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_\w+) GCLOUD_PROJECT"
_OPENAI = r"(AZURE_)?OPENAI_\w+"
_PROVIDERS = {
    "claude": rf"""ANTHROPIC_\w+ CLOUD_ML_REGION VERTEX_REGION_\w+ {_GOOGLE}
        CLAUDE_CODE_(USE_\w+|SKIP_\w+_AUTH|OAUTH_TOKEN|CLIENT_(CERT|KEY)\w*)
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC
        DISABLE_(TELEMETRY|ERROR_REPORTING) DO_NOT_TRACK""",
    "codex": rf"{_OPENAI} CODEX_(API_KEY|CA_CERTIFICATE)",
    "gemini": rf"(GEMINI|GOOGLE)_API_KEY\w* GOOGLE_(GENAI|GEMINI|VERTEX)_\w+ {_GOOGLE}",
    "qwen": rf"{_OPENAI} (DASHSCOPE|BAILIAN)_\w+ QWEN_MODEL",
    "ollama": r"OLLAMA_\w+",
}
_SECRET = re.compile("KEY|TOKEN|SECRET|PASS|HEADERS", re.IGNORECASE)
_SHORTEST_SECRET = 6


def plain(environ: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environ.items() if _PLAIN.fullmatch(name)}


def of_providers(command: str, shell: Mapping[str, str]) -> dict[str, str]:
    """Pick what tells a command where to send a prompt, and as whom."""
    patterns = _PROVIDERS.get(command.strip()) or " ".join(_PROVIDERS.values())
    if "ANTHROPIC" in patterns and shell.get("CLAUDE_CODE_USE_BEDROCK"):
        patterns += r" AWS_\w+"
    wanted = _any_of(patterns)
    named = _named_by_codex(shell) if "CODEX" in patterns else []
    return {
        name: os.path.abspath(os.path.expanduser(value)) if name in _FOLDERS else value
        for name, value in shell.items()
        if value and (wanted.fullmatch(name) or name in named or name in _FOLDERS)
    }


def codex_config(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("CODEX_HOME") or Path.home() / ".codex").expanduser() / "config.toml"


def _named_by_codex(shell: Mapping[str, str]) -> list[str]:
    """A provider of the user's own has its key in a variable of any name."""
    names = []
    with suppress(OSError, ValueError, KeyError, AttributeError):
        config = tomllib.loads(codex_config(shell).read_text("utf-8"))
        for provider in config["model_providers"].values():
            names += [provider.get("env_key"), *provider.get("env_http_headers", {}).values()]
    return names


def keep(data: DataFolder, command: str, variables: Mapping[str, str]) -> None:
    """They are for this command alone, as a key is for one URL."""
    if any(
        not name or "=" in name or UNSTORABLE.search(name + value)
        for name, value in variables.items()
    ):
        raise InvalidRequestError("A variable needs a name without =, and can hold no NUL.")
    keep_key(data, f"cli {command}", json.dumps(dict(variables)) if variables else "")


def kept(data: DataFolder, command: str) -> dict[str, str]:
    return dict(json.loads(key_for(data, f"cli {command}") or "{}"))


def without_secrets(text: str, variables: Mapping[str, str]) -> str:
    """A program may quote the key that was refused."""
    for name, value in variables.items():
        if _SECRET.search(name) and len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, f"${name}")
    return text
