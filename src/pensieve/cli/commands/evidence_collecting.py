"""The commands that collect evidence and deliver it."""

from __future__ import annotations

from argparse import REMAINDER, ArgumentParser

from pensieve.cli.commands.common import add_sink, command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands

_ATTACHED = ("sbom", "attestation", "image", "log", "approval", "patch", "transcript")


def add_collecting(commands: Commands, actions: Commands) -> None:
    text = "run a command, and record its output and commits as evidence"
    parser = _command(commands, "wrap", "wrapping.wrap", text, json=False)
    _add_run(parser, "the run's id; a retry is its next attempt (default: a new one)")
    parser.add_argument(
        "--strict",
        action="store_true",
        help="exit 125 if the command succeeded but its evidence is undelivered or has a gap",
    )
    parser.add_argument("words", nargs=REMAINDER, metavar="-- COMMAND", help="what to run")

    parser = _command(actions, "attach", "wrapping.attach", "add a file to a run")
    parser.add_argument("file", help="the file")
    parser.add_argument("--kind", required=True, choices=_ATTACHED, help="what it is")
    _add_run(parser, "the run (default: that of the `wrap` that this is in)")
    parser.add_argument("--media-type", metavar="TYPE", help="default: from the file's name")

    text = "show the capture profile, and what waits in the spool"
    _command(actions, "status", "collecting.status", text)
    text = "deliver what waits in the spool, and exit 1 if any is left"
    _command(actions, "push", "collecting.push", text).add_argument(
        "--discard", metavar="RUN", help="delete that run's attempts if the sink still refuses them"
    )

    text = "copy archived sessions into evidence"
    parser = _command(actions, "import", "collecting.import_sessions", text)
    parser.add_argument("sessions", nargs="*", metavar="SESSION", help="their ids (default: all)")
    parser.add_argument("--repo", metavar="PATH", help="only those that began in this folder")
    parser.add_argument("--dry-run", action="store_true", help="count them, and copy nothing")

    text = "deliver the events of other containers until stopped"
    parser = _command(actions, "sidecar", "collecting.sidecar", text, json=False)
    parser.add_argument("folder", help="their data folder, which is shared with this container")


def _command(
    commands: Commands, name: str, run: str, text: str, *, json: bool = True
) -> ArgumentParser:
    parser = command(commands, name, f"evidence_{run}", text, json=json)
    add_sink(parser)
    parser.add_argument(
        "--profile",
        metavar="FILE",
        help="the capture profile (default: $PENSIEVE_EVIDENCE_PROFILE, else evidence/capture.toml "
        "in the data folder, else the built-in one)",
    )
    return parser


def _add_run(parser: ArgumentParser, text: str) -> None:
    parser.add_argument("--run", dest="run_id", metavar="ID", help=text)
    parser.add_argument(
        "--wait",
        type=int,
        default=0,
        metavar="SECONDS",
        help="keep trying so long if the sink fails, as on a machine that is about to go",
    )
