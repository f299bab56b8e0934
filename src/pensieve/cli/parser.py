"""Turns a command line into arguments."""

from argparse import ArgumentParser, Namespace

from pensieve.cli.commands import finding
from pensieve.cli.commands.common import NO_OPEN, add_global_options, add_json
from pensieve.core.build import VERSION

FOLDER_ARGUMENTS = ("path", "data", "repos", "repo", "sources")
_SEARCH_FLAGS = ("--json", "--no-wait", "--help", "-h")
_SEARCH_OPTIONS = ("--kind", "--limit", "--scope", "--data", "--port", "--repos")


def parse(argv: list[str]) -> Namespace:
    # Building every command's parser would cost a search a tenth of its time.
    parser = build_parser(only="search" if argv[:1] == ["search"] else None)
    argv, command = _split_off_command(argv)
    defaults = Namespace(data=None, port=None, repos=[], json=False, command=command)
    arguments, extra = parser.parse_known_args(_protect_query(argv), defaults)
    is_adding = arguments.run in ("connections.add", "tools.add", "tools.edit")
    if extra and is_adding:
        # The word is not repeated, since it may be a key.
        advice = "Put a server's command after --, or its address after --url."
        if arguments.run != "connections.add":
            advice = "Put a command after --, and give a secret on stdin. --help has the options."
        parser.exit(2, f"pensieve: {advice}\n")
    if extra := extra or ([] if is_adding else command):
        is_unquoted = arguments.run == "search.search" and not extra[0].startswith("-")
        hint = " Put a query of several words in quotes." if is_unquoted else ""
        parser.exit(2, f"pensieve: {extra[0]!r} was not expected here.{hint}\n")
    return arguments


def _split_off_command(argv: list[str]) -> tuple[list[str], list[str]]:
    """Argparse loses the words after `--` when an option stands between them and the name."""
    at = argv.index("--") if "--" in argv else 0
    takers = ({"connections", "add"}, {"tools", "add"}, {"tools", "edit"})
    takes_one = any(words <= {*argv[:at]} for words in takers)
    return (argv[:at], argv[at + 1 :]) if takes_one else (argv, [])


def _protect_query(argv: list[str]) -> list[str]:
    """Let a query start with a minus, as a pasted flag or an exclusion does."""
    if "search" not in argv or "--" in argv:
        return argv
    position = argv.index("search") + 1
    if "memory" in argv[:position]:
        return argv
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
    parser.add_argument("--no-open", action="store_true", help=NO_OPEN)
    add_json(parser)
    add_global_options(parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="pensieve")
    finding.add_search(commands)
    if only != "search":
        from pensieve.cli.commands import (
            access,
            evidence,
            files,
            finishing,
            journaling,
            managing,
            memory,
            serving,
            tables,
            tools,
            workspace,
        )

        for add in (
            finding.add_reading,
            finding.add_people,
            finishing.add_threads,
            finishing.add_launches,
            finishing.add_sessions,
            memory.add_memory,
            managing.add_setup,
            managing.add_repo,
            managing.add_connections,
            managing.add_agents,
            managing.add_models,
            managing.add_work,
            journaling.add_journal,
            managing.add_scope,
            files.add_files,
            access.add_token,
            access.add_account,
            workspace.add_workspace,
            tables.add_tables,
            tools.add_tools,
            evidence.add_evidence,
            managing.add_settings,
            managing.add_app,
            serving.add_serve,
            managing.add_backup,
            managing.add_daemon,
        ):
            add(commands)
    return parser
