"""What a service runs, whichever system runs it."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pensieve.agents.registry import AGENTS
from pensieve.core.errors import InvalidRequestError
from pensieve.core.lossless import as_bytes
from pensieve.core.paths import DataFolder, real

FLAG = "--service"
RESTART_SECONDS = 2
MOST_STARTS = 5
STARTS_WITHIN_SECONDS = 300
STOP_SECONDS = 20

# -P keeps modules in the working directory from being imported.
_ARGUMENTS = ("-P", "-Xutf8", "-m", "pensieve.server", FLAG)
# Variables are recorded by name, so that no token can come along.
_TEXTS = ("GH_HOST", "HF_HUB_OFFLINE", "LANG", "TERMINAL")
_PLACES = (
    *(variable for agent in AGENTS.values() for variable, _ in agent.places),
    "GH_CONFIG_DIR",
    "GIT_CONFIG_GLOBAL",
    "HF_HOME",
    "HF_HUB_CACHE",
    "PENSIEVE_HOME",
    "SSL_CERT_FILE",
    "XDG_CONFIG_HOME",
)
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Definition:
    python: str
    data: str
    port: int
    environment: dict[str, str]

    @property
    def command(self) -> list[str]:
        return [self.python, *_ARGUMENTS, self.data, str(self.port)]

    @classmethod
    def from_command(cls, command: Sequence[str], environment: Mapping[str, str]) -> "Definition":
        python, *_, data, port = command
        return cls(python, data, int(port), dict(environment))


def define(python: str, data: DataFolder, port: int, environ: Mapping[str, str]) -> Definition:
    environment = {name: environ[name] for name in _TEXTS if environ.get(name)}
    for name in _PLACES:
        if place := environ.get(name):
            environment[name] = os.path.abspath(os.path.expanduser(place))
    # A relative entry would name another folder once the daemon runs from the root.
    folders = filter(os.path.isabs, environ.get("PATH", "").split(os.pathsep))
    environment["PATH"] = os.pathsep.join(dict.fromkeys(folders)) or os.defpath
    for text in (python, data.path, *environment.values()):
        if _UNWRITABLE.search(text):
            raise InvalidRequestError(
                f"A service cannot record {text!r}, which has a control character or is not "
                "UTF-8. Give it another name."
            )
    # Links stay unresolved: a virtual environment's interpreter is a link out of it.
    return Definition(os.path.abspath(python), data.path, port, environment)


def name_for(data: DataFolder) -> str:
    if data.path == real("~/.pensieve"):
        return "pensieve"
    return f"pensieve-{hashlib.sha256(as_bytes(os.path.normcase(data.path))).hexdigest()[:8]}"
