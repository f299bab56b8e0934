"""The commands for the wiki."""

from __future__ import annotations

from pensieve.cli.commands.common import command, group

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands

_TYPE = "only pages of this type, such as runbook or journal"
_SUMMARY = "what changed, and why"


def add_memory(commands: Commands) -> None:
    actions = group(commands, "memory", "read and write the wiki that your agents share")
    _add_reading(actions)
    _add_changing(actions)
    _add_moving(actions)


def _add_reading(actions: Commands) -> None:
    listing = command(actions, "list", "memory.list_pages", "list pages")
    listing.add_argument("--type", help=f"{_TYPE}, or untyped")
    listing.add_argument("--prefix", metavar="TEXT", help="only titles that start with this")
    listing.add_argument("--order", choices=("updated", "title", "linked", "visited"))
    listing.add_argument("--deleted", action="store_true", help="those that can be restored")
    listing.add_argument("--limit", metavar="N", type=int, default=50, help="default: 50")
    read = command(actions, "read", "memory.read", "print a page")
    read.add_argument("title")
    part = read.add_mutually_exclusive_group()
    part.add_argument("--section", metavar="NAME", help="only this section")
    part.add_argument("--rev", metavar="N", type=int, help="an earlier revision")
    recall = command(actions, "recall", "memory.recall", "print the passages that answer this")
    recall.add_argument("question", nargs="+")
    recall.add_argument(
        "--keyword", action="append", default=[], help="a word or phrase that counts first"
    )
    recall.add_argument("--budget", metavar="TOKENS", type=int, help="default: 2000")
    search = command(actions, "search", "memory.search", "find pages")
    search.add_argument("query", nargs="*", help="with none, the latest pages")
    search.add_argument("--limit", metavar="N", type=int, help="default: 10")
    for parser in (recall, search):
        parser.add_argument("--type", help=_TYPE)
    history = command(actions, "history", "memory.history", "list revisions, or show one's change")
    history.add_argument("title", nargs="?", help="with none, those of every page")
    history.add_argument("--rev", metavar="N", type=int, help="show what this revision changed")
    history.add_argument("--limit", metavar="N", type=int, help="default: 50")


def _add_changing(actions: Commands) -> None:
    write = command(actions, "write", "memory_changes.write", "create or replace a page")
    write.add_argument("title")
    write.add_argument("file", nargs="?", default="-", help="its Markdown (default: stdin)")
    write.add_argument(
        "--base-rev", metavar="N", type=int, default=0, help="the revision that this replaces"
    )
    edit = command(
        actions, "edit", "memory_changes.edit", "change part of a page, or open it in $EDITOR"
    )
    edit.add_argument("title")
    edit.add_argument("--old", metavar="TEXT", help="text that the page has exactly once")
    edit.add_argument("--new", metavar="TEXT", help="with --old: what takes its place")
    edit.add_argument("--section", metavar="NAME", help="work within this section")
    edit.add_argument("--append", metavar="TEXT", help="add this at the end; - reads stdin")
    for parser in (write, edit):
        parser.add_argument("-m", "--summary", default="From the command line", help=_SUMMARY)
    rename = command(
        actions, "rename", "memory_changes.rename", "rename a page, and rewrite the links to it"
    )
    rename.add_argument("title")
    rename.add_argument("to")
    delete = command(
        actions, "delete", "memory_changes.delete", "delete a page, but not its history"
    )
    delete.add_argument("title")
    restore = command(
        actions, "restore", "memory_changes.restore", "bring back a deleted page, or a revision"
    )
    restore.add_argument("title")
    restore.add_argument("--rev", metavar="N", type=int, help="make this revision's text current")
    purge = command(
        actions, "purge", "memory_changes.purge", "erase a page, or a leaked text, for good"
    )
    purge.add_argument("title", nargs="?", help="with --text, leave it out for every page")
    purge.add_argument("--text", help="mask only this, in every revision; - reads stdin")
    purge.add_argument("--dry-run", action="store_true", help="only say what would go")
    purge.add_argument("-y", "--yes", action="store_true", help="do not ask first")


def _add_moving(actions: Commands) -> None:
    taking = command(actions, "import", "memory_moving.take_in", "take in a folder of Markdown")
    taking.add_argument("path", metavar="DIR")
    taking.add_argument(
        "--force", action="store_true", help="even a file that its page has moved on from"
    )
    taking.add_argument(
        "--any-type", action="store_true", help="take a page of an unknown type as untyped"
    )
    taking.add_argument("--encoding", help="of the files that are not Unicode, such as cp1251")
    giving = command(actions, "export", "memory_moving.give_out", "write each page as TITLE.md")
    giving.add_argument("path", metavar="DIR")
    giving.add_argument(
        "--force", action="store_true", help="replace even a file with text that the wiki never had"
    )
    connect = command(
        actions, "connect", "memory_moving.connect", "use the wiki on a team's server"
    )
    connect.add_argument("url")
    connect.add_argument("--token", help="one of that server's (default: read from stdin)")
    command(actions, "disconnect", "memory_moving.disconnect", "use this machine's wiki again")
    for name, text in (("on", "give agents memory"), ("off", "keep memory from agents")):
        command(actions, name, "memory_moving.switch", text).set_defaults(is_on=name == "on")
