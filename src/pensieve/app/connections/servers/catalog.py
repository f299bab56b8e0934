"""The services that Pensieve knows by name: where each is, and the ways to connect to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from pensieve.mcp_client.records import Server
from pensieve.mcp_client.secrets import package_of, program_of


@dataclass(frozen=True, slots=True)
class TokenWay:
    label: str
    help: str
    server: Server
    variable: str = ""
    """Where a local server takes it. Without one, it is sent as a bearer token."""

    def server_with(self, token: str) -> Server:
        if self.variable:
            environment = {**self.server.environment, self.variable: token}
            return replace(self.server, environment=environment)
        return replace(self.server, headers={"Authorization": f"Bearer {token}"})


@dataclass(frozen=True, slots=True)
class Connector:
    id: str
    label: str
    brings: str
    url: str = ""
    """Where a sign-in in the browser leads."""
    scopes: tuple[str, ...] | None = None
    app_help: str = ""
    """Where to register an app, for a service that signs in no other."""
    token: TokenWay | None = None
    is_tracker: bool = False
    misnames_issuer: bool = False
    """A client that holds it to RFC 8414 cannot sign in: cf.mcp.atlassian.com, slack.com."""
    packages: tuple[str, ...] = field(default=(), repr=False)
    """Local servers for it."""


def _npx(package: str, *arguments: str) -> Server:
    return Server(command=("npx", "-y", package, *arguments))


_LINEAR = "https://mcp.linear.app/mcp"
_SLACK_SCOPES = tuple(
    """search:read.public search:read.private search:read.mpim search:read.im search:read.users
    channels:history groups:history mpim:history im:history users:read users:read.email""".split()
)

CONNECTORS: Mapping[str, Connector] = {
    each.id: each
    for each in (
        Connector(
            *("jira", "Jira", "Issues assigned to you", "https://mcp.atlassian.com/v1/mcp"),
            is_tracker=True,
            misnames_issuer=True,
            packages=("mcp-atlassian",),
        ),
        Connector(
            *("linear", "Linear", "Issues assigned to you", _LINEAR, ("read",)),
            token=TokenWay(
                "API key",
                "Make a key with read access in Linear, under Settings → Security & access.",
                Server(_LINEAR),
            ),
            is_tracker=True,
        ),
        Connector(
            *("asana", "Asana", "Tasks assigned to you", "https://mcp.asana.com/v2/mcp"),
            app_help="Create an MCP app at app.asana.com/0/my-apps.",
            is_tracker=True,
        ),
        Connector(
            *("github", "GitHub", "Issues and pull requests that involve you"),
            token=TokenWay(
                "Personal access token",
                "That address offers no tool that writes.",
                Server("https://api.githubcopilot.com/mcp/readonly"),
            ),
            packages=("github-mcp-server",),
        ),
        Connector(
            *("slack", "Slack", "Messages and threads that involve you"),
            *("https://mcp.slack.com/mcp", _SLACK_SCOPES),
            app_help="Create an app at api.slack.com/apps, and switch its MCP access on.",
            token=TokenWay(
                "User token",
                "The token starts with xoxp-, and needs the search and history scopes.",
                _npx("slack-mcp-server@1.3.0", "--transport", "stdio"),
                "SLACK_MCP_XOXP_TOKEN",
            ),
            misnames_issuer=True,
            packages=("slack-mcp-server",),
        ),
        Connector(
            *("notion", "Notion", "Pages that changed lately", "https://mcp.notion.com/mcp"),
            token=TokenWay(
                "Integration token",
                "Make an integration that can only read, and share pages with it.",
                _npx("@notionhq/notion-mcp-server@2.5.2"),
                "NOTION_TOKEN",
            ),
            packages=("@notionhq/notion-mcp-server",),
        ),
        Connector(
            *("hubspot", "HubSpot", "Records that you own", "https://mcp.hubspot.com"),
            app_help="Create an MCP auth app in HubSpot, under Development.",
            token=TokenWay(
                "Private app token",
                "Give the app read scopes only.",
                _npx("@hubspot/mcp-server@0.4.0"),
                "PRIVATE_APP_ACCESS_TOKEN",
            ),
            packages=("@hubspot/mcp-server",),
        ),
        Connector("granola", "Granola", "Your meeting notes", "https://mcp.granola.ai/mcp"),
        Connector("drive", "Google Drive", "The files in your Drive for desktop folder"),
    )
}


def connector_of(server: Server) -> Connector | None:
    """By its host or its package, since a name can be anything."""
    if server.command:
        names = (program_of(server), package_of(server).partition("==")[0])
        bare = {name[:1] + name[1:].partition("@")[0] for name in names}
        return next((each for each in CONNECTORS.values() if bare & set(each.packages)), None)
    for each in CONNECTORS.values():
        if _host(server.url) == _host(each.url or (each.token.server.url if each.token else "")):
            return each if _host(server.url) else None
    return None


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
