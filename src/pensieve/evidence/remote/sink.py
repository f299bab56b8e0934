"""A sink over HTTP: an `Intake` and a `Source`, with a workload token that renews itself."""

import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Self, TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec.structs import astuple

from pensieve.core.errors import InvalidRequestError
from pensieve.evidence import wire
from pensieve.evidence.format.chain import Submission
from pensieve.evidence.format.records import MOST_PAYLOAD_BYTES, MOST_RECORD_BYTES
from pensieve.evidence.format.refusals import Reason
from pensieve.evidence.ports import (
    MOST_AT_ONCE,
    MOST_BYTES_AT_ONCE,
    Accepted,
    Entry,
    Fetched,
    Receipt,
    Refused,
    Role,
)
from pensieve.evidence.remote.credentials import credential_for
from pensieve.evidence.remote.finding import Place, sink_origin
from pensieve.evidence.remote.line import (
    ANSWER_SECONDS,
    Answer,
    Line,
    Local,
    failure_of,
    not_a_sink,
)

T = TypeVar("T")

_SHARE_OF_A_LIFE = 0.75
"""A token is renewed after this much of it."""
_OVERSIZED = Refused(
    Reason.OVERSIZED,
    f"A record may have at most {MOST_RECORD_BYTES:,} bytes, and a payload {MOST_PAYLOAD_BYTES:,}.",
)


class RemoteSink:
    """Nothing is sent before the first call. Safe to share between threads.

    A call raises `UnreachableError` for an outage, and `UnauthorizedError` or `ForbiddenError` for
    a credential that will not do. None of these says anything against a record.
    """

    def __init__(
        self,
        place: Place,
        role: Role | None,
        local: Local | None = None,
        *,
        identity: str | None = None,
        repositories: Sequence[str] | None = None,
        environment: Mapping[str, str] = os.environ,
        seconds: float = ANSWER_SECONDS,
    ) -> None:
        """`local` is for a place with no URL. Only its daemon lets a client pick an `identity`."""
        self.place, self._local, self._environment = place, local, environment
        self._url = place.url and sink_origin(place.url)
        narrowed = None if repositories is None else list(repositories)
        self._asked = wire.TokenRequest(role, identity, narrowed)
        self._line, self._lock = Line(seconds), threading.Lock()
        self._token: wire.WorkloadToken | None = None
        self._renew_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._line.close()

    def token(self) -> wire.WorkloadToken:
        """Its `identity` is the one that records must declare."""
        with self._lock:
            # The wall clock, since a monotonic one stands still while a laptop sleeps.
            if not self._token or time.time() >= self._renew_at:
                origin, credential = self._reach()
                credential = credential or credential_for(self.place, self._environment, self._line)
                answer = self._send(origin, credential, "/tokens", self._asked)
                self._token = _decoded(answer, wire.WorkloadToken, origin)
                self._renew_at = time.time() + self._token.expires_in * _SHARE_OF_A_LIFE
            return self._token

    def submit(self, submissions: Sequence[Submission]) -> Receipt:
        """Any number: they are sent in order, in batches."""
        outcomes: list[Accepted | Refused] = []
        checkpoint, conforming = None, []
        for batch in _batches([each for each in submissions if _fits(each)]):
            sent = wire.Batch([wire.Submitted(*each) for each in batch])
            answer, origin = self._ask("/records", sent)
            taken = _decoded(answer, wire.Outcomes, origin)
            if len(taken.outcomes) != len(batch):
                raise not_a_sink(answer, origin)
            outcomes += map(_outcome, taken.outcomes)
            checkpoint = taken.checkpoint or checkpoint
            conforming.append(answer.headers.get(wire.CONFORMING) == "true")
        rest = iter(outcomes)
        in_order = [next(rest) if _fits(each) else _OVERSIZED for each in submissions]
        return Receipt(in_order, checkpoint, bool(conforming) and all(conforming))

    def checkpoint(self) -> bytes | None:
        return self._read(wire.Newest, "/log/checkpoint").checkpoint

    def entries(self, labels: Sequence[str], size: int, start: int = 0) -> list[Entry]:
        found: dict[int, Entry] = {}
        for at in range(0, len(labels), wire.MOST_ASKED):
            asked = wire.EntriesRequest(list(labels[at : at + wire.MOST_ASKED]), size, start)
            page = self._read(wire.Entries, "/log/entries", asked)
            found |= {each.position: Entry(*astuple(each)) for each in page.entries}
        return [found[position] for position in sorted(found)[:MOST_AT_ONCE]]

    def consistency(self, old: int, size: int) -> list[bytes]:
        route = f"/log/consistency?{urlencode({'old': old, 'size': size})}"
        return self._read(wire.Proof, route).proof

    def fetch(self, wanted: Sequence[tuple[str, str]], *, content: bool = True) -> list[Fetched]:
        fetched: list[Fetched] = []
        while rest := list(wanted[len(fetched) : len(fetched) + wire.MOST_ASKED]):
            answer, origin = self._ask("/log/objects", wire.ObjectsRequest(rest, content))
            objects = _decoded(answer, wire.Objects, origin).objects
            if not 0 < len(objects) <= len(rest):
                raise not_a_sink(answer, origin)
            fetched += (Fetched(*astuple(each)) for each in objects)
        return fetched

    def _read(self, shape: type[T], route: str, body: object = None) -> T:
        answer, origin = self._ask(route, body)
        return _decoded(answer, shape, origin)

    def _ask(self, route: str, body: object) -> tuple[Answer, str]:
        token, (origin, _) = self.token().token, self._reach()
        answer = self._send(origin, token, route, body)
        if answer.status == 401:
            self._renew_at = 0
            answer = self._send(origin, self.token().token, route, body)
        return answer, origin

    def _reach(self) -> tuple[str, str | None]:
        if self._url:
            return self._url, None
        if not self._local:
            raise InvalidRequestError("No sink is named. Give --sink or PENSIEVE_EVIDENCE_URL.")
        # Each time, since a daemon that has stopped leaves its port to anyone.
        return self._local()

    def _send(self, origin: str, token: str | None, route: str, body: object) -> Answer:
        bearing = {"Authorization": f"Bearer {token}"} if token else {}
        headers = {"Accept": wire.MESSAGEPACK, **bearing}
        url = origin + wire.ROUTES + route
        if body is None:
            return self._line.send("GET", url, headers=headers)
        headers["Content-Type"] = wire.MESSAGEPACK
        return self._line.send("POST", url, msgspec.msgpack.encode(body), headers)


def _decoded(answer: Answer, shape: type[T], origin: str) -> T:
    if answer.status != 200:
        raise failure_of(answer, origin)
    try:
        if answer.headers.get("content-type") == wire.MESSAGEPACK:
            return msgspec.msgpack.decode(answer.content, type=shape)
        return msgspec.json.decode(answer.content, type=shape)
    except (ValueError, RecursionError):
        raise not_a_sink(answer, origin) from None


def _outcome(said: wire.Stated | wire.Declined) -> Accepted | Refused:
    if isinstance(said, wire.Stated):
        return Accepted(said.statement, said.position)
    return Refused(said.code, said.message, said.next_attempt)


def _fits(submission: Submission) -> bool:
    """The server would turn the whole request away, and with it the records that are good."""
    record, _, payload = submission
    return len(record) <= MOST_RECORD_BYTES and len(payload or b"") <= MOST_PAYLOAD_BYTES


def _batches(submissions: Sequence[Submission]) -> Iterator[list[Submission]]:
    batch: list[Submission] = []
    held = 0
    for each in submissions:
        size = len(each.record) + len(each.payload or b"")
        if len(batch) == MOST_AT_ONCE or held + size > MOST_BYTES_AT_ONCE:
            yield batch
            batch, held = [], 0
        batch.append(each)
        held += size
    if batch:
        yield batch
