"""The commands that set Pensieve up and run it."""

from __future__ import annotations

from argparse import SUPPRESS

from pensieve.cli.commands.common import NO_OPEN, command, group
from pensieve.cli.commands.workspace import add_agent, add_ways_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands

SHELLS = ("bash", "zsh", "fish")


def add_setup(commands: Commands) -> None:
    setup = command(commands, "setup", "setup.setup", "choose what is read, or join a workspace")
    setup.add_argument(
        "sources",
        nargs="*",
        metavar="source",
        help="threads, recommended, memory, ids, folders, images, video or audio; none lists them",
    )
    setup.add_argument("--server", metavar="URL", help="make this folder a project of that server")
    add_ways_in(setup)
    add_agent(setup)
    forget = command(commands, "forget", "setup.forget", "erase a session or a text for good")
    forget.add_argument("id", nargs="?", help="a session's id")
    forget.add_argument("--text", help="a text to erase wherever it is; - reads it from stdin")
    forget.add_argument("--dry-run", action="store_true", help="only say what would be erased")
    forget.add_argument("--yes", action="store_true", help="do not ask first")


def add_repo(commands: Commands) -> None:
    actions = group(commands, "repo", "choose what is indexed")
    for name, text in (
        ("status", "say whether a repo or folder is indexed, and what was skipped"),
        ("index", "index a repo or folder, and keep it current"),
        ("skip", "stop syncing it, and keep what is indexed"),
        ("remove", "drop it from the index; it stays on disk"),
    ):
        action = command(actions, name, f"sources.{name}", text)
        action.add_argument("path", nargs="?", default=".", help="default: the current folder")


def add_connections(commands: Commands) -> None:
    actions = group(commands, "connections", "collect tickets, messages and pages")
    command(actions, "list", "connections.list_connections", "list them, with their states")
    add, login, tools, on, off, remove, collect = (
        command(actions, name, f"connections.{function or name}", text)
        for name, function, text in (
            ("add", "", "add an MCP server or a known service, and switch it on"),
            ("login", "", "sign in to one in the browser, and switch it on"),
            ("tools", "", "ask a server for its tools, and say which only read"),
            ("on", "switch", "switch one on"),
            ("off", "switch", "switch one off"),
            ("remove", "", "forget one, and its credentials"),
            ("collect", "", "collect now, and return when done"),
        )
    )
    for parser in (add, login, tools, on, off, remove):
        parser.add_argument("name")
    collect.add_argument("name", nargs="?", help="default: all that are on")
    on.set_defaults(on=True)
    off.set_defaults(on=False)
    add.usage = "%(prog)s NAME [options] [-- COMMAND…]"
    add.epilog = "These names need no URL or command: jira linear asana github slack notion "
    add.epilog += "hubspot granola"
    add.add_argument("--url", help="the server's address")
    for flag, metavar, text in (
        ("--header", "'NAME: VALUE'", "with a URL; a name alone reads the value from stdin"),
        ("--env", "NAME=VALUE", "with a command; a name alone takes this shell's value, or stdin"),
    ):
        add.add_argument(flag, metavar=metavar, action="append", help=text)
    add.add_argument("--token", action="store_true", help="read a token or API key from stdin")
    login.add_argument("--no-open", action="store_true", default=SUPPRESS, help=NO_OPEN)
    login.add_argument(
        "--client-id", metavar="ID", default="", help="of an app that you registered"
    )
    login.add_argument("--client-secret", action="store_true", help="read its secret from stdin")
    login.add_argument("--redirect-uri", metavar="URL", default="", help="its loopback callback")
    remove.add_argument("--delete-items", action="store_true", help="delete what it collected too")


def add_agents(commands: Commands) -> None:
    integrate = command(commands, "integrate", "integrate.integrate", "connect your coding agents")
    integrate.add_argument(
        "names", nargs="*", metavar="name", help="recommended, agents or add-ons; none lists them"
    )
    integrate.add_argument("--remove", action="store_true", help="take out what was added")
    integrate.add_argument("--dry-run", action="store_true", help="only show the diff")
    hook = command(commands, "hook", "hook.run", "answer an agent's hook on stdin", json=False)
    hook.add_argument("event", help="start, prompt, edit, stop or end")
    hook.add_argument("--agent", metavar="NAME", default="claude", help="whose hook it is")


def add_models(commands: Commands) -> None:
    actions = group(commands, "models", "choose the model that searches by meaning")
    command(actions, "list", "models.list_models", "list the models, and show the progress")
    use = command(actions, "use", "models.use", "search by meaning with a model")
    use.add_argument("model", help="a listed name, a folder, or an embeddings server's URL")
    use.add_argument("--name", default="", help="with a URL: the model to ask the server for")
    use.add_argument("--key", action="store_true", help="with a URL: read its key from stdin")
    remove = command(actions, "remove", "models.remove", "delete a model and its vectors")
    remove.add_argument("model")
    remove.add_argument("--name", default="", help="with a URL: the name that it was used with")


def add_work(commands: Commands) -> None:
    actions = group(commands, "work", "have summaries written")
    command(actions, "status", "work.status", "show the engine, and the jobs that wait")
    use = command(actions, "use", "work.use", "choose what writes them")
    use.add_argument("engine", help="agent, builtin, cli or server")
    use.add_argument("target", nargs="?", help="for cli a template or a command; for server a URL")
    use.add_argument("--model", metavar="NAME", help="the model to use")
    use.add_argument("--key", action="store_true", help="with a server: read its key from stdin")
    use.add_argument(
        "--env", metavar="NAME", action="append", help="with cli: also pass on this variable"
    )
    run = command(actions, "run", "work.run", "return when the engine has done every job")
    run.add_argument("--again", action="store_true", help="first delete every summary")


def add_scope(commands: Commands) -> None:
    actions = group(commands, "scope", "name a set of sources for agents to search")
    command(actions, "list", "configure.list_scopes", "list the saved scopes")
    save = command(actions, "save", "configure.save_scope", "create or replace a scope")
    save.add_argument("name")
    save.add_argument(
        "sources", nargs="+", metavar="source", help="a folder, or an id like repos/~/code/app"
    )
    command(actions, "delete", "configure.delete_scope", "delete a scope").add_argument("name")


def add_settings(commands: Commands) -> None:
    actions = group(commands, "settings", "show or change settings")
    command(actions, "list", "configure.list_settings", "print the settings in force")
    change = command(actions, "set", "configure.set_setting", "change a setting")
    change.add_argument("name")
    change.add_argument("value", help="JSON, or a plain string")
    command(actions, "unset", "configure.unset_setting", "restore a default").add_argument("name")


def add_app(commands: Commands) -> None:
    demo = command(commands, "demo", "demo.demo", "try the app on made-up repos and sessions")
    demo.add_argument("--no-open", action="store_true", default=SUPPRESS, help=NO_OPEN)
    demo.add_argument(
        "--folder", metavar="DIR", help="keep the sample here (default: a temporary folder)"
    )
    actions = group(commands, "service", "start Pensieve when you log in")
    for name, text in (
        ("install", "start Pensieve now, and at every login"),
        ("remove", "no longer start it at login"),
        ("status", "say whether it starts at login, and whether it is running"),
    ):
        command(actions, name, f"service.{name}", text)


def add_backup(commands: Commands) -> None:
    backup = command(commands, "backup", "backup.backup", "save all durable data in one file")
    backup.add_argument("file", help="a new file, or a folder to make one in")
    restore = command(commands, "restore", "backup.restore", "fill the data folder from a backup")
    restore.add_argument("file", help="one that `pensieve backup` made")
    restore.add_argument("--replace", action="store_true", help="move what is there aside")
    for parser, which in ((backup, "its"), (restore, "an empty")):
        parser.epilog = "Give the database's password in PGPASSWORD."
        parser.add_argument(
            "--database", metavar="URL", help=f"for a team's server, {which} PostgreSQL"
        )
        parser.add_argument("--store", metavar="PLACE", help="and the store of its files")


def add_daemon(commands: Commands) -> None:
    command(commands, "status", "workspace.status", "show the daemon, sources and workspace")
    sync = command(commands, "sync", "sources.sync", "read every source, and return when done")
    sync.add_argument(
        "--vectors", action="store_true", help="switch search by meaning on, and wait for it too"
    )
    command(commands, "stop", "daemon.stop", "stop the daemon")
    command(commands, "doctor", "daemon.doctor", "say what is wrong, and how to mend it")
    mcp = command(commands, "mcp", "mcp.serve", "serve MCP on stdin and stdout", json=False)
    mcp.add_argument(
        "--scope", default="auto", help="a saved scope, or all (default: the repo it starts in)"
    )
    mcp.add_argument("--all-tools", action="store_true", help="add the tools that manage Pensieve")
    completion = command(
        commands,
        "completion",
        "configure.completion",
        "print a shell completion script",
        json=False,
    )
    completion.add_argument("shell", choices=SHELLS)
