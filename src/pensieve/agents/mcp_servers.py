"""Reads the MCP servers out of agents' configs. It starts nothing, and reads no OAuth grant."""

import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pensieve.agents.editing import files, jsonc
from pensieve.agents.hosts import Host, Machine

MOST_SERVERS = 500

_BRACED = r"\$\{(?P<name>[^{}]{1,200}?)(?::-(?P<default>[^{}]*))?\}"
_VARIABLE = re.compile(_BRACED)
_BARE_TOO = re.compile(rf"{_BRACED}|\$(?P<bare>[A-Za-z_]\w*)")
_DOTENV = re.compile(r"""^[ \t]*(?:export +)?(\w+) *= *(?:"(.*)"|'(.*)'|(.*?))[ \t\r]*$""", re.M)
_TAKEN_LITERALLY = ("codex", "claude-desktop")
_WITH_BARE_VARIABLES = ("gemini", "qwen")


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    host: str
    project: str = ""
    url: str = field(default="", repr=False)
    command: tuple[str, ...] = field(default=(), repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str | None = None
    is_sse: bool = False
    is_disabled: bool = False
    problem: str = ""
    """Why it cannot be used as it stands."""


@dataclass(frozen=True, slots=True)
class Config:
    entries: tuple[Entry, ...] = ()
    problem: str = ""


def read_config(host: Host, path: Path, machine: Machine) -> Config:
    try:
        text = (files.read(path).content or b"").decode("utf-8-sig")
        if path.suffix == ".toml":
            document = tomllib.loads(text)
        else:
            document = {} if jsonc.is_blank(text) else jsonc.Document(text).value
        listed = [each for each in _listed(host, document) if not _is_pensieve(each[1])]
        # JSON can spell half a character, which could be neither shown nor run.
        spelt = json.dumps(listed, ensure_ascii=False, default=str)
        listed = json.loads(spelt.encode(errors="replace"))
    except (OSError, ValueError, RecursionError) as error:
        # Not the parser's own words, which may quote a key.
        line = re.search(r"line \d+", str(error))
        reason = f"it is not valid{f' at {line[0]}' if line else ''}"
        if isinstance(error, OSError):
            reason = error.strerror or str(error)
        return Config(problem=f"{host.label}'s servers could not be read from {path}: {reason}.")
    entries = tuple(
        _entry(name, raw, host, project, is_off, machine)
        for name, raw, project, is_off in listed[:MOST_SERVERS]
    )
    rest = f"Only the first {MOST_SERVERS} of the {len(listed):,} servers in {path} are listed."
    return Config(entries, rest * (len(listed) > MOST_SERVERS))


def _listed(host: Host, document: dict[str, Any]) -> Iterator[tuple[str, Any, str, bool]]:
    policy = _table(document.get("mcp"))
    allowed, excluded = _words(policy.get("allowed")), _words(policy.get("excluded"))
    for name, raw in _table(document.get(host.servers_key)).items():
        yield name, raw, "", name in excluded or bool(allowed and name not in allowed)
    if host.id == "claude":
        for folder, project in _table(document.get("projects")).items():
            off = _words(_table(project).get("disabledMcpServers"))
            for name, raw in _table(_table(project).get("mcpServers")).items():
                yield name, raw, folder, name in off


def _is_pensieve(raw: object) -> bool:
    words = [*_words([_table(raw).get("command")]), *_words(_table(raw).get("args"))]
    names = {re.split(r"[/\\]", word)[-1].removesuffix(".exe") for word in words}
    return "mcp" in names and not names.isdisjoint(("pensieve", "pensieve-context"))


def _entry(name: str, raw: Any, host: Host, project: str, is_off: bool, machine: Machine) -> Entry:
    raw, variables = _table(raw), _Variables(host, machine)
    url = next(iter(_words([raw.get(key) for key in ("httpUrl", "url", "serverUrl")])), "")
    program = [] if url else list(filter(None, _words([raw.get("command")])))
    headers = variables.table(raw.get("headers") or raw.get("http_headers"))
    for header, variable in _table(raw.get("env_http_headers")).items():
        if value := machine.environ.get(str(variable)):
            headers[header] = value
    if variable := raw.get("bearer_token_env_var"):
        headers["Authorization"] = f"Bearer {variables.value(str(variable))}"
    environment = variables.file(raw.get("envFile")) | _passed_on(raw, machine)
    environment |= variables.table(raw.get("env"))
    command = tuple(map(variables.fill, program and program + _words(raw.get("args"))))
    cwd = next(map(variables.fill, _words([raw.get("cwd")])), project) or None
    url, problem = variables.fill(url), variables.problem
    if not (url or command):
        problem = f"Its entry in {host.label} has no command or URL."
    elif host.id == "pi" and any(each[:1] == "!" for each in (headers | environment).values()):
        problem = "Pi gets one of its values from a command, which Pensieve does not run."
    elif raw.get("headersHelper"):
        problem = f"{host.label} gets its headers from a helper, which Pensieve does not run."
    return Entry(
        *(name, host.id, project, url, command),
        headers=headers if url else {},
        environment={} if url else environment,
        cwd=None if url else cwd,
        is_sse=raw.get("type") == "sse",
        is_disabled=is_off or raw.get("disabled") is True or raw.get("enabled") is False,
        problem=problem,
    )


def _passed_on(raw: Mapping[str, Any], machine: Machine) -> dict[str, str]:
    """Codex's `env_vars` are names, or tables with a name."""
    listed = raw.get("env_vars")
    tables = listed if isinstance(listed, list) else []
    names = _words([_table(each).get("name", each) for each in tables])
    return {name: machine.environ[name] for name in names if name in machine.environ}


class _Variables:
    """Fills in variables as one agent would, and remembers the first that it could not."""

    def __init__(self, host: Host, machine: Machine) -> None:
        self._host, self._machine, self.problem = host, machine, ""

    def fill(self, text: str) -> str:
        if self._host.id in _TAKEN_LITERALLY:
            return text
        pattern = _BARE_TOO if self._host.id in _WITH_BARE_VARIABLES else _VARIABLE
        return pattern.sub(self._filled, text)

    def table(self, raw: object) -> dict[str, str]:
        return {
            key: self.fill(text) for key, each in _table(raw).items() for text in _words([each])
        }

    def file(self, path: object) -> dict[str, str]:
        if not isinstance(path, str):
            return {}
        try:
            content = files.read(self._machine.home / self.fill(path)).content
            if content is None:
                raise FileNotFoundError
        except (OSError, ValueError):
            self.problem = self.problem or "The envFile that it names cannot be read."
            return {}
        lines = _DOTENV.findall(content.decode(errors="replace"))
        return {name: "".join(forms) for name, *forms in lines}

    def value(self, name: str) -> str:
        if name not in self._machine.environ and not self.problem:
            self.problem = (
                f"It needs the variable {name}, which Pensieve was started without."
                if name.isidentifier() and not name.startswith("workspace")
                else f"It needs ${{{name}}}, which only {self._host.label} can fill in."
            )
        return self._machine.environ.get(name, "")

    def _filled(self, match: re.Match[str]) -> str:
        name = (match["name"] or match["bare"]).removeprefix("env:")
        known = {"userHome": str(self._machine.home), "pathSeparator": os.sep, "/": os.sep}
        if name in known:
            return known[name]
        if match["default"] is not None:
            return self._machine.environ.get(name) or match["default"]
        return self.value(name)


def _table(raw: object) -> dict[str, Any]:
    return raw if isinstance(raw, dict) else {}


def _words(raw: object) -> list[str]:
    values = raw if isinstance(raw, list) else []
    return [
        str(each).lower() if isinstance(each, bool) else str(each)
        for each in values
        if isinstance(each, str | int | float)
    ]
