"""Decides where a call goes, and as which agent."""

import json
from dataclasses import replace
from pathlib import Path

from pensieve.client import launcher
from pensieve.client.connection import decode
from pensieve.client.workspace import store
from pensieve.client.workspace.project import Project
from pensieve.client.workspace.store import Credential
from pensieve.core.paths import HOST, DataFolder

LOCAL_AGENT = "local"
SCOPES = ("tools", "tables", "files")


def reach(project: Project, *, is_first: bool = True) -> str:
    """Return the server's origin. The personal daemon is started if need be."""
    return project.server or f"http://{HOST}:{personal_daemon(project, is_first).port}"


def personal_daemon(project: Project, is_first: bool = True) -> launcher.Daemon:
    return launcher.ensure(DataFolder(project.data), project.port, [], replace_outdated=is_first)


def connected(project: Project) -> list[Credential]:
    """On the personal daemon, the data folder's agents stand in, and last of all the local one."""
    known = store.credentials(project)
    if known or project.server:
        return known
    personal = replace(project, rc=None, store=Path(project.data))
    return store.credentials(personal) or store.credentials(_local(project))


def credential_for(project: Project, agent: str | None = None) -> Credential:
    known = connected(project)
    if not (project.server or store.matching(known, agent)) and agent in (None, LOCAL_AGENT):
        known = _connect_local_agent(_local(project))
    return store.choose(project, known, agent)


def refusal(project: Project, agent: str) -> str:
    return (
        f"{agent} is not connected to {project.label}. Run: pensieve connect\n"
        "The server refuses its token, which may have been revoked."
    )


def _local(project: Project) -> Project:
    """Its token is kept apart, so that it gives way to an agent that a person connects."""
    return replace(project, rc=None, store=Path(project.data, "local-agent"))


def _connect_local_agent(project: Project) -> list[Credential]:
    """Whoever can read the daemon's token owns it, so there is nobody else to ask."""
    daemon = personal_daemon(project)
    with store.writing(project):
        if not store.credentials(project):
            body = json.dumps({"name": LOCAL_AGENT, "scopes": SCOPES}).encode()
            made = decode(*daemon.send("POST", "/api/v1/access/tokens", body))
            store.save(project, Credential(made["agent"], LOCAL_AGENT, made["token"]))
    return store.credentials(project)
