"""`pensieve verify`, `evidence export` and `evidence audit`. None of them needs the daemon."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pensieve.cli.evidence_reports import conclude, ticker
from pensieve.cli.evidence_sink import local_daemon, place_for
from pensieve.cli.terminal import tell
from pensieve.core.errors import InvalidRequestError
from pensieve.core.lock import Lock
from pensieve.core.paths import DataFolder, write_private
from pensieve.evidence.ports import Role
from pensieve.evidence.remote.finding import Place
from pensieve.evidence.verify import opening
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.exports import lines, offline
from pensieve.evidence.verify.problems import Aspect, holds
from pensieve.evidence.verify.reports import Findings, of_run, report_of
from pensieve.evidence.verify.subjects import Subject, subject_of
from pensieve.evidence.verify.trust import Trust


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
    with examining(arguments) as examiner:
        report = report_of(examiner, _findings(arguments, subject, examiner))
        _save_checkpoint(arguments, examiner)
    return conclude(arguments, report)


def export(arguments: Namespace) -> int:
    if (subject := subject_of(arguments.subject, takes_files=False)).kind != "run":
        raise InvalidRequestError("later")
    with examining(arguments) as examiner:
        manifest = lines.Manifest(format=lines.FORMAT, run=subject.name)
        report = offline.export(examiner, arguments.file, manifest)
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
        examiner = Examiner(log, trust, damage=log.damage)
        report = report_of(examiner, audit(log, examiner, server, progress))
        examiner.remember()
        _save_checkpoint(arguments, examiner)
    return conclude(arguments, report)


def _findings(arguments: Namespace, subject: Subject, examiner: Examiner) -> Findings:
    return of_run(examiner, subject.name)


def _trust(arguments: Namespace) -> tuple[Place, Trust]:
    place = place_for(arguments)
    return place, opening.trust_of(
        place.keys, arguments.checkpoint or (), DataFolder(arguments.data)
    )


def _save_checkpoint(arguments: Namespace, examiner: Examiner) -> None:
    if arguments.save_checkpoint and examiner.head and holds(Aspect.INTACT, examiner.problems):
        write_private(arguments.save_checkpoint, examiner.head.sealed.decode() + "\n")
