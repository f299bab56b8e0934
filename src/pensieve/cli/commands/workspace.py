"""The commands by which a folder acts as one of a workspace's agents."""

from __future__ import annotations

from argparse import REMAINDER, ArgumentParser

from pensieve.cli.commands.common import command, group

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands


def add_ways_in(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--token",
        nargs="?",
        const="-",
        help="an agent's token, in place of the browser; - is stdin",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the link to open")


def add_agent(parser: ArgumentParser) -> None:
    parser.add_argument("--agent", metavar="ID", help="which agent, if several are connected")


def add_workspace(commands: Commands) -> None:
    add_ways_in(command(commands, "connect", "joining.connect", "act as an agent of a workspace"))
    actions = group(commands, "sdk", "generate the typed client of an agent's tools")
    sync = command(actions, "sync", "workspace.sync", "write the SDK, in TypeScript and Python")
    sync.add_argument("--no-link", action="store_true", help="leave no link in this folder")
    run = command(commands, "run", "workspace.run", "run a script that uses the SDK", json=False)
    run.add_argument("file", help="a .ts or .py file")
    run.add_argument("arguments", nargs=REMAINDER, metavar="args", help="the script's own")
    rpc = command(commands, "rpc", "workspace.rpc", "call the workspace, and print the result")
    rpc.add_argument("method", help="agent.whoami, agent.sdk.specs or agent.sdk.tool.invoke")
    rpc.add_argument("params", nargs="?", help="JSON; - reads it from stdin")
    for parser in (sync, run, rpc):
        add_agent(parser)
