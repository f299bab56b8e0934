"""Runs a script with the SDK in reach."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn
from urllib.parse import quote, urlsplit

from pensieve.client.workspace import selection
from pensieve.client.workspace.project import Project
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.core.paths import HOST

_FOR_DENO = (".ts", ".mts", ".js", ".mjs")
_DENO_FLAGS = (
    *("--allow-all", "--quiet", "--no-check", "--no-lock", "--no-config"),
    *("--no-remote", "--cached-only", "--node-modules-dir=manual"),
    *("--unstable-sloppy-imports", "--unstable-bare-node-builtins"),
)


def check_script(file: Path) -> None:
    if not file.is_file():
        raise NotFoundError(f"There is no file {file}.")
    if file.suffix.lower() not in (".py", *_FOR_DENO):
        raise InvalidRequestError(f"{file} is neither TypeScript (.ts) nor Python (.py).")


def names_the_sdk(file: Path) -> bool:
    return any(name in file.read_bytes() for name in (b"@pensieve/sdk", b"pensieve.sdk"))


def run(project: Project, agent: str | None, file: Path, arguments: Sequence[str]) -> NoReturn:
    """With no agent there is no SDK."""
    environment = {k: v for k, v in os.environ.items() if k != selection.VARIABLE}
    if agent:
        environment[selection.VARIABLE] = selection.encode(project, agent)
    if file.suffix.lower() == ".py":
        _become([sys.executable, str(file.absolute()), *arguments], environment)

    from deno import find_deno_bin

    imports = {"@pensieve/sdk": (project.sdk / "index.ts").as_uri()} if agent else {}
    import_map = f"--import-map=data:application/json,{quote(json.dumps({'imports': imports}))}"
    command = [find_deno_bin(), "run", *_DENO_FLAGS, import_map, str(file.absolute()), *arguments]
    _become(command, environment | _for_deno(project, environment))


def _for_deno(project: Project, environment: Mapping[str, str]) -> dict[str, str]:
    # The script's own requests keep their proxy, but the token goes straight to the server.
    theirs = environment.get("NO_PROXY") or environment.get("no_proxy")
    direct = ",".join(filter(None, (theirs, HOST, urlsplit(project.server or "").hostname)))
    # Deno colours its errors even on their way into a log.
    plain = {} if sys.stderr.isatty() else {"NO_COLOR": "1"}
    return plain | {
        "NO_PROXY": direct,
        "no_proxy": direct,
        "DENO_NO_UPDATE_CHECK": "1",
        "DENO_TLS_CA_STORE": environment.get("DENO_TLS_CA_STORE", "system,mozilla"),
    }


def _become(command: list[str], environment: dict[str, str]) -> NoReturn:
    """The script takes this process's place, and so has its stdin, signals and exit status."""
    sys.stdout.flush()
    if sys.platform == "win32":
        # The console sends Ctrl-C to the script too, which decides what it means.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command, env=environment))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(command[0], command, environment)
