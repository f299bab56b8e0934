"""`pensieve gate …` and `pensieve evidence reconcile`."""

from __future__ import annotations

from argparse import ArgumentParser

from pensieve.cli.commands.common import add_source_options, command, group

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands


def add_repository_options(parser: ArgumentParser) -> None:
    for flag, metavar, text in (
        ("--repo", "PATH", "the clone (default: the current folder's)"),
        ("--repository", "NAME", "such as github.com/acme/shop (default: from its origin)"),
        ("--default-branch", "NAME", "where the policy is read (default: its origin's HEAD)"),
        ("--floor", "FILE", "the organization's floor (default: $PENSIEVE_EVIDENCE_FLOOR)"),
    ):
        parser.add_argument(flag, metavar=metavar, help=text)


def add_gates(commands: Commands) -> None:
    actions = group(commands, "gate", "check that commits are covered by evidence")
    pull = _gate(actions, "pull-request", "check a pull request, or an entry of the merge queue")
    pull.add_argument("--head", metavar="REV", required=True, help="the exact commit to check")
    pull.add_argument("--base", metavar="REV", help="what it goes into (default: default branch)")
    pull.add_argument("--head-branch", metavar="NAME", default="", help="may mark it as a release")
    pull.add_argument("--release", action="store_true", help="check all since the last release")
    landing = _gate(actions, "landing", "record an update of a protected ref")
    landing.add_argument("--ref", required=True, help="such as refs/heads/main")
    landing.add_argument("--before", metavar="REV", required=True, help="zeros if it was created")
    landing.add_argument("--after", metavar="REV", required=True, help="zeros if it was deleted")
    landing.add_argument("--updater", metavar="NAME", help="who pushed or merged")
    _add_dry_run(landing)
    for parser in (pull, landing):
        parser.add_argument(
            "--source",
            metavar="REV",
            action="append",
            default=[],
            help="a head that may have been squashed or rebased (repeatable)",
        )
    _gate(actions, "pre-receive", "check a push, as git's pre-receive hook")
    _add_release_gates(actions)


def add_reconcile(actions: Commands) -> None:
    parser = _gate(actions, "reconcile", "compare a repository's history with its landings")
    parser.add_argument(
        "--ref", action="append", default=[], help="only this one (default: all protected)"
    )
    for flag, metavar, default, text in (
        ("--days", "N", 30, "examine again what was covered and landed in the last N days"),
        ("--grace", "MINUTES", 0, "leave a newer commit for the landing gate to record"),
    ):
        parser.add_argument(
            flag, metavar=metavar, type=count, default=default, help=f"{text} (default: {default})"
        )
    _add_dry_run(parser)


def count(text: str) -> int:
    if not 0 <= (number := int(text)) <= 100_000:
        raise ValueError(text)
    return number


def days(text: str) -> int:
    if not 1 <= (number := int(text)) <= 365:
        raise ValueError(text)
    return number


def _add_release_gates(actions: Commands) -> None:
    release = _gate(
        actions, "release", "store a tag's bundle, and refuse it if any commit is uncovered"
    )
    deploy = _gate(actions, "deploy", "check a release's bundle, coverage and locks once more")
    for parser, run, text in (
        (release, "releasing.release", "how long the bundle counts (default: 30, at most 365)"),
        (deploy, "releasing.deploy", "refuse an older bundle, even if it says that it is fresh"),
    ):
        parser.set_defaults(run=run)
        parser.add_argument("tag", help="such as v1.4.0")
        parser.add_argument("--fresh-days", metavar="N", type=days, help=text)
    release.add_argument(
        "--previous", metavar="TAG", help="where the range begins (default: the last that passed)"
    )
    release.add_argument("--out", metavar="FILE", help="export the release's evidence here")
    deploy.add_argument("--bundle", metavar="DIGEST", help="this one (default: the tag's newest)")


def _gate(actions: Commands, name: str, text: str) -> ArgumentParser:
    parser = command(actions, name, f"gates.{name.replace('-', '_')}", text)
    add_repository_options(parser)
    add_source_options(parser)
    parser.add_argument(
        "--receipt", metavar="FILE", help="write Markdown here (default: $GITHUB_STEP_SUMMARY)"
    )
    return parser


def _add_dry_run(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="append nothing to the log")
