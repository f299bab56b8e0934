"""The commands that check evidence."""

from __future__ import annotations

from pensieve.cli.commands.common import add_source_options, command
from pensieve.cli.commands.gates import add_repository_options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands

_SUBJECTS = "run/ID, commit/REV, range/A..B or release/TAG"


def add_verify(commands: Commands, actions: Commands) -> None:
    text = "check evidence from its bytes and a public key"
    verify = command(commands, "verify", "verify.verify", text)
    verify.add_argument("subject", help=f"{_SUBJECTS}, or an exported file")
    text = "write one file that verifies with no server, store or repo"
    export = command(actions, "export", "verify.export", text)
    export.add_argument("subject", help=_SUBJECTS)
    export.add_argument("file", help="the file to write, such as evidence.jsonl")
    text = "check the whole log against the store, and against a server's index"
    audit = command(actions, "audit", "verify.audit", text)
    for parser in (verify, export, audit):
        add_source_options(parser)
    for parser in (verify, export):
        add_repository_options(parser)
    for parser in (verify, audit):
        parser.add_argument(
            "--save-checkpoint",
            metavar="FILE",
            help="write the log's checkpoint here if it is intact, for a later --checkpoint",
        )
