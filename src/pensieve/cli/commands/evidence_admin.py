"""The commands that read a sink, let workloads in, and keep custody."""

from __future__ import annotations

from argparse import ArgumentParser

from pensieve.cli.commands.common import add_sink, command, group

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands

_LENGTH = "12h, 30d, 2w, 6m, 1y or a date"
_ROLES = ("collector", "forge", "reader")
_ALONE = ("landing", "finding", "release-bundle", "break-glass", "custody", "key")


def add_reading(actions: Commands) -> None:
    listing = _command(actions, "list", "reading.list_runs", "list runs, newest first")
    for flag, metavar, text in (
        ("--identity", "NAME", "only those of this workload"),
        ("--repository", "NAME", "only those in it, such as github.com/acme/shop"),
        ("--since", "TIME", "a date, or how long ago, such as 3d"),
        ("--until", "TIME", "the same"),
        ("--cursor", "CURSOR", "go on where an earlier list ended"),
    ):
        listing.add_argument(flag, metavar=metavar, help=text)
    listing.add_argument("--kind", choices=_ALONE, help="list these records in place of runs")
    listing.add_argument("--limit", type=int, default=50, metavar="N", help="(default: 50)")
    show = _command(actions, "show", "reading.show", "show a run's timeline, or one record")
    show.add_argument("what", metavar="RUN|DIGEST")
    show.add_argument("--attempt", type=int, metavar="N", help="only this attempt")
    show.add_argument("--payload", action="store_true", help="write the digest's payload to stdout")
    _command(actions, "keys", "reading.keys", "print the sink's public keys")


def add_access(actions: Commands) -> None:
    token = _command(actions, "token", "access.token", "print a short-lived workload token")
    token.add_argument("--role", choices=_ROLES, help="(default: the credential's own, or reader)")
    token.add_argument("--identity", metavar="NAME", help="for a personal daemon to give it")
    _add_repositories(token, "the credential's own")

    enrol = group(actions, "enrol", "give workloads long-lived credentials", under="evidence")
    create = _command(enrol, "create", "access.enrol", "print a credential for one workload")
    create.add_argument("identity", help="a kind and a name, such as agent:build-7")
    create.add_argument("--role", choices=_ROLES, default="collector", help="(default: collector)")
    _add_repositories(create, "all")
    create.add_argument("--expires", metavar="TIME", help=f"{_LENGTH} (default: never)")
    _command(enrol, "list", "access.list_enrolments", "list the enrolments")
    revoke = _command(enrol, "revoke", "access.revoke", "revoke an enrolment and its tokens")
    revoke.add_argument("id", help="its id, or its identity if no other has that")

    trust = group(actions, "trust", "let CI jobs and pods in by OIDC", under="evidence")
    _add_rule(_command(trust, "add", "access.trust", "add a trust rule"))
    _command(trust, "list", "access.list_rules", "list the trust rules")
    remove = _command(trust, "remove", "access.distrust", "remove a rule, and end its tokens")
    remove.add_argument("name")


def add_custody(actions: Commands) -> None:
    for name, text in (
        ("hold", "put a legal hold on a run"),
        ("release", "lift the hold on a run"),
        ("check", "put on record whether the store still has a run"),
        ("extend", "keep a run for longer"),
    ):
        (parser := _operation(actions, name, text)).add_argument("of", metavar="RUN")
    parser.add_argument("--until", required=True, metavar="TIME", help=_LENGTH)
    dispose = _operation(actions, "dispose", "erase payloads whose retention has ended")
    which = dispose.add_mutually_exclusive_group(required=True)
    which.add_argument("of", nargs="?", metavar="RUN")
    which.add_argument("--expired", action="store_true", help="those of every run")
    glass = _operation(actions, "break-glass", "let commits through the gates without evidence")
    glass.add_argument(
        "commits", nargs="+", metavar="REV", help="a whole id, or any name of it in this clone"
    )
    glass.add_argument("--repository", metavar="NAME", help="(default: this clone's remote)")
    glass.add_argument("--until", default="24h", metavar="TIME", help=f"{_LENGTH} (default: 24h)")
    _operation(actions, "rotate", "have the sink sign with a new key")
    rebuild = _command(actions, "rebuild", "custody.rebuild", "make the index anew from the store")
    rebuild.add_argument("--force", action="store_true", help="even if the index has more than it")


def _add_rule(add: ArgumentParser) -> None:
    add.add_argument("name")
    add.add_argument(
        "--provider", required=True, choices=("github", "gitlab", "kubernetes", "other")
    )
    add.add_argument("--identity", required=True, help="such as ci:shop; each job's id is added")
    add.add_argument(
        "--claim",
        action="append",
        default=[],
        metavar="NAME=PATTERN",
        help="what a claim must be, where * is any text; repeat a name to allow several values",
    )
    add.add_argument("--role", choices=_ROLES, default="collector", help="(default: collector)")
    _add_repositories(add, "the job's own; for a pod, all")
    add.add_argument("--issuer", metavar="URL", help="(default: github.com's or gitlab.com's)")
    add.add_argument("--audience", help="(default: the sink's address)")
    add.add_argument("--jwks", metavar="FILE", help="the issuer's keys, if the sink cannot ask it")
    add.add_argument(
        "--job-claim", action="append", metavar="NAME", help="a claim that tells jobs apart"
    )


def _add_repositories(parser: ArgumentParser, default: str) -> None:
    text = f"such as github.com/acme/shop, or * for all; may be repeated (default: {default})"
    parser.add_argument("--repository", action="append", metavar="NAME", help=text)


def _operation(actions: Commands, name: str, text: str) -> ArgumentParser:
    parser = _command(actions, name, "custody.operate", text)
    parser.set_defaults(operation=name, of=None, until=None, repository=None, commits=())
    parser.add_argument("--reason", required=True, metavar="TEXT", help="why; it goes on record")
    parser.add_argument("--by", metavar="NAME", help="your name, if your token is no account's")
    return parser


def _command(actions: Commands, name: str, run: str, text: str) -> ArgumentParser:
    add_sink(parser := command(actions, name, f"evidence_{run}", text))
    return parser
