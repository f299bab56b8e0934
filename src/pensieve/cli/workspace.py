"""`sdk sync`, `run`, `rpc`, and the workspace's part of `status`."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pensieve.cli.terminal import client_for, harmless, print_json, styled, tell
from pensieve.client.workspace.project import RC_NAME, Project, find_project
from pensieve.core.build import VERSION
from pensieve.core.errors import DaemonError, InvalidRequestError, PensieveError, first_line
from pensieve.core.text import counted

if TYPE_CHECKING:
    from pensieve.client.workspace.syncing import Synced

_MOST_STDIN_BYTES = 16_000_000
_STATES = {
    "connected": "",
    "unchecked": "",
    "refused": ", whose token is refused: pensieve connect",
}


def project_for(arguments: Namespace) -> Project:
    return find_project(".", arguments.data, arguments.port)


def sync(arguments: Namespace) -> None:
    from pensieve.client.workspace import session, syncing

    project = project_for(arguments)
    synced = syncing.sync(project, session.credential_for(project, arguments.agent))
    links = {} if arguments.no_link else syncing.link(project, synced, Path())
    facts = report(synced, links)
    if arguments.json:
        print_json(facts)
    else:
        print(f"{counted(len(synced.services), 'service')}: {', '.join(facts['services'])}")
        print(harmless(facts["entry"]))


def report(synced: Synced, links: dict[str, str | None]) -> dict[str, Any]:
    """Tell of whatever was left out, and return the rest."""
    for name, why in links.items():
        if why:
            tell(f"{name} was not linked, since {why}. `pensieve run` works without it.")
    for each in synced.services:
        if each.untyped:
            tell(f"{each.name} has {counted(each.untyped, 'schema')} that could not be typed.")
    return {
        "entry": str(synced.entry),
        "agent": synced.agent,
        "services": [each.name for each in synced.services],
        "links": [name for name, why in links.items() if not why],
    }


def run(arguments: Namespace) -> None:
    from pensieve.client.workspace import running, syncing

    running.check_script(file := Path(arguments.file))
    project, agent = project_for(arguments), None
    try:
        agent = syncing.ready(project, arguments.agent)
    except PensieveError as error:
        if running.names_the_sdk(file):
            raise
        tell(f"pensieve: Running with no SDK. {error}")
    running.run(project, agent, file, arguments.arguments)


def rpc(arguments: Namespace) -> None:
    from pensieve.client.workspace.rpc import Rpc

    given = arguments.params or ""
    if given == "-":
        given = sys.stdin.buffer.read(_MOST_STDIN_BYTES + 1)
    if len(given) > _MOST_STDIN_BYTES:
        raise InvalidRequestError("The params are larger than 16 MB.")
    try:
        params = json.loads(given) if given.strip() else {}
    except (ValueError, RecursionError) as error:
        raise InvalidRequestError(f"The params are not JSON: {first_line(error)}") from None
    with Rpc.open(project_for(arguments), arguments.agent) as caller:
        print_json(caller.patiently(arguments.method, params))


def status(arguments: Namespace) -> None:
    from pensieve.cli.sources import overall_status
    from pensieve.client.workspace.standing import node_version, standing

    now, failure = {}, None
    try:
        if arguments.json:
            now = client_for(arguments).status()
        else:
            overall_status(arguments)
    except DaemonError as error:
        failure = error
    facts = standing(arguments.data, arguments.port)
    if failure:
        # A project that has a server has no need of the personal daemon.
        if facts["personal"] or not facts["server"]:
            raise failure
        tell(f"pensieve: {failure}")
    if arguments.json:
        print_json(now | {"workspace": facts})
    else:
        _print_standing(facts, node_version())


def _print_standing(facts: dict[str, Any], node: str | None) -> None:
    agents = [f"{each['name']} ({each['id']}){_STATES[each['state']]}" for each in facts["agents"]]
    remedy = f"run `pensieve setup --server {facts['server']}`"
    server = f"{facts['server']}, {'which answers' if facts['reachable'] else 'unreachable'}"
    if facts["personal"]:
        server = f"the personal daemon, {facts['server'] or 'which starts when it is called'}"
        remedy = "`pensieve run` connects one"
    deno, python = facts["runtimes"].values()
    rows = {
        "config": facts["config"] or f"no {RC_NAME} here or above",
        "store": facts["store"],
        "server": server,
        "agents": "; ".join(agents) or f"none: {remedy}",
        "sdk": facts["sdk"]["entry"] if facts["sdk"] else "none: `pensieve sdk sync` writes it",
        "runs": f"pensieve {VERSION}, Deno {deno}, Python {python}; "
        f"Node {node or 'is not installed, or needed'}",
    }
    print(f"\n{styled('Workspace', 'bold')}")
    for name, text in rows.items() if facts["store"] else ():
        print(f"  {styled(f'{name:<8}', 'dim')}{harmless(text)}")
    if facts["problem"]:
        print(f"  {styled(facts['problem'], 'bad')}")
