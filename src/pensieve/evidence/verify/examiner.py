"""Examines what a source gives, under one checkpoint."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from pensieve.core.errors import PensieveError
from pensieve.evidence.format.bodies import Custody, ToolCall, body_of
from pensieve.evidence.format.canonical import digest_of
from pensieve.evidence.format.envelopes import Envelope
from pensieve.evidence.format.records import Kind, parse_record, payload_key, record_key
from pensieve.evidence.format.statements import Storage, open_statement
from pensieve.evidence.ports import MOST_AT_ONCE, Entry, Source
from pensieve.evidence.verify.custody import Event, authorization_fault
from pensieve.evidence.verify.head import Head, against_witness
from pensieve.evidence.verify.inspecting import inspect_all
from pensieve.evidence.verify.problems import (
    UNREADABLE,
    Aspect,
    Problem,
    day,
    holds,
    short,
    tampered,
    unguarded,
)
from pensieve.evidence.verify.results import Examined, Run, Segment
from pensieve.evidence.verify.runs import Gathering
from pensieve.evidence.verify.trust import Keyring, Trust
from pensieve.evidence.witnesses import Witness


class ChangedError(PensieveError):
    code = "evidence_changed"


class _Opened(NamedTuple):
    entry: Entry
    envelope: Envelope
    storage: Storage


class Examiner:
    def __init__(
        self,
        source: Source,
        trust: Trust,
        now: datetime | None = None,
        *,
        damage: Collection[Problem] = (),
        is_live: bool = True,
        place: str | None = None,
        progress: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`damage` is what the source itself finds as it reads. Only a file is not live."""
        self.source, self.now, self.is_live = source, now or datetime.now(UTC), is_live
        self.keyring = Keyring(trust.keys)
        self.trust, self._damage, self._progress = trust, damage, progress
        self._count = 0
        self._problems: dict[Problem, None] = {}
        self._runs: dict[str, Run] = {}
        self._events: dict[int, Event | None] = {}
        sealed = source.checkpoint()
        self.head = Head.read(sealed) if sealed is not None else None
        if self.head:
            self._follow_keys(self.head)
        elif sealed is not None:
            self._report([tampered("bad-checkpoint", "The log's checkpoint cannot be read.")])
        elif not damage:
            where = f"at {place}. --store or --sink names another place" if place else "here"
            self._report([unguarded("no-log", f"There is no log of evidence {where}.")])
        self.witnessed = self._witnesses()
        # A log that could be read only in part would look cut as well.
        for witness in self.witnessed if holds(Aspect.INTACT, damage) else ():
            self._report(against_witness(self.head, witness, source))

    @property
    def problems(self) -> list[Problem]:
        """Those of the log as a whole. They fail everything, and reading on may add to them."""
        return [*self._damage, *self._problems]

    def find(self, labels: Sequence[str]) -> Iterator[Examined]:
        """The entries with any of the labels. In the log's order, for up to 200 labels."""
        for page in self._pages(labels):
            for opened, examined in zip(
                page, self._inspect(page, self._custody(page)), strict=True
            ):
                yield self._vouched(opened, examined)
            self._count += len(page)
            self._progress(f"Checking records: {self._count:,}")

    def run(self, name: str) -> Run:
        return self.runs([name])[0]

    def runs(self, names: Sequence[str], *, keep: bool = True) -> list[Run]:
        new = {f"run:{name}": Gathering(name) for name in names if name not in self._runs}
        for examined in self.find(list(new)):
            for label in new.keys() & examined.storage.labels:
                new[label].add(examined)
        self._runs |= {each.name: each.finish() for each in new.values()}
        found = [self._runs[name] for name in names]
        if not keep:
            self._runs.clear()
        return found

    def segment(self, sealing: Examined) -> Segment:
        return self.segments([sealing])[0]

    def segments(self, sealings: Sequence[Examined]) -> list[Segment]:
        """The segments of `commit-evidence` records that `find` gave."""
        runs = self.runs([each.record.run if each.record else "" for each in sealings])
        found = [run.segments.get(s.digest) for run, s in zip(runs, sealings, strict=True)]
        if not all(found):
            raise ChangedError("A commit's evidence is listed, but not among its run's records.")
        return [self._today(each) for each in found if each]

    def calls(self, segment: Segment) -> Iterator[ToolCall]:
        return (call for _, call in self.calls_of([segment]))

    def calls_of(self, segments: Iterable[Segment]) -> Iterator[tuple[Segment, ToolCall]]:
        """They are read again, since a run's would not all fit in memory."""
        wanted = [(each, *call) for each in segments for call in each.calls]
        for at in range(0, len(wanted), MOST_AT_ONCE):
            batch = wanted[at : at + MOST_AT_ONCE]
            fetched = self.source.fetch([(record_key(d), version) for _, d, version in batch])
            for (segment, digest, _), each in zip(batch, fetched, strict=True):
                if isinstance(call := body_of(parse_record(_same(each.content, digest))), ToolCall):
                    yield segment, call

    def payload(self, examined: Examined) -> bytes:
        if not (stored := examined.storage.payload):
            return b""
        [fetched] = self.source.fetch([(payload_key(stored.digest), stored.version)])
        return _same(fetched.content, stored.digest)

    def remember(self) -> None:
        """Keep the checkpoint, so that the next verification sees if the log is cut."""
        witnesses = self.trust.witnesses
        if witnesses and self.head and holds(Aspect.INTACT, self.problems):
            # An auditor's disk may be read-only.
            with suppress(OSError):
                witnesses.advance(self.head.sealed, self.witnessed)

    def _witnesses(self) -> list[Witness]:
        kept, head = self.trust.witnesses, self.head
        return [*self.trust.checkpoints, *(kept.of(head.checkpoint.sink) if kept and head else ())]

    def _follow_keys(self, head: Head) -> None:
        pages = self._pages([f"kind:{Kind.KEY}"])
        found = [pair for page in pages for pair in zip(page, self._inspect(page), strict=True)]
        for opened, examined in found:
            self._report(self.keyring.admit(examined, opened.envelope))
        self._report(self.keyring.settle(head.envelope))
        if self.is_live:
            self._report(self.keyring.unmet())
        for pair in found:
            self._report(self._vouched(*pair).problems)
        last = head.checkpoint.size - 1
        self._report(filter(None, [self.keyring.fault(head.envelope, last, "The checkpoint")]))

    def _pages(self, labels: Sequence[str]) -> Iterator[list[_Opened]]:
        if not self.head:
            return
        earlier: set[str] = set()
        for at in range(0, len(labels), MOST_AT_ONCE):
            asked, start = labels[at : at + MOST_AT_ONCE], 0
            wanted = set(asked)
            while entries := self.source.entries(asked, self.head.checkpoint.size, start):
                page = []
                for entry in entries:
                    if not start <= entry.position < self.head.checkpoint.size:
                        self._report([_lie("gave entries out of order, or from beyond the log")])
                        return
                    start = entry.position + 1
                    opened = self._open(entry, self.head, wanted)
                    if opened and earlier.isdisjoint(opened.storage.labels):
                        page.append(opened)
                yield page
                if len(entries) < MOST_AT_ONCE:
                    break
            earlier |= wanted

    def _open(self, entry: Entry, head: Head, wanted: set[str]) -> _Opened | None:
        name = f"The statement given for entry {entry.position}"
        if not head.includes(entry):
            said = f"{name} is not the one that the log's checkpoint covers."
            self._report([tampered("swapped-statement", said)])
            return None
        try:
            envelope, storage = open_statement(entry.statement)
        except UNREADABLE:
            self._report([tampered("bad-statement", f"{name} cannot be read.")])
            return None
        if storage.sink != head.checkpoint.sink:
            self._report([tampered("other-sink", f"{name} is from another sink, {storage.sink}.")])
        if wanted.isdisjoint(storage.labels):
            self._report([_lie(f"gave entry {entry.position}, which is about something else")])
            return None
        return _Opened(entry, envelope, storage)

    def _inspect(
        self, page: Sequence[_Opened], events: dict[str, list[Event]] | None = None
    ) -> list[Examined]:
        stated = [(each.entry, each.storage) for each in page]
        return inspect_all(self.source, stated, events or {}, is_live=self.is_live)

    def _vouched(self, opened: _Opened, examined: Examined) -> Examined:
        """Add what is wrong with the sink's signature."""
        entry, envelope, storage = opened
        name = f"The statement for the record {short(storage.record.digest)}"
        fault = self.keyring.fault(envelope, entry.position, name)
        if not fault and not envelope.signatures and (storage.conforming or storage.key_id):
            fault = tampered("unsigned", f"{name} claims a conforming store, but has no signature.")
        if envelope.signatures and not (storage.conforming and storage.mechanism != "none"):
            self._report([unguarded("not-conforming", "The sink says that it does not conform.")])
        return examined._replace(problems=(fault, *examined.problems)) if fault else examined

    def _custody(self, page: Sequence[_Opened]) -> dict[str, list[Event]]:
        """The events that name each of the page's records, oldest first."""
        events: dict[str, list[Event]] = {each.storage.record.digest: [] for each in page}
        positions = set()
        for found in self._pages([f"custody:{digest}" for digest in events]):
            new = [each for each in found if each.entry.position not in self._events]
            for pair in zip(new, self._inspect(new), strict=True):
                self._events[pair[1].position] = self._event(self._vouched(*pair))
            positions |= {each.entry.position for each in found}
        for event in filter(None, map(self._events.get, sorted(positions))):
            for digest in events.keys() & event.custody.records:
                events[digest].append(event)
        return events

    def _event(self, examined: Examined) -> Event | None:
        body, problems = examined.body, list(examined.problems)
        if isinstance(body, Custody):
            problems += authorization_fault(body, examined.digest)
        self._report(problems)
        if not isinstance(body, Custody) or not holds(Aspect.INTACT, problems):
            return None
        return Event(examined.storage.received_at, body)

    def _today(self, segment: Segment) -> Segment:
        if not (self.is_live and segment.locked_until and segment.locked_until < self.now):
            return segment
        said = f"The lock on the evidence in {segment.run} ran out on {day(segment.locked_until)}."
        return replace(segment, problems=(*segment.problems, unguarded("expired-lock", said)))

    def _report(self, problems: Iterable[Problem]) -> None:
        self._problems |= dict.fromkeys(problems)


def _lie(what: str) -> Problem:
    return tampered("lying-index", f"The index {what}.")


def _same(content: bytes | None, digest: str) -> bytes:
    if content is None or digest_of(content) != digest:
        raise ChangedError(f"{digest} was changed or removed while it was being verified.")
    return content
