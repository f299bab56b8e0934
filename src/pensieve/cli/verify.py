"""`pensieve verify`, `evidence export` and `evidence audit`. None of them needs the daemon."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import TYPE_CHECKING

from pensieve.cli.evidence_reports import conclude, ticker
from pensieve.cli.evidence_sink import local_daemon, place_for
from pensieve.cli.terminal import tell
from pensieve.core.errors import InvalidRequestError
from pensieve.core.lock import Lock
from pensieve.core.paths import DataFolder, write_private
from pensieve.evidence.ports import Role
from pensieve.evidence.remote.finding import Place, read_keys
from pensieve.evidence.verify import opening, subjects
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.exports import offline
from pensieve.evidence.verify.problems import Aspect, holds
from pensieve.evidence.verify.reports import report_of
from pensieve.evidence.verify.subjects import Subject, subject_of
from pensieve.evidence.verify.trust import Trust

if TYPE_CHECKING:
    from pensieve.evidence.forge.auditor import Auditor


@contextmanager
def examining(arguments: Namespace) -> Iterator[Examiner]:
    place, trust = _trust(arguments)
    data = DataFolder(arguments.data)
    with opening.examining(place, arguments.store, data, trust, ticker()) as examiner:
        yield examiner


def verify(arguments: Namespace) -> int:
    if (subject := subject_of(arguments.subject)).kind == "file":
        if arguments.save_checkpoint:
            raise InvalidRequestError("--save-checkpoint is for a store or a sink, not a file.")
        return conclude(arguments, offline.verify_file(subject.name, _trust(arguments)[1]))
    with examining(arguments) as examiner, _auditing(arguments, subject, examiner) as auditor:
        found = subjects.examine(examiner, subject, auditor, arguments.repository)
        report = report_of(examiner, found)
        _save_checkpoint(arguments, examiner)
    return conclude(arguments, report)


def export(arguments: Namespace) -> int:
    subject = subject_of(arguments.subject, takes_files=False)
    with examining(arguments) as examiner, _auditing(arguments, subject, examiner) as auditor:
        report = subjects.export(examiner, subject, arguments.file, auditor, arguments.repository)
    conclude(arguments, report)
    tell(f"Wrote {arguments.file}.")
    return 0 if report.intact else 1


def audit(arguments: Namespace) -> int:
    from pensieve.evidence.verify.audit import audit, witness_of
    from pensieve.evidence.verify.stored.source import open_stored

    (place, trust), data, progress = _trust(arguments), DataFolder(arguments.data), ticker()
    if place.url and not arguments.store:
        raise InvalidRequestError(
            f"An audit compares {place.url} with the store itself. Name that with --store."
        )
    with ExitStack() as stack:
        server = None
        if place.url or (not arguments.store and Lock(data.daemon_lock).is_held()):
            from pensieve.evidence.remote.sink import RemoteSink

            server = stack.enter_context(RemoteSink(place, Role.READER, local_daemon(arguments)))
            trust = trust._replace(checkpoints=[*trust.checkpoints, *witness_of(server)])
        store = opening.store_of(arguments.store, data)
        log = stack.enter_context(open_stored(store, None, progress))
        examiner = Examiner(log, trust, damage=log.damage, place=store)
        report = report_of(examiner, audit(log, examiner, server, progress))
        examiner.remember()
        _save_checkpoint(arguments, examiner)
    return conclude(arguments, report)


def _auditing(
    arguments: Namespace, subject: Subject, examiner: Examiner
) -> AbstractContextManager[Auditor | None]:
    """A run needs no clone, and a release needs none if its repository is named."""
    is_named = arguments.repository and not arguments.repo
    if subject.kind == "run" or (subject.kind == "release" and is_named):
        return nullcontext()
    from pensieve.cli.gates import covering

    return covering(arguments, examiner)


def _trust(arguments: Namespace) -> tuple[Place, Trust]:
    place = place_for(arguments)
    return place, opening.trust_of(
        read_keys(place.keys), arguments.checkpoint or (), DataFolder(arguments.data)
    )


def _save_checkpoint(arguments: Namespace, examiner: Examiner) -> None:
    if arguments.save_checkpoint and examiner.head and holds(Aspect.INTACT, examiner.problems):
        write_private(arguments.save_checkpoint, examiner.head.sealed.decode() + "\n")
