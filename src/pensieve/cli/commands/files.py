"""The command that copies files to and from the workspace."""

from __future__ import annotations

from pensieve.cli.commands.common import command, group

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands

_LOCAL = "a file or a folder on this machine"
_REMOTE = "a path in the workspace; a / at its end makes it a folder"


def add_files(commands: Commands) -> None:
    actions = group(commands, "files", "copy files between this machine and the workspace")
    for name, text, source, destination in (
        ("upload", "copy a file or a folder to the workspace", _LOCAL, _REMOTE),
        ("download", "copy a file or a folder from the workspace", _REMOTE, _LOCAL),
    ):
        parser = command(actions, name, f"files.{name}", text)
        parser.add_argument("source", help=source)
        parser.add_argument("destination", help=destination)
        parser.add_argument(
            "--dry-run", action="store_true", help="print what would be copied, and copy nothing"
        )
        parser.add_argument(
            "--concurrency", type=int, default=8, metavar="N", help="transfers at once (default: 8)"
        )
        parser.add_argument("--agent", metavar="ID", help="which connected agent to act as")
