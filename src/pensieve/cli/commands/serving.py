"""`pensieve serve`."""

from __future__ import annotations

from pensieve.cli.commands.common import command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands


def add_serve(commands: Commands) -> None:
    serve = command(
        commands, "serve", "team.serve", "run a team's server, for memory, workspace and evidence"
    )
    serve.epilog = (
        "Each option can come from a variable: PENSIEVE_SERVE_DATABASE for --database, and so on. "
        "Replicas need one PENSIEVE_SECRET_KEY."
    )
    for flag, metavar, text in (
        ("--host", "ADDRESS", "where to listen (default: 127.0.0.1; 0.0.0.0 is everywhere)"),
        ("--url", "URL[,URL…]", "where people reach it, such as https://memory.example.com"),
        ("--database", "URL", "postgresql://… (default: SQLite, in the data folder)"),
        ("--store", "PLACE", "a folder or s3://BUCKET/PREFIX (default: in the data folder)"),
        ("--evidence-store", "PLACE", "the same for evidence; a bucket needs Object Lock"),
        ("--rate", "N", "the most requests a second from one token (default: 500; 0 is any)"),
        ("--proxy", "ADDRESS[,…]", "the proxies whose X-Forwarded-For is believed"),
    ):
        serve.add_argument(flag, metavar=metavar, help=text)
    serve.add_argument(
        "--meaning",
        action="store_const",
        const="on",
        help="download a model, and recall by meaning",
    )
