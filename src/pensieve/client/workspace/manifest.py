"""What an SDK was made from: the server, the agent and the specs."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pensieve.client.workspace.project import Project
from pensieve.client.workspace.session import connected
from pensieve.core.errors import PensieveError

NAME = "manifest.json"
Spec = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Manifest:
    server: str
    agent: str
    specs: list[Spec]

    def text(self) -> str:
        return json.dumps({"server": self.server, "agent": self.agent, "specs": self.specs})


def read_manifest(project: Project) -> Manifest | None:
    """One that is damaged, or is another server's, counts as none."""
    path = project.sdk / NAME
    with suppress(OSError, ValueError, RecursionError, PensieveError):
        match values := path.is_file() and json.loads(path.read_bytes()):
            case {"server": project.key, "agent": str(agent)}:
                return Manifest(project.key, agent, specs_in(values))
    return None


def usual_agent(project: Project, manifest: Manifest | None) -> str | None:
    """A script acts as the agent that its SDK was made for, while that one is connected."""
    is_connected = manifest and any(each.agent == manifest.agent for each in connected(project))
    return manifest.agent if manifest and is_connected else None


def specs_in(answer: object) -> list[Spec]:
    match answer:
        case {"specs": list(specs)} if all(map(_is_spec, specs)):
            return specs
    raise PensieveError("The server's specs are not in a form that this version can read.")


def _is_spec(spec: object) -> bool:
    match spec:
        case {
            "toolId": str(),
            "service": {"name": str()},
            "methods": list(methods),
            "types": dict(),
        }:
            return all(isinstance(m, dict) and isinstance(m.get("name"), str) for m in methods)
    return False
