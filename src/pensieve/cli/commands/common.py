"""What every command's definition shares."""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import _SubParsersAction

    Commands = _SubParsersAction[ArgumentParser]

NO_OPEN = "print the sign-in link, and open no browser"


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--json", action="store_true", default=SUPPRESS, help="print one JSON value"
    )


def add_global_options(parser: ArgumentParser) -> None:
    for flag, metavar, count, text in (
        ("--data", "DIR", None, "the data folder (default: $PENSIEVE_HOME, else ~/.pensieve)"),
        ("--port", "N", None, "the port for a new daemon (default: $PENSIEVE_PORT, else 8765)"),
        ("--repos", "PATH", "+", "more repos to index, until the daemon exits"),
    ):
        parser.add_argument(flag, metavar=metavar, nargs=count, default=SUPPRESS, help=text)


def command(
    commands: Commands, name: str, run: str, text: str, *, json: bool = True
) -> ArgumentParser:
    description = f"{text[0].upper()}{text[1:]}."
    parser = commands.add_parser(name, help=text, description=description, allow_abbrev=False)
    parser.set_defaults(run=run)
    if json:
        add_json(parser)
    add_global_options(parser)
    return parser


def group(commands: Commands, name: str, text: str, under: str = "") -> Commands:
    parser = commands.add_parser(name, help=text, description=f"{text[0].upper()}{text[1:]}.")
    prog = " ".join(filter(None, ("pensieve", under, name)))
    return parser.add_subparsers(title="actions", metavar="ACTION", required=True, prog=prog)


def add_sink(parser: ArgumentParser, *, keys: bool = False) -> None:
    parser.add_argument(
        "--sink",
        metavar="URL",
        help="the sink of evidence (default: $PENSIEVE_EVIDENCE_URL, else the capture profile's, "
        "else the data folder's)",
    )
    if keys:
        parser.add_argument(
            "--key",
            action="append",
            help="the sink's public key, or a file of them (default: $PENSIEVE_EVIDENCE_KEY)",
        )


def add_source_options(parser: ArgumentParser) -> None:
    add_sink(parser, keys=True)
    parser.add_argument(
        "--store",
        metavar="PLACE",
        help="read this folder or s3://BUCKET/PREFIX directly, with no server",
    )
    parser.add_argument(
        "--checkpoint",
        metavar="FILE",
        action="append",
        help="a checkpoint that was kept elsewhere, which the log must contain",
    )
