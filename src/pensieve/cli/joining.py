"""`connect`, and the workspace's `setup`."""

import os
import sys
import threading
from argparse import Namespace
from pathlib import Path
from urllib.parse import urlsplit

from pensieve.app.screen import has_screen, open_in_browser
from pensieve.cli.asking import ask_secret
from pensieve.cli.terminal import harmless, print_json, styled, tell
from pensieve.cli.workspace import project_for, report
from pensieve.client.workspace import connecting, preparing, store, syncing
from pensieve.client.workspace.callback import Callback
from pensieve.client.workspace.project import (
    RC_NAME,
    Project,
    nearest_rc,
    project_of,
    read_rc,
    server_origin,
)
from pensieve.client.workspace.store import Credential
from pensieve.core.errors import InvalidRequestError

_MOST_LINE_BYTES = 10_000


def connect(arguments: Namespace) -> None:
    project = project_for(arguments)
    credential = _connect(project, _token(arguments), arguments)
    if arguments.json:
        print_json(_who(project, credential))
    else:
        print(harmless(f"Connected to {project.label} as {_named(credential)}."))
        print(styled("`pensieve sdk sync` writes its SDK.", "dim"))


def setup(arguments: Namespace) -> None:
    here, token = Path.cwd().resolve(), _token(arguments)
    if not (rc := nearest_rc(here) if arguments.server is None else here / RC_NAME):
        raise InvalidRequestError(
            "Say which server: pensieve setup --server URL. The personal daemon needs no setup, "
            "and `pensieve connect` chooses the agent there."
        )
    values = read_rc(rc)
    if arguments.server is not None:
        values["server"] = server_origin(arguments.server)
    project = project_of(rc, values, arguments.data, arguments.port)
    store.check(project)
    done: dict[str, bool] = {}

    def step(name: str, had_work: bool, text: str) -> None:
        done[name] = had_work
        if not arguments.json:
            mark = styled("done   ", "good") if had_work else styled("already", "dim")
            print(f"{mark} {harmless(text)}", flush=True)

    def write_rc() -> None:
        step("config", preparing.write_rc(rc, values), f"{rc} names {project.label}")

    # A mistyped address must not take the place of one that works.
    if is_new := not rc.exists():
        write_rc()
    step("gitignore", preparing.ignore_store(project, rc.parent), f"git ignores {project.store}")
    kept = connecting.working_credential(project, token, arguments.agent)
    credential = kept or _connect(project, token, arguments)
    if not is_new:
        write_rc()
    step("connect", not kept, f"connected as {_named(credential)}")
    synced = syncing.sync(project, credential)
    facts = report(synced, syncing.link(project, synced, rc.parent))
    step("sdk", synced.has_changed, f"the SDK has {', '.join(facts['services'])}: {synced.entry}")
    if arguments.json:
        print_json(facts | _who(project, credential) | {"config": str(rc), "changed": done})


def _token(arguments: Namespace) -> str | None:
    token: str | None = ask_secret("Token") if arguments.token == "-" else arguments.token
    return None if token is None else connecting.tidy(token)


def _connect(project: Project, token: str | None, arguments: Namespace) -> Credential:
    def show(link: str, callback: Callback) -> None:
        opens = not arguments.no_browser and has_screen(os.environ)
        lead = "If no browser opens, use this link" if opens else "Open this link in a browser"
        tell(f"{lead}, choose an agent and press Allow:\n\n  {link}\n")
        if opens:
            open_in_browser(link)
        elif sys.stdin.isatty():
            tell("A browser on another machine ends on a page that fails. Paste its address here.")
            threading.Thread(target=_take_pasted, args=(callback,), daemon=True).start()

    address = urlsplit(project.server or "")
    if address.scheme == "http" and not _is_loopback(address.hostname or ""):
        tell(f"{project.server} is plain HTTP, so the token crosses the network unencrypted.")
    return connecting.connect(project, token, show)


def _is_loopback(host: str) -> bool:
    return host in ("localhost", "::1", "127.0.0.1") or host.endswith(".localhost")


def _take_pasted(callback: Callback) -> None:
    # A thread left inside `sys.stdin` would hold its lock as Python exits.
    while line := os.read(0, _MOST_LINE_BYTES):
        if callback.offer(line.decode(errors="replace")):
            return
        tell(f"That is not it. The address begins with {callback.uri}?")


def _named(credential: Credential) -> str:
    return f"{credential.name} ({credential.agent})"


def _who(project: Project, credential: Credential) -> dict[str, str | None]:
    return {"server": project.server, "agent": credential.agent, "name": credential.name}
