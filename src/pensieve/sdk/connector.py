"""Connects a service to the project that a script runs in."""

import os
import sys
from functools import cached_property
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any, Protocol, TypeVar

from pensieve.client.workspace import selection
from pensieve.client.workspace.manifest import read_manifest, usual_agent
from pensieve.client.workspace.project import Project, find_project
from pensieve.client.workspace.rpc import Rpc
from pensieve.sdk.calling import Invoke

_Client = TypeVar("_Client", covariant=True)


class Service(Protocol[_Client]):
    def bind(self, invoke: Invoke) -> _Client: ...


class Connector:
    @staticmethod
    def create(service: Service[_Client], *, agent: str | None = None) -> _Client:
        """Return a service's client, as in `Connector.create(Tables)`.

        It connects at its first call, as `agent` or else as the one that the SDK was synced for.
        """
        project, running_as = _selected()
        return service.bind(_Line(project, agent or running_as).invoke)


class _Line:
    def __init__(self, project: Project, agent: str | None) -> None:
        self._project, self._agent = project, agent

    @cached_property
    def _rpc(self) -> Rpc:
        project = self._project
        return Rpc.open(project, self._agent or usual_agent(project, read_manifest(project)))

    def invoke(self, tool_id: str, method: str, params: object) -> Any:
        envelope = {"toolId": tool_id, "method": method, "params": params}
        return self._rpc.patiently("agent.sdk.tool.invoke", envelope)


def _selected() -> tuple[Project, str | None]:
    chosen = os.environ.get(selection.VARIABLE)
    return selection.decode(chosen) if chosen else (find_project(), None)


def load(name: str) -> ModuleType:
    """Import one of the workspace's services from the project's store."""
    from pensieve.client.workspace.generating import services, tree
    from pensieve.client.workspace.syncing import restore

    project, _ = _selected()
    manifest = read_manifest(project)
    files = dict(map(services.names_of, manifest.specs if manifest else ()))
    if not (manifest and name in files):
        raise ImportError(
            f"The SDK has no service {name}. It has {', '.join(files or services.OWN.values())}. "
            "Run `pensieve sdk sync` once the tool is granted to this agent."
        )
    restore(project, manifest)
    path = project.sdk / tree.python_path(files[name])
    loader = SourceFileLoader(f"pensieve.sdk.{name}", str(path))
    module = sys.modules[loader.name] = ModuleType(loader.name)
    loader.exec_module(module)
    return module
