"""Walks the whole log: every block, statement, record, payload and chain, and a server's index."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, islice

from pensieve.evidence.ports import MOST_AT_ONCE, Entry, Source
from pensieve.evidence.verify.examiner import Examiner
from pensieve.evidence.verify.head import Head, against_witness
from pensieve.evidence.verify.problems import Aspect, Problem, tampered
from pensieve.evidence.verify.reports import Findings
from pensieve.evidence.verify.stored.source import Progress, StoredLog
from pensieve.evidence.witnesses import Witness

_MOST_PROBLEMS = 10_000


def witness_of(server: Source) -> list[Witness]:
    """Ask before the store is read, which must then have at least as much."""
    sealed = server.checkpoint()
    return [Witness("the server's index", sealed)] if sealed else []


def audit(
    log: StoredLog, examiner: Examiner, server: Source | None, progress: Progress = lambda _: None
) -> Findings:
    """A gap or an open session is what the collector recorded, and no fault of the log's."""
    size = log.catalog.tip.size
    problems: list[Problem] = []
    counts = Counter[str]()
    names = (label[4:] for label in log.catalog.labels() if label.startswith("run:"))
    for some in _in_batches(names):
        for run in examiner.runs(some, keep=False):
            faults = (
                p for p in run.problems if p.breaks != Aspect.COMPLETE and p.code != "unclosed"
            )
            problems += islice(faults, max(_MOST_PROBLEMS - len(problems), 0))
            counts.update(each.status for each in run.attempts)
            counts["notices"] += sum(each.code == "emergency-notice" for each in run.problems)
            counts["records"] += sum(each.records for each in run.attempts)
        counts["runs"] += len(some)
        progress(f"Checking records: {counts['records']:,} of {size:,}")
    if nameless := size - log.catalog.in_runs():
        problems.append(tampered("bad-statement", f"Entries that name no run: {nameless:,}."))
    if server and examiner.head:
        problems += islice(_compare(log, examiner.head, server, progress), _MOST_PROBLEMS)
    notes = [f"Checked {size:,} entries in {counts['runs']:,} runs."]
    for count, what in (
        (counts["unclosed"], "Attempts with no closing record, which may still be running"),
        (counts["failed-evidence"], "Attempts with a required gap"),
        (counts["notices"], "Emergency notices, each of an attempt whose primary sink failed"),
        (_strays(log), "Records in the store that the log does not name, as after a kill or a cut"),
    ):
        notes += [f"{what}: {count:,}."] * bool(count)
    if not server:
        notes.append("No server's index was compared. Name one with --sink.")
    return Findings(subject="the whole log", problems=problems, notes=notes)


def _compare(log: StoredLog, head: Head, server: Source, progress: Progress) -> Iterator[Problem]:
    size, theirs = head.checkpoint.size, Head.read(server.checkpoint() or b"")
    if not theirs or any(against_witness(theirs, Witness("", head.sealed), server)):
        yield _lie("does not contain the log that the store has")
        return
    for number, labels in enumerate(_in_batches(log.catalog.labels()), 1):
        start = 0
        while True:
            own, given = log.entries(labels, size, start), server.entries(labels, size, start)
            if difference := _difference(own, given):
                yield _lie(difference)
            if difference or len(own) < MOST_AT_ONCE:
                break
            start = own[-1].position + 1
        progress(f"Comparing the index: {number * MOST_AT_ONCE:,} labels")


def _difference(own: list[Entry], given: list[Entry]) -> str | None:
    ours, theirs = ({e.position: (e.statement, [*e.proof]) for e in each} for each in (own, given))
    for position in sorted({*ours, *theirs}):
        if position not in theirs:
            return f"leaves out entry {position:,}, or this token may not read every repository"
        if position not in ours:
            return f"lists entry {position:,} under a label that it does not have"
        if ours[position] != theirs[position]:
            return f"has another statement or proof for entry {position:,} than the store"
    return None


def _strays(log: StoredLog) -> int:
    listed = (each.key for each in log.objects.store.versions("records/") if not each.is_marker)
    return max(sum(1 for _ in groupby(listed)) - log.catalog.tip.size, 0)


def _lie(what: str) -> Problem:
    return tampered("lying-index", f"The server's index {what}.")


def _in_batches(items: Iterable[str]) -> Iterator[list[str]]:
    rest = iter(items)
    while some := list(islice(rest, MOST_AT_ONCE)):
        yield some
