"""A project and an agent in one string, which `pensieve run` and the SDK hand on."""

import json
from pathlib import Path

from pensieve.client.workspace.project import Project

VARIABLE = "PENSIEVE_RUN"


def encode(project: Project, agent: str) -> str:
    return json.dumps([project.server, str(project.store), project.data, project.port, agent])


def decode(text: str) -> tuple[Project, str]:
    server, store, data, port, agent = json.loads(text)
    return Project(None, server, Path(store), data, port), agent
