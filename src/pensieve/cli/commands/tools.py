"""`pensieve tools`."""

from __future__ import annotations

from argparse import ArgumentParser

from pensieve.cli.commands.common import command, group

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands

_DOCUMENT = "an OpenAPI document: a file, a URL, or - for stdin"


def add_tools(commands: Commands) -> None:
    actions = group(commands, "tools", "register the tools that agents call, and grant them")
    command(actions, "list", "tools.list_tools", "list the tools that you manage")
    add, show, edit, refresh, remove, grant, revoke, calls = (
        command(actions, name, f"tools.{name}", text)
        for name, text in (
            ("add", "register an OpenAPI service or an MCP server"),
            ("show", "show a tool's methods and grants, or one method's schemas"),
            ("edit", "change a tool's name, description, address or credential"),
            ("refresh", "read a tool's methods again"),
            ("remove", "delete a tool, with its credential and grants"),
            ("grant", "let an agent call a tool, or some of its methods"),
            ("revoke", "take a tool, or some of its methods, from an agent"),
            ("calls", "show the log of calls, newest first"),
        )
    )
    add.add_argument("name", help="the service's name in the SDK, such as dog-api")
    add.usage = "%(prog)s NAME (--openapi DOCUMENT | --mcp URL | -- COMMAND…) [options]"
    for parser in (show, edit, refresh, remove, grant, revoke):
        parser.add_argument("tool", help="its name or id")
    show.add_argument("method", nargs="?")
    edit.add_argument("--name", help="a new name")
    edit.add_argument("--method", help="the method that --description is for")
    refresh.add_argument("--openapi", metavar="DOCUMENT", help=_DOCUMENT)
    for parser in (add, edit):
        _add_settings(parser)
    for parser in (grant, revoke):
        parser.add_argument("agent", help="its name or id")
        parser.add_argument("methods", nargs="*", metavar="method", help="default: the whole tool")
    grant.add_argument("--only", nargs="+", metavar="METHOD", help="these, and none granted before")
    for name in ("agent", "tool", "method"):
        calls.add_argument(f"--{name}", metavar="NAME", help=f"only this {name}'s")
    calls.add_argument("--outcome", choices=("ok", "refused", "invalid", "failed", "unfinished"))
    calls.add_argument("--limit", type=int, metavar="N", help="default: 50")
    calls.add_argument("--before", metavar="ID", help="only those older than this call")


def _add_settings(parser: ArgumentParser) -> None:
    for flag, metavar, text in (
        ("--openapi", "DOCUMENT", _DOCUMENT),
        ("--url", "URL", "the API's base URL, in place of the document's"),
        ("--mcp", "URL", "an MCP server's address"),
        ("--description", "TEXT", "what agents read about it"),
    ):
        parser.add_argument(flag, metavar=metavar, help=text)
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="of a call (default: 60)")
    reach = parser.add_mutually_exclusive_group()
    for flag, value, text in (
        ("--allow-private", True, "on a team's server, let it be at a private address"),
        ("--public-only", False, "take that back"),
    ):
        reach.add_argument(flag, dest="allow_private", action="store_const", const=value, help=text)
    entry = parser.add_argument_group("credential", "The secret is asked for, or read from stdin.")
    kinds = entry.add_mutually_exclusive_group()
    kinds.add_argument("--bearer", action="store_true", help="a token")
    for flag, metavar, text in (
        ("--basic", "USER", "a user and a password"),
        ("--header", "NAME", "a key in this header"),
        ("--query", "NAME", "a key in this query parameter"),
        ("--client-id", "ID", "OAuth client credentials, with --token-url"),
    ):
        kinds.add_argument(flag, metavar=metavar, help=text)
    kinds.add_argument("--oauth", action="store_true", help="sign in to an MCP server, in the app")
    kinds.add_argument("--no-credential", action="store_true", help="remove the credential")
    entry.add_argument("--token-url", metavar="URL", default="", help="the token endpoint")
    entry.add_argument("--scopes", metavar="'A B'", default="", help="the OAuth scopes to ask for")
    entry.add_argument(
        "--env",
        metavar="NAME=VALUE",
        action="append",
        help="with a command; a name alone takes this shell's value, or stdin",
    )
