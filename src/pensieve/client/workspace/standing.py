"""What a folder can do in its workspace just now. Asking changes nothing, and starts nothing."""

import platform
import subprocess
from importlib.metadata import version
from typing import Any

from pensieve.client import launcher
from pensieve.client.workspace.failures import NotConnectedError
from pensieve.client.workspace.manifest import read_manifest
from pensieve.client.workspace.project import Project, find_project
from pensieve.client.workspace.session import connected
from pensieve.client.workspace.store import Credential
from pensieve.core.errors import PensieveError
from pensieve.core.paths import HOST, DataFolder
from pensieve.core.programs import startable

_SECONDS = 3


def standing(data: str | None, port: str | None) -> dict[str, Any]:
    """A problem is reported, and never raised."""
    facts: dict[str, Any] = dict.fromkeys(("config", "store", "server", "sdk", "problem"))
    facts |= {"personal": False, "reachable": False, "agents": []}
    facts["runtimes"] = {"deno": version("deno"), "python": platform.python_version()}
    try:
        project = find_project(".", data, port)
        facts |= {"config": project.rc and str(project.rc), "store": str(project.store)}
        facts |= {"server": _running_at(project), "personal": not project.server}
        if manifest := read_manifest(project):
            names = [each["service"]["name"] for each in manifest.specs]
            entry = str(project.sdk / "index.ts")
            facts["sdk"] = {"entry": entry, "agent": manifest.agent, "services": names}
        known = connected(project)
        facts["agents"] = [{"id": c.agent, "name": c.name, "state": "unchecked"} for c in known]
        if project.server:
            _knock(project.server)
        if facts["server"]:
            facts["reachable"] = True
            for agent, credential in zip(facts["agents"], known, strict=True):
                agent |= _check(project, credential)
    except (PensieveError, OSError) as error:
        facts["problem"] = str(error).partition(" `pensieve status`")[0]
    return facts


def node_version() -> str | None:
    """Scripts run without Node, but `tsc` and other runners use it."""
    try:
        command = startable(["node", "--version"])
        done = subprocess.run(command, input=b"", capture_output=True, timeout=_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip().removeprefix("v")


def _running_at(project: Project) -> str | None:
    daemon = None if project.server else launcher.find(DataFolder(project.data))
    return f"http://{HOST}:{daemon.port}" if daemon else project.server


def _knock(origin: str) -> None:
    from pensieve.client.workspace.rpc import complaint, http_client, send

    with http_client(_SECONDS) as http:
        if not (response := send(http, origin, "GET", "/healthz")).is_success:
            raise PensieveError(f"{origin} does not answer as it should: {complaint(response)}")


def _check(project: Project, credential: Credential) -> dict[str, Any]:
    from pensieve.client.workspace.rpc import Rpc

    with Rpc(project, credential, _SECONDS) as rpc:
        try:
            who = rpc.call("agent.whoami")
        except NotConnectedError:
            return {"state": "refused"}
    return {"state": "connected", "scopes": who.get("scopes") if isinstance(who, dict) else None}
