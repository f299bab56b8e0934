"""This installation, and every connection that it can make to another machine."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from pensieve.agents.registry import AGENTS
from pensieve.app.connections import registry
from pensieve.app.insights.writing import permission
from pensieve.app.meaning.choice import chosen_server, is_on
from pensieve.app.people.pictures import HOSTS as PICTURE_HOSTS
from pensieve.app.releases import Release, Releases
from pensieve.app.work.engines.templates import TEMPLATES
from pensieve.core.build import VERSION
from pensieve.core.paths import DataFolder, real
from pensieve.core.settings import Settings
from pensieve.mcp_client.secrets import shown
from pensieve.workspace.broker.records import Tool


@dataclass(frozen=True, slots=True)
class Connection:
    name: str
    setting: str
    """The switch that allows it."""
    on: bool
    hosts: list[str]
    when: str
    sends: str
    connection: str = ""
    """In place of a setting: the name under which `pensieve connections` switches it."""


@dataclass(frozen=True, slots=True)
class Edition:
    """All that a lesser token is told. The rest names the user's folders, servers and tools."""

    version: str = VERSION


@dataclass(frozen=True, slots=True)
class About:
    version: str
    platform: str
    home: str
    data: str
    sample: bool
    """This is `pensieve demo`, and everything in it is made up."""
    agents: dict[str, str]
    """Each agent's name, by its id."""
    release_repo: str
    release: Release
    connections: list[Connection]


def about(
    data: DataFolder,
    settings: Settings,
    releases: Releases,
    collected: Sequence[registry.Connection],
    tools: Sequence[Tool],
    of_evidence: list[str],
    *,
    is_sample: bool,
) -> About:
    return About(
        version=VERSION,
        platform=sys.platform,
        home=real("~"),
        data=data.path,
        sample=is_sample,
        agents={agent.id: agent.label for agent in AGENTS.values()},
        release_repo=releases.repo,
        release=releases.last,
        connections=[
            *_connections(settings, releases.repo),
            _to_model(settings),
            _to_engine(settings),
            *(_to_service(c, settings) for c in collected if c.is_on and c.way != "sessions"),
            *map(_to_tool, tools),
            *([_for_evidence(of_evidence)] if of_evidence else []),
        ],
    )


def _connections(settings: Settings, release_repo: str) -> list[Connection]:
    """Whatever reaches the network belongs here: the privacy page is drawn from this list."""
    github = ["github.com", os.environ.get("GH_HOST", ""), *settings.github_hosts]
    return [
        Connection(
            "Pull requests",
            "pull_requests",
            settings.pull_requests,
            list(dict.fromkeys(filter(None, github))),
            "After setup: every minute for a repo with unfinished threads, else once a day.",
            "The names of the repo and its branches, through your own gh and its login.",
        ),
        Connection(
            "People's pictures",
            "people_pictures",
            settings.people_pictures,
            [host for hosts in PICTURE_HOSTS.values() for host in hosts],
            "Only while a connection to Slack or GitHub is on: once a month for each person shown.",
            "A request for the picture, with no credentials. For GitHub it has their login.",
        ),
        Connection(
            "Team memory",
            "memory_server",
            bool(settings.memory_server),
            [settings.memory_server or "The server that you give to `pensieve memory connect`"],
            "Whenever you or an agent read or write memory.",
            "Its token, pages, journal entries and questions, such as a session's first prompt.",
        ),
        Connection(
            "New releases",
            "check_for_updates",
            settings.check_for_updates,
            [release_repo] if release_repo else [],
            "While this is on, at each start and then daily. Also when you press Check now.",
            "A request for the repo's tags, through git. Nothing about your work.",
        ),
    ]


def _to_service(connection: registry.Connection, settings: Settings) -> Connection:
    server, hours = connection.server, settings.connections_every_hours
    to = shown(server) if server else f"{os.environ.get('GH_HOST') or 'github.com'}, through gh"
    return Connection(
        f"The connection {connection.name}",
        "",
        True,
        [f"Whatever {to} contacts" if server and server.command else to],
        f"Every {hours:g} hours, and when you ask." if hours else "When you ask.",
        "Its credentials, and requests to read: searches, dates and the keys of tickets.",
        connection.name,
    )


def _to_tool(tool: Tool) -> Connection:
    """It has no switch: it is contacted until it is deleted, in the Workspace tab."""
    hosts = [f"Whatever {tool.target} contacts" if tool.is_command else tool.target]
    hosts += [tool.document_url] * bool(tool.document_url)
    hosts += ["its OAuth provider"] * (tool.credential in ("oauth", "client_credentials"))
    when = "When an agent that you granted it to calls it, and when you try or refresh it."
    sends = "Its credential, and the arguments of each call."
    return Connection(f"The tool {tool.name}", "", True, hosts, when, sends)


def _for_evidence(hosts: list[str]) -> Connection:
    when = "The store, whenever evidence is written or read. An issuer, when a job shows its token."
    sends = "To the store: evidence, with known secrets masked. To an issuer: a request for keys."
    return Connection("Evidence", "", True, hosts, when, sends)


def _hub() -> str:
    return urlsplit(os.environ.get("HF_ENDPOINT") or "https://huggingface.co").netloc


def _to_engine(settings: Settings) -> Connection:
    engine, hosts = settings.text_engine, ["The engine that you choose in Settings → Models"]
    when = "For each of the latest sessions, once it has gone quiet."
    when += " For the journal: each new part of a session." * (settings.memory and settings.journal)
    sends = "Its prompts and replies, edited files' names and commits, with known secrets masked."
    if permission(settings) == "on":
        when += " For topics, projects and teammates: up to 50 jobs, each at most once a day."
        sends += (
            " For insights: projects' and files' names, topics' key words, sessions' titles, and "
            "the subjects of everyone's commits, without their authors."
        )
    sends += " To plan how to read a connected server: its read-only tools' descriptions, no item."
    if engine == "builtin":
        hosts, when = [_hub()], "Once for each model that you choose, to download it."
        sends = "A request for the model's files. Nothing about your work."
    elif engine == "cli":
        template = TEMPLATES.get(settings.engine_command.strip())
        hosts = [f"The model provider of {template.label if template else 'your command'}"]
    elif engine == "server":
        with suppress(ValueError):
            hosts = [urlsplit(settings.engine_url.strip()).netloc.rpartition("@")[2]]
    return Connection("Summaries", "text_engine", engine != "agent", hosts, when, sends)


def _to_model(settings: Settings) -> Connection:
    hub = _hub()
    hosts, when = [hub], "Once for each model that you choose, to download it."
    sends = "A request for the model's files. Nothing about your work."
    if model := chosen_server(settings):
        hosts = [urlsplit(model.url).netloc, *[hub] * bool(settings.media)]
        when = "Whenever a file or a session changes, and at each search."
        sends = "Your queries, and the text of everything that is indexed, to the server you chose."
    return Connection("Search by meaning", "search_by_meaning", is_on(settings), hosts, when, sends)
