"""The commands that search, read and say who knows."""

from __future__ import annotations

from pensieve.cli.commands.common import command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands

_KINDS = "file, code, doc, session, memory, folder, repo, person, image, video or audio"


def add_search(commands: Commands) -> None:
    search = command(commands, "search", "search.search", "find code, documents and sessions")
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


def add_reading(commands: Commands) -> None:
    similar = command(commands, "similar", "search.similar", "find what is nearest in meaning")
    similar.add_argument("id", nargs="?", help="a hit's id, a file, or FILE:LINE for one function")
    similar.add_argument("--text", help="code or prose, in place of an id; - reads it from stdin")
    similar.add_argument("--filters", default="", help="as in a query: 'ext:py in:src'")
    similar.add_argument("--kind", metavar="K", help=_KINDS)
    similar.add_argument("--limit", metavar="N", type=int, default=10, help="the most hits")
    similar.add_argument("--scope", default="auto", help="a saved scope, or all")
    read = command(commands, "read", "search.read", "print the lines or turns around a hit")
    read.add_argument("id", help="a hit's id: PATH:LINE, PATH:FIRST-LAST or session:ID:TURN")
    read.add_argument("--start", metavar="N", type=int, help="the first line")
    read.add_argument("--lines", metavar="N", type=int, help="how many lines (default: 80)")
    command(commands, "open", "search.open_hit", "open a hit in your editor").add_argument(
        "id", help="a hit's id"
    )


def add_people(commands: Commands) -> None:
    who = command(commands, "who", "people.who", "find who wrote the code on a topic")
    who.add_argument("topic", help="a few words, or a file or folder")
    gaps = command(commands, "gaps", "people.gaps", "list the areas whose authors have gone")
    for parser, most in ((who, 8), (gaps, 20)):
        parser.add_argument("path", nargs="?", help="only this folder, indexed first if need be")
        parser.add_argument(
            "--limit", metavar="N", type=int, default=most, help=f"the most rows (default: {most})"
        )
        parser.add_argument("--scope", default="auto", help="a saved scope, or all")
        parser.add_argument(
            "--no-wait", action="store_true", help="answer at once, from what is blamed so far"
        )
