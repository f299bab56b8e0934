"""`pensieve evidence demo`."""

from __future__ import annotations

from pensieve.cli.commands.common import command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands


def add_demo(actions: Commands) -> None:
    text = "play a scripted run through MinIO and a server, and verify it"
    parser = command(actions, "demo", "evidence_demo.demo", text)
    parser.add_argument("--once", action="store_true", help="stop as soon as it has verified")
    parser.add_argument(
        "--sink",
        metavar="URL",
        help="start nothing, and play it to this team's server, where it stays locked for a year",
    )
