"""What people and readers ask the sink's catalog, in the words that they type."""

from contextlib import suppress
from datetime import UTC, datetime

from msgspec import Struct

from pensieve.evidence.access.grants import repository_of
from pensieve.evidence.format.records import Kind
from pensieve.evidence.sink.listings import Commit, Content, Filter
from pensieve.search.query import moment


class Commits(Struct):
    commits: list[Commit]


class PayloadFacts(Struct):
    digest: str
    media_type: str
    size: int
    locator: str
    version: str
    locked_until: datetime | None
    is_held: bool
    statement: str


def filter_of(
    identity: str | None, repository: str | None, since: str | None, until: str | None, kind: Kind
) -> Filter:
    return Filter(
        identity=identity,
        repository=repository_of(repository) if repository else None,
        since=_time(since, end=False) if since else None,
        until=_time(until, end=True) if until else None,
        kind=kind,
    )


def facts_of(payload: Content) -> PayloadFacts:
    return PayloadFacts(
        *(payload.digest, payload.media_type, len(payload.content), payload.locator),
        *(payload.version, payload.locked_until, payload.is_held, payload.statement),
    )


def _time(text: str, *, end: bool) -> datetime:
    """A day or a length of time, as in a search, or else an instant."""
    if ":" in text:
        with suppress(ValueError):
            named = datetime.fromisoformat(text)
            return named.replace(tzinfo=named.tzinfo or UTC)
    return datetime.fromtimestamp(max(moment(text, end=end), 0), UTC)
