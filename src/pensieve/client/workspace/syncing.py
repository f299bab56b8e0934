"""Keeps the SDK in a project's store."""

import json
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pensieve.client.workspace import folders, selection, store
from pensieve.client.workspace.generating import python, tree
from pensieve.client.workspace.generating.services import OWN, read_services
from pensieve.client.workspace.generating.shapes import Service
from pensieve.client.workspace.manifest import NAME, Manifest, read_manifest, specs_in, usual_agent
from pensieve.client.workspace.project import Project
from pensieve.client.workspace.session import credential_for
from pensieve.client.workspace.store import Credential
from pensieve.core.build import VERSION, last_changed
from pensieve.core.errors import SettingsError
from pensieve.core.paths import write_private

NODE_LINK = "node_modules/@pensieve/sdk"
_STAMP = "sdk.stamp"


@dataclass(frozen=True, slots=True)
class Synced:
    agent: str
    entry: Path
    services: list[Service]
    has_changed: bool


def sync(project: Project, credential: Credential) -> Synced:
    """Ask the server for the agent's services, and write them."""
    from pensieve.client.workspace.rpc import Rpc

    with Rpc(project, credential) as rpc:
        specs = specs_in(rpc.patiently("agent.sdk.specs"))
    manifest, services = Manifest(project.key, credential.agent, specs), read_services(specs)
    if has_changed := not (_is_as_written(project) and manifest == read_manifest(project)):
        _write(project, manifest, services)
    return Synced(manifest.agent, project.sdk / "index.ts", services, has_changed)


def ready(project: Project, agent: str | None) -> str:
    """Have an SDK to run with, and return its agent. The server is asked only if there is none."""
    manifest = read_manifest(project)
    credential = credential_for(project, agent or usual_agent(project, manifest))
    if manifest and manifest.agent == credential.agent:
        restore(project, manifest)
    else:
        sync(project, credential)
    return credential.agent


def restore(project: Project, manifest: Manifest) -> None:
    """Write the SDK again unless it is as we left it, so that a clone's code never runs."""
    if not _is_as_written(project):
        _write(project, manifest, read_services(manifest.specs))


def _write(project: Project, manifest: Manifest, services: list[Service]) -> None:
    chosen = selection.encode(project, manifest.agent)
    ask = [sys.executable, "-P", "-Xutf8", "-m", "pensieve.client.workspace", chosen]
    files = tree.render(services, ask) | {NAME: manifest.text()}
    _refuse_anothers(project)
    with store.writing(project):
        folders.replace(project.sdk, files)
        write_private(str(project.store / _STAMP), _stamp(project))


def _stamp(project: Project) -> str:
    salt = f"{sys.executable} {VERSION} {last_changed()} {selection.encode(project, '')}"
    return folders.fingerprint(project.sdk, salt)


def _is_as_written(project: Project) -> bool:
    path = project.store / _STAMP
    with suppress(OSError):
        return path.is_file() and path.read_bytes() == _stamp(project).encode()
    return False


def _refuse_anothers(project: Project) -> None:
    """A `home` that has a folder called sdk in it must not cost anyone that folder."""
    sdk = project.sdk
    if sdk.is_symlink():
        raise SettingsError(f"{sdk} is a link, which Pensieve does not follow. Delete it.")
    if not sdk.exists() or (sdk.is_dir() and not any(sdk.iterdir())):
        return
    if project.is_store_outside and not read_manifest(project):
        raise SettingsError(
            f"{sdk} lies outside the project and is not the SDK of {project.label}, so it was left "
            'as it is. Delete it, or set another "home" in .pensieverc.json.'
        )
    with suppress(OSError, ValueError, KeyError, TypeError):
        if json.loads((sdk / "package.json").read_bytes())["name"] == "@pensieve/sdk":
            return
    if project.store.name != ".pensieve":
        raise SettingsError(f"{sdk} is not Pensieve's, and was left as it is. Move it away.")


def link(project: Project, synced: Synced, folder: Path) -> dict[str, str | None]:
    """Let compilers and editors find the SDK. Return each link, with the reason if it failed."""
    links = {NODE_LINK: project.sdk}
    # Tables and Files come with `pensieve.sdk` itself.
    if any(each.tool_id not in OWN for each in synced.services):
        links[python.PACKAGE] = project.sdk / tree.PYTHON_FOLDER
    return {name: folders.link(folder.resolve(), name, target) for name, target in links.items()}
