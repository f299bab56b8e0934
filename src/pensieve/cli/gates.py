"""The gates on pull requests, pushes and landings, and reconciliation. None needs the daemon."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta

from pensieve.cli.evidence_sink import local_daemon, place_for
from pensieve.cli.terminal import styled
from pensieve.cli.verify import examining
from pensieve.core.errors import PensieveError
from pensieve.core.paths import DataFolder
from pensieve.evidence.forge import gates, opening, receipt, reconciling
from pensieve.evidence.forge.activity import activities
from pensieve.evidence.forge.auditor import Auditor
from pensieve.evidence.forge.landing import policy_commit, record_landing, update_of
from pensieve.evidence.forge.receipt import one_line
from pensieve.evidence.forge.repository import Repository, open_repository
from pensieve.evidence.forge.results import Report
from pensieve.evidence.forge.writing import Writer
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.problems import day, short

_MOST_ANNOTATIONS = 10


def pull_request(arguments: Namespace) -> int:
    with tamed(), examining(arguments) as examiner, covering(arguments, examiner) as auditor:
        report = gates.pull_request(
            auditor,
            arguments.head,
            arguments.base,
            branch=arguments.head_branch,
            is_release=arguments.release,
            sources=arguments.source,
        )
        return conclude(arguments, auditor, report)


def pre_receive(arguments: Namespace) -> int:
    updates = gates.read_updates(sys.stdin.buffer.read().decode(errors="replace"))
    with tamed(), _opened(arguments, opening.quarantine(os.environ)) as repository:
        floor = opening.find_floor(arguments.floor, os.environ, repository)
        # Work on other branches goes on while the sink is down.
        if not arguments.json and not gates.concerns(repository, floor, updates):
            return 0
        with examining(arguments) as examiner:
            auditor = Auditor(repository, examiner, floor)
            return conclude(arguments, auditor, gates.pre_receive(auditor, updates))


def landing(arguments: Namespace) -> int:
    updater = one_line(arguments.updater or os.environ.get("GITHUB_ACTOR") or "unknown", 300)
    with tamed(), _opened(arguments) as repository, examining(arguments) as examiner:
        update = update_of(repository, arguments.ref, arguments.before, arguments.after)
        floor = opening.find_floor(arguments.floor, os.environ, repository)
        auditor = Auditor(repository, examiner, floor, policy_commit(repository, update))
        with _unless_dry(arguments, auditor) as writer:
            report = record_landing(auditor, writer, update, updater, arguments.source)
        return conclude(arguments, auditor, report)


def reconcile(arguments: Namespace) -> int:
    recent, grace = timedelta(days=arguments.days), timedelta(minutes=arguments.grace)
    with tamed(), examining(arguments) as examiner, covering(arguments, examiner) as auditor:
        with _unless_dry(arguments, auditor) as writer:
            report = reconciling.reconcile(
                auditor, writer, arguments.ref, recent=recent, grace=grace
            )
        return conclude(arguments, auditor, report)


@contextmanager
def covering(arguments: Namespace, examiner: Examiner) -> Iterator[Auditor]:
    with _opened(arguments) as repository:
        yield Auditor(
            repository, examiner, opening.find_floor(arguments.floor, os.environ, repository)
        )


def writing(arguments: Namespace, auditor: Auditor) -> AbstractContextManager[Writer]:
    place, data = place_for(arguments), DataFolder(arguments.data)
    return opening.open_writer(auditor, place, arguments.store, data, local_daemon(arguments))


def _opened(
    arguments: Namespace, incoming: list[str] | None = None
) -> AbstractContextManager[Repository]:
    folder = os.path.expanduser(arguments.repo or ".")
    return open_repository(folder, arguments.repository, arguments.default_branch, incoming)


def _unless_dry(arguments: Namespace, auditor: Auditor) -> AbstractContextManager[Writer | None]:
    return nullcontext() if arguments.dry_run else writing(arguments, auditor)


@contextmanager
def tamed() -> Iterator[None]:
    """An error may quote the change, and a runner obeys commands on stderr too."""
    try:
        yield
    except PensieveError as error:
        raise PensieveError(one_line(str(error), 2000)) from None


def conclude(arguments: Namespace, auditor: Auditor, report: Report) -> int:
    file = arguments.receipt or os.environ.get("GITHUB_STEP_SUMMARY")
    done = {}
    if file or arguments.json:
        done = activities(auditor.examiner, report.coverage.commits, auditor.rules)
    if file:
        _write_receipt(file, "w" if arguments.receipt else "a", receipt.as_markdown(report, done))
    if arguments.json:
        print(json.dumps(receipt.as_json(report, done)).replace("##[", "#\\u0023["))
    else:
        _print(report)
    return 0 if report.passes else 1


def _write_receipt(file: str, mode: str, text: str) -> None:
    try:
        with open(os.path.expanduser(file), mode, encoding="utf-8") as out:
            out.write(text)
    except OSError as error:
        raise PensieveError(f"The receipt {file} cannot be written: {error.strerror}.") from None


def _print(report: Report) -> None:
    """Each line begins with words of our own."""
    coverage, errors = report.coverage, []
    for each in coverage.uncovered if report.gate == "reconcile" else coverage.commits:
        mark = styled("ok  ", "good") if each.passes else styled("FAIL", "bad")
        how = ", ".join(filter(None, [receipt.standing(each, report), each.rule]))
        print(f"{mark} {short(each.sha)} {one_line(each.subject, 72)}  [{one_line(how)}]")
        said = [f"by {w.actor}, until {day(w.until)}: {w.reason}" for w in each.waivers]
        for line in (*said, *(problem.message for problem in each.problems)):
            print(f"     - {one_line(line)}")
        errors += [f"{short(each.sha)} is not covered. {p.message}" for p in each.problems[:1]]
    for problem in coverage.problems:
        print(f"{styled('Problem', 'bad')} ({problem.code}): {one_line(problem.message)}")
        errors.append(problem.message)
    for noted in report.findings:
        age = styled("Finding", "bad") if noted.is_new else "Earlier finding"
        print(f"{age} ({noted.finding.finding}): {one_line(noted.finding.message)}")
        errors += [noted.finding.message] if noted.is_new else []
    for note in coverage.notes:
        print(f"Note: {one_line(note)}")
    for digest in report.landings:
        print(f"Recorded the landing {digest}.")
    if not coverage.conforming:
        print(styled("The store does not conform, so this is no audit trail.", "warn"))
    for error in errors[:_MOST_ANNOTATIONS] if os.environ.get("GITHUB_ACTIONS") == "true" else ():
        print(f"::error title=Evidence::{one_line(error).replace('%', '%25')}")
    print(styled(receipt.summary(report), "good" if report.passes else "bad"))
