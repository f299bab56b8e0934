"""The commands for threads and sessions."""

from __future__ import annotations

from pensieve.cli.commands.common import command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands

_THREAD_ID = "its id or the start of its session's, a branch, or a ticket's key"


def add_threads(commands: Commands) -> None:
    listing = command(commands, "threads", "threads.threads", "list unfinished work")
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
    one = command(commands, "thread", "threads.thread", "show a thread, or set its state")
    one.add_argument("id", help=f"{_THREAD_ID}, or a thread file")
    one.add_argument("-o", "--output", metavar="FILE", help="write it as one HTML page")
    one.add_argument("--share", action="store_true", help="leave out what is private or local")
    one.add_argument("--ask", metavar="TEXT", help="share it, with what you want of the reader")
    one.add_argument("--set", metavar="STATE", help="set its state by hand; auto takes that back")
    one.add_argument("--reason", metavar="TEXT", help="with --set: why")
    cluster = command(commands, "cluster", "threads.cluster", "show the threads of one branch")
    cluster.add_argument("id", help="a branch, or one of its threads")
    for parser in (one, cluster):
        parser.add_argument("--agent", action="store_true", help="print it as an agent reads it")
    whose = command(
        commands, "whose", "whose.whose", "say which session made each uncommitted hunk"
    )
    whose.add_argument("path", nargs="?", help="a file or a folder (default: this working tree)")
    whose.add_argument("--thread", metavar="ID", help="the files of one thread, in place of a path")
    whose.add_argument("--diff", action="store_true", help="print each hunk's lines too")
    why = command(commands, "why", "why.why", "say which session wrote a line, and why")
    why.add_argument("place", metavar="FILE:LINE", help="or FILE:FIRST-LAST, or a whole file")
    lost = command(commands, "lost", "lost.lost", "list agents' edits that nothing holds any more")
    lost.add_argument("id", nargs="?", help="print this one's patch")
    lost.add_argument("--repo", metavar="PATH", help="only in this repo")
    lost.add_argument("--session", metavar="ID", help="only this session's, with its subagents'")
    lost.add_argument("--since", metavar="TIME", help="only those made since, as in 7d")
    lost.add_argument("--all", action="store_true", help="list more than the latest 30")
    stale = command(commands, "stale", "threads.stale", "list abandoned worktrees and branches")
    stale.add_argument("--repo", metavar="PATH", help="only this repo, known to Pensieve or not")


def add_launches(commands: Commands) -> None:
    for name, text in (
        ("resume", "go on with a thread's session"),
        ("fork", "start a new session on a thread's brief"),
        ("handoff", "print a thread's brief, or start any agent on it"),
        ("ship", "start an agent on the steps that land a thread's work"),
        ("discard", "start an agent on the steps that throw a thread's work away"),
        ("start", "make a worktree for a ticket, and start an agent in it"),
    ):
        handler = name if name in ("start", "handoff") else "launch"
        parser = command(commands, name, f"launch.{handler}", text)
        parser.set_defaults(action=name)
        parser.add_argument("id", help="a ticket's key" if name == "start" else _THREAD_ID)
        where = parser.add_mutually_exclusive_group()
        where.add_argument("--print", action="store_true", help="only print the command")
        where.add_argument("--window", action="store_true", help="open a new terminal window")
        if name == "handoff":
            parser.add_argument("--to", metavar="AGENT", help="claude, codex, gemini, qwen or pi")
            parser.add_argument(
                "--budget", metavar="TOKENS", type=int, help="from 300 to 8000 (default: 2000)"
            )
        elif name != "resume":
            parser.add_argument("--agent", metavar="NAME", help="claude, codex, gemini, qwen or pi")
    parser.add_argument("--repo", metavar="PATH", help="the repo, if its project has none yet")


def add_sessions(commands: Commands) -> None:
    listing = command(commands, "sessions", "sessions.sessions", "list agents' sessions")
    one = command(commands, "session", "sessions.session", "show one session")
    command(commands, "projects", "sessions.projects", "list the projects that agents worked in")
    usage = command(commands, "usage", "sessions.usage", "sum agents' tokens by day and project")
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
