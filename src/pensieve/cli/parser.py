"""Every command and flag. Help, shell completion and the manual's check come from here.

Each command names its function as `module.function`, so that only that module is imported.
"""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, Namespace

from pensieve.core.build import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import _SubParsersAction

    Commands = _SubParsersAction[ArgumentParser]

SHELLS = ("bash", "zsh", "fish")
FOLDER_ARGUMENTS = ("path", "data", "repos", "repo", "sources")
_THREAD_ID = "its id or the start of its session's, a branch, or a ticket's key"
_KINDS = "file, code, doc, session, memory, folder, repo, person, image, video or audio"
_NO_OPEN = "print the sign-in link, and open no browser"
_SEARCH_FLAGS = ("--json", "--no-wait", "--help", "-h")
_SEARCH_OPTIONS = ("--kind", "--limit", "--scope", "--data", "--port", "--repos")


def parse(argv: list[str]) -> Namespace:
    # Building every command's parser would cost a search a tenth of its time.
    parser = build_parser(only="search" if argv[:1] == ["search"] else None)
    argv, command = _split_off_command(argv)
    defaults = Namespace(data=None, port=None, repos=[], json=False, command=command)
    arguments, extra = parser.parse_known_args(_protect_query(argv), defaults)
    is_adding = arguments.run == "connections.add"
    if extra and is_adding:
        # The word is not repeated, since it may be a key.
        parser.exit(2, "pensieve: Put a server's command after --, or its address after --url.\n")
    if extra := extra or ([] if is_adding else command):
        is_unquoted = arguments.run == "search.search" and not extra[0].startswith("-")
        hint = " Put a query of several words in quotes." if is_unquoted else ""
        parser.exit(2, f"pensieve: {extra[0]!r} was not expected here.{hint}\n")
    return arguments


def _split_off_command(argv: list[str]) -> tuple[list[str], list[str]]:
    """Argparse loses the words after `--` when an option stands between them and the name."""
    at = argv.index("--") if "--" in argv else 0
    return (argv[:at], argv[at + 1 :]) if {"connections", "add"} <= {*argv[:at]} else (argv, [])


def _protect_query(argv: list[str]) -> list[str]:
    """Let a query start with a minus, as a pasted flag or an exclusion does."""
    if "search" not in argv or "--" in argv:
        return argv
    position = argv.index("search") + 1
    while position < len(argv):
        word = argv[position]
        if word in _SEARCH_OPTIONS:
            position += 2
        elif word in _SEARCH_FLAGS or word.partition("=")[0] in _SEARCH_OPTIONS:
            position += 1
        elif word.startswith("-") and word != "-":
            # To argparse a word that starts with a space is no option, and a query ignores it.
            return [*argv[:position], f" {word}", *argv[position + 1 :]]
        else:
            break
    return argv


def build_parser(only: str | None = None) -> ArgumentParser:
    parser = ArgumentParser(
        prog="pensieve",
        description="Search your code, documents and agent sessions, and finish what agents left. "
        "With no command, open the app in your browser.",
        allow_abbrev=False,
    )
    parser.set_defaults(run="daemon.serve")
    parser.add_argument("--version", action="version", version=f"pensieve {VERSION}")
    parser.add_argument("--no-open", action="store_true", help=_NO_OPEN)
    _add_json(parser)
    _add_global_options(parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="pensieve")
    _add_search(commands)
    if only != "search":
        managing = (
            _add_connections,
            _add_agents,
            _add_models,
            _add_work,
            _add_scope,
            _add_settings,
        )
        groups = (
            _add_reading,
            _add_people,
            _add_threads,
            _add_launches,
            _add_sessions,
            _add_setup,
            _add_repo,
        )
        for add in (*groups, *managing, _add_app, _add_daemon):
            add(commands)
    return parser


def _add_json(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--json", action="store_true", default=SUPPRESS, help="print one JSON value"
    )


def _add_global_options(parser: ArgumentParser) -> None:
    for flag, metavar, count, text in (
        ("--data", "DIR", None, "the data folder (default: $PENSIEVE_HOME, else ~/.pensieve)"),
        ("--port", "N", None, "the port for a new daemon (default: $PENSIEVE_PORT, else 8765)"),
        ("--repos", "PATH", "+", "more repos to index, until the daemon exits"),
    ):
        parser.add_argument(flag, metavar=metavar, nargs=count, default=SUPPRESS, help=text)


def _command(
    commands: Commands, name: str, run: str, text: str, *, json: bool = True
) -> ArgumentParser:
    description = f"{text[0].upper()}{text[1:]}."
    parser = commands.add_parser(name, help=text, description=description, allow_abbrev=False)
    parser.set_defaults(run=run)
    if json:
        _add_json(parser)
    _add_global_options(parser)
    return parser


def _group(commands: Commands, name: str, text: str) -> Commands:
    parser = commands.add_parser(name, help=text, description=f"{text[0].upper()}{text[1:]}.")
    return parser.add_subparsers(
        title="actions", metavar="ACTION", required=True, prog=f"pensieve {name}"
    )


def _add_search(commands: Commands) -> None:
    search = _command(commands, "search", "search.search", "find code, documents and sessions")
    search.epilog = (
        'Syntax: "exact words" -word kind:code ext:py in:path by:sam project:app '
        "since:3d until:2026-10-01"
    )
    search.add_argument("query", help="a name, a description or a message; - reads it from stdin")
    search.add_argument(
        "path", nargs="?", help="search only this folder, indexing it first if need be"
    )
    search.add_argument("--kind", metavar="K", help=_KINDS)
    search.add_argument(
        "--limit", metavar="N", type=int, default=10, help="the most hits (default: 10)"
    )
    search.add_argument(
        "--scope", default="auto", help="a saved scope, or all (default: the repo you are in)"
    )
    search.add_argument(
        "--no-wait", action="store_true", help="answer at once, from what is indexed so far"
    )


def _add_reading(commands: Commands) -> None:
    similar = _command(commands, "similar", "search.similar", "find what is nearest in meaning")
    similar.add_argument("id", nargs="?", help="a hit's id, a file, or FILE:LINE for one function")
    similar.add_argument("--text", help="code or prose, in place of an id; - reads it from stdin")
    similar.add_argument("--filters", default="", help="as in a query: 'ext:py in:src'")
    similar.add_argument("--kind", metavar="K", help=_KINDS)
    similar.add_argument("--limit", metavar="N", type=int, default=10, help="the most hits")
    similar.add_argument("--scope", default="auto", help="a saved scope, or all")
    read = _command(commands, "read", "search.read", "print the lines or turns around a hit")
    read.add_argument("id", help="a hit's id: PATH:LINE, PATH:FIRST-LAST or session:ID:TURN")
    read.add_argument("--start", metavar="N", type=int, help="the first line")
    read.add_argument("--lines", metavar="N", type=int, help="how many lines (default: 80)")
    _command(commands, "open", "search.open_hit", "open a hit in your editor").add_argument(
        "id", help="a hit's id"
    )


def _add_people(commands: Commands) -> None:
    who = _command(commands, "who", "people.who", "find who wrote the code on a topic")
    who.add_argument("topic", help="a few words, or a file or folder")
    gaps = _command(commands, "gaps", "people.gaps", "list the areas whose authors have gone")
    for command, most in ((who, 8), (gaps, 20)):
        command.add_argument("path", nargs="?", help="only this folder, indexed first if need be")
        command.add_argument(
            "--limit", metavar="N", type=int, default=most, help=f"the most rows (default: {most})"
        )
        command.add_argument("--scope", default="auto", help="a saved scope, or all")
        command.add_argument(
            "--no-wait", action="store_true", help="answer at once, from what is blamed so far"
        )


def _add_threads(commands: Commands) -> None:
    listing = _command(commands, "threads", "threads.threads", "list unfinished work")
    states = listing.add_mutually_exclusive_group()
    states.add_argument("--all", action="store_true", help="closed and forgotten threads too")
    states.add_argument(
        "--state", action="append", help="open, todo, thoughts, loose_ends, closed or forgotten"
    )
    listing.add_argument("--repo", metavar="PATH", help="only this repo, with its worktrees")
    listing.add_argument("--project", metavar="NAME", help="only the project of this name")
    listing.add_argument("--since", metavar="TIME", help="a date, today, 12h, 7d, 2w or 3m")
    listing.add_argument(
        "--limit",
        metavar="N",
        type=int,
        help="the most to list (default: 30; all with --json or --all)",
    )
    one = _command(commands, "thread", "threads.thread", "show a thread, or set its state")
    one.add_argument("id", help=f"{_THREAD_ID}, or a thread file")
    one.add_argument("-o", "--output", metavar="FILE", help="write it as one HTML page")
    one.add_argument("--share", action="store_true", help="leave out what is private or local")
    one.add_argument("--ask", metavar="TEXT", help="share it, with what you want of the reader")
    one.add_argument("--set", metavar="STATE", help="set its state by hand; auto takes that back")
    one.add_argument("--reason", metavar="TEXT", help="with --set: why")
    cluster = _command(commands, "cluster", "threads.cluster", "show the threads of one branch")
    cluster.add_argument("id", help="a branch, or one of its threads")
    for parser in (one, cluster):
        parser.add_argument("--agent", action="store_true", help="print it as an agent reads it")
    stale = _command(commands, "stale", "threads.stale", "list abandoned worktrees and branches")
    stale.add_argument("--repo", metavar="PATH", help="only this repo, known to Pensieve or not")


def _add_launches(commands: Commands) -> None:
    for name, text in (
        ("resume", "go on with a thread's session"),
        ("fork", "start a new session that reads a thread first"),
        ("ship", "start an agent on the steps that land a thread's work"),
        ("discard", "start an agent on the steps that throw a thread's work away"),
        ("start", "make a worktree for a ticket, and start an agent in it"),
    ):
        parser = _command(
            commands, name, "launch.start" if name == "start" else "launch.launch", text
        )
        parser.set_defaults(action=name)
        parser.add_argument("id", help="a ticket's key" if name == "start" else _THREAD_ID)
        where = parser.add_mutually_exclusive_group()
        where.add_argument("--print", action="store_true", help="only print the command")
        where.add_argument("--window", action="store_true", help="open a new terminal window")
        if name != "resume":
            parser.add_argument("--agent", metavar="NAME", help="claude, codex, gemini, qwen or pi")
    parser.add_argument("--repo", metavar="PATH", help="the repo, if its project has none yet")


def _add_sessions(commands: Commands) -> None:
    listing = _command(commands, "sessions", "sessions.sessions", "list agents' sessions")
    one = _command(commands, "session", "sessions.session", "show one session")
    _command(commands, "projects", "sessions.projects", "list the projects that agents worked in")
    usage = _command(commands, "usage", "sessions.usage", "sum agents' tokens by day and project")
    for parser in (listing, usage):
        parser.add_argument("--repo", metavar="PATH", help="only this repo, with its worktrees")
        parser.add_argument("--project", metavar="NAME", help="only the project of this name")
        parser.add_argument("--since", metavar="TIME", help="a date, today, 12h, 3d, 2w or 1m")
        parser.add_argument("--until", metavar="TIME", help="the same; a day is included")
    listing.add_argument("--agent", metavar="NAME", help="claude, codex, gemini, qwen or pi")
    listing.add_argument(
        "--limit", metavar="N", type=int, help="the most to list (default: 30, or all with --json)"
    )
    one.add_argument("id", help="its id, or the start of it")
    form = one.add_mutually_exclusive_group()
    form.add_argument("--markdown", action="store_true", help="print all of it as Markdown")
    form.add_argument("--raw", action="store_true", help="print the agent's records, as archived")
    one.add_argument(
        "--replaced", action="store_true", help="with --raw: what a rewrite of the file replaced"
    )


def _add_setup(commands: Commands) -> None:
    setup = _command(commands, "setup", "setup.setup", "choose a mode, and what Pensieve reads")
    setup.add_argument(
        "sources",
        nargs="*",
        metavar="source",
        help="threads, recommended, ids, folders, images, video or audio; none lists what is there",
    )
    forget = _command(commands, "forget", "setup.forget", "erase a session or a text for good")
    forget.add_argument("id", nargs="?", help="a session's id")
    forget.add_argument("--text", help="a text to erase wherever it is; - reads it from stdin")
    forget.add_argument("--dry-run", action="store_true", help="only say what would be erased")
    forget.add_argument("--yes", action="store_true", help="do not ask first")


def _add_repo(commands: Commands) -> None:
    actions = _group(commands, "repo", "choose what is indexed")
    for name, text in (
        ("status", "say whether a repo or folder is indexed, and what was skipped"),
        ("index", "index a repo or folder, and keep it current"),
        ("skip", "stop syncing it, and keep what is indexed"),
        ("remove", "drop it from the index; it stays on disk"),
    ):
        action = _command(actions, name, f"sources.{name}", text)
        action.add_argument("path", nargs="?", default=".", help="default: the current folder")


def _add_connections(commands: Commands) -> None:
    actions = _group(commands, "connections", "collect tickets, messages and pages")
    _command(actions, "list", "connections.list_connections", "list them, with their states")
    add, login, tools, on, off, remove, collect = (
        _command(actions, name, f"connections.{function or name}", text)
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
    login.add_argument("--no-open", action="store_true", default=SUPPRESS, help=_NO_OPEN)
    login.add_argument(
        "--client-id", metavar="ID", default="", help="of an app that you registered"
    )
    login.add_argument("--client-secret", action="store_true", help="read its secret from stdin")
    login.add_argument("--redirect-uri", metavar="URL", default="", help="its loopback callback")
    remove.add_argument("--delete-items", action="store_true", help="delete what it collected too")


def _add_agents(commands: Commands) -> None:
    integrate = _command(commands, "integrate", "integrate.integrate", "connect your coding agents")
    integrate.add_argument(
        "names", nargs="*", metavar="name", help="recommended, agents or add-ons; none lists them"
    )
    integrate.add_argument("--remove", action="store_true", help="take out what was added")
    integrate.add_argument("--dry-run", action="store_true", help="only show the diff")
    hook = _command(commands, "hook", "hook.run", "answer an agent's hook on stdin", json=False)
    hook.add_argument("event", help="start, prompt, edit or stop")
    hook.add_argument("--agent", metavar="NAME", default="claude", help="whose hook it is")


def _add_work(commands: Commands) -> None:
    actions = _group(commands, "work", "have summaries written")
    _command(actions, "status", "work.status", "show the engine, and the jobs that wait")
    use = _command(actions, "use", "work.use", "choose what writes them")
    use.add_argument("engine", help="agent, builtin, cli or server")
    use.add_argument("target", nargs="?", help="for cli a template or a command; for server a URL")
    use.add_argument("--model", metavar="NAME", help="the model to use")
    use.add_argument("--key", action="store_true", help="with a server: read its key from stdin")
    use.add_argument(
        "--env", metavar="NAME", action="append", help="with cli: also pass on this variable"
    )
    run = _command(actions, "run", "work.run", "return when the engine has done every job")
    run.add_argument("--again", action="store_true", help="first delete every summary")


def _add_models(commands: Commands) -> None:
    actions = _group(commands, "models", "choose the model that searches by meaning")
    _command(actions, "list", "models.list_models", "list the models, and show the progress")
    use = _command(actions, "use", "models.use", "search by meaning with a model")
    use.add_argument("model", help="a listed name, a folder, or an embeddings server's URL")
    use.add_argument("--name", default="", help="with a URL: the model to ask the server for")
    use.add_argument("--key", action="store_true", help="with a URL: read its key from stdin")
    remove = _command(actions, "remove", "models.remove", "delete a model and its vectors")
    remove.add_argument("model")
    remove.add_argument("--name", default="", help="with a URL: the name that it was used with")


def _add_scope(commands: Commands) -> None:
    actions = _group(commands, "scope", "name a set of sources for agents to search")
    _command(actions, "list", "configure.list_scopes", "list the saved scopes")
    save = _command(actions, "save", "configure.save_scope", "create or replace a scope")
    save.add_argument("name")
    save.add_argument(
        "sources", nargs="+", metavar="source", help="a folder, or an id like repos/~/code/app"
    )
    _command(actions, "delete", "configure.delete_scope", "delete a scope").add_argument("name")


def _add_settings(commands: Commands) -> None:
    actions = _group(commands, "settings", "show or change settings")
    _command(actions, "list", "configure.list_settings", "print the settings in force")
    change = _command(actions, "set", "configure.set_setting", "change a setting")
    change.add_argument("name")
    change.add_argument("value", help="JSON, or a plain string")
    _command(actions, "unset", "configure.unset_setting", "restore a default").add_argument("name")


def _add_app(commands: Commands) -> None:
    demo = _command(commands, "demo", "demo.demo", "try the app on made-up repos and sessions")
    demo.add_argument("--no-open", action="store_true", default=SUPPRESS, help=_NO_OPEN)
    demo.add_argument(
        "--folder", metavar="DIR", help="keep the sample here (default: a temporary folder)"
    )
    actions = _group(commands, "service", "start Pensieve when you log in")
    for name, text in (
        ("install", "start Pensieve now, and at every login"),
        ("remove", "no longer start it at login"),
        ("status", "say whether it starts at login, and whether it is running"),
    ):
        _command(actions, name, f"service.{name}", text)


def _add_daemon(commands: Commands) -> None:
    _command(commands, "status", "sources.overall_status", "show the daemon and every source")
    sync = _command(commands, "sync", "sources.sync", "read every source, and return when done")
    sync.add_argument(
        "--vectors", action="store_true", help="switch search by meaning on, and wait for it too"
    )
    _command(commands, "stop", "daemon.stop", "stop the daemon")
    _command(commands, "doctor", "daemon.doctor", "say what is wrong, and how to mend it")
    mcp = _command(commands, "mcp", "mcp.serve", "serve MCP on stdin and stdout", json=False)
    mcp.add_argument(
        "--scope", default="auto", help="a saved scope, or all (default: the repo it starts in)"
    )
    mcp.add_argument("--all-tools", action="store_true", help="add the tools that manage Pensieve")
    completion = _command(
        commands,
        "completion",
        "configure.completion",
        "print a shell completion script",
        json=False,
    )
    completion.add_argument("shell", choices=SHELLS)
