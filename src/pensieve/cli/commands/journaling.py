"""The commands of the journal, and those that Pi's extension runs."""

from __future__ import annotations

from pensieve.cli.commands.common import command, group

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands


def add_journal(commands: Commands) -> None:
    actions = group(commands, "journal", "have sessions written into the wiki's journal")
    command(actions, "status", "journal.status", "say what is journaled, and what waits")
    command(actions, "run", "journal.run", "journal now, without waiting for sessions to go quiet")
    actions = group(commands, "pi", "serve Pi's extension")
    command(actions, "locate", "journal.locate", "print the daemon's URL and token, as JSON")
    mask = command(actions, "mask", "journal.mask", "print stdin without its secrets, as JSON")
    mask.add_argument("--session", metavar="ID", required=True, help="whose text it is")
    mask.add_argument("--cwd", metavar="DIR", required=True, help="where that session ran")
