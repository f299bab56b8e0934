"""The log and the store, as far as one caller may see them."""

from collections.abc import Sequence

from sqlalchemy import Connection, or_, select

from pensieve.core.errors import InvalidRequestError
from pensieve.core.schema.evidence import evidence_entries as entries
from pensieve.core.schema.evidence import evidence_labels as labelled
from pensieve.core.schema.evidence import evidence_nodes
from pensieve.evidence.format import merkle
from pensieve.evidence.format.records import Kind, payload_key, record_key
from pensieve.evidence.ports import MOST_AT_ONCE, Caller, Entry, Fetched
from pensieve.evidence.sink.follower import Follower
from pensieve.evidence.sink.index import node_id
from pensieve.evidence.sink.objects import ABSENT, Objects
from pensieve.evidence.sink.queries import check_reader, in_parts, is_one_of, within
from pensieve.evidence.sink.tip import DamagedLogError, Tip


class SinkSource:
    def __init__(self, objects: Objects, follower: Follower, caller: Caller) -> None:
        check_reader(caller)
        self._objects, self._follower = objects, follower
        self._visible = or_(within(caller, entries.c.repository), entries.c.kind == Kind.KEY.value)

    def checkpoint(self) -> bytes | None:
        return self._follower.catch_up().checkpoint or None

    def entries(self, labels: Sequence[str], size: int, start: int = 0) -> list[Entry]:
        position = labelled.c.position
        with self._follower.reading() as (connection, tip):
            _check_size(tip, size)
            query = select(position).join(entries, entries.c.position == position)
            query = query.where(position.between(min(max(start, 0), size), size - 1), self._visible)
            query = query.group_by(position).order_by(position).limit(MOST_AT_ONCE)
            found: set[int] = set()
            for some in in_parts(labels):
                found.update(connection.scalars(query.where(is_one_of(labelled.c.label, some))))
            spans = {at: merkle.inclusion_spans(at, size) for at in sorted(found)[:MOST_AT_ONCE]}
            hashes = _hashes(connection, {span for each in spans.values() for span in each})
            page = select(entries.c.position, entries.c.statement).order_by(entries.c.position)
            rows = connection.execute(page.where(entries.c.position.in_(spans))).all()
        return [Entry(at, sealed, [hashes[span] for span in spans[at]]) for at, sealed in rows]

    def consistency(self, old: int, size: int) -> list[bytes]:
        with self._follower.reading() as (connection, tip):
            _check_size(tip, size)
            if not 0 < old <= size:
                raise InvalidRequestError(f"A log of {old:,} entries cannot grow into {size:,}.")
            spans = merkle.consistency_spans(old, size)
            hashes = _hashes(connection, set(spans))
        return [hashes[span] for span in spans]

    def fetch(self, wanted: Sequence[tuple[str, str]], *, content: bool = True) -> list[Fetched]:
        """What the caller may not see looks like what is not there."""
        allowed = self._allowed([key for key, _ in wanted])
        asked = [(key, version) for key, version in wanted if key in allowed]
        fetched = iter(self._objects.fetch(asked, content=content))
        return [next(fetched) if key in allowed else ABSENT for key, _ in wanted]

    def _allowed(self, keys: Sequence[str]) -> set[str]:
        digests = [f"sha256:{key[-64:]}" for key in keys]
        allowed: set[str] = set()
        with self._follower.reading() as (connection, _):
            for column, key_of in (entries.c.digest, record_key), (entries.c.payload, payload_key):
                for some in in_parts(digests):
                    query = select(column).where(is_one_of(column, some), self._visible).distinct()
                    allowed.update(map(key_of, connection.scalars(query)))
        return allowed


def _check_size(tip: Tip, size: int) -> None:
    if not 0 <= size <= tip.size:
        raise InvalidRequestError(f"The log has {tip.size:,} entries, not {size:,}.")


def _hashes(connection: Connection, spans: set[merkle.Span]) -> dict[merkle.Span, bytes]:
    ids = {span: [node_id(node) for node in merkle.nodes_of(span)] for span in spans}
    wanted, found = list({id for each in ids.values() for id in each}), dict[int, bytes]()
    for some in in_parts(wanted):
        query = select(evidence_nodes.c.id, evidence_nodes.c.hash)
        found.update(connection.execute(query.where(evidence_nodes.c.id.in_(some))).all())
    if len(found) != len(wanted):
        raise DamagedLogError.of_index()
    return {span: merkle.joined([found[id] for id in each]) for span, each in ids.items()}
