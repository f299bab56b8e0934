"""One session, whichever transcripts it is spread over."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from time import gmtime, strftime

from pensieve.app.sessions.catalog import Catalog, Row
from pensieve.search.outcomes import Label
from pensieve.sources.transcripts.events import Event, Relation


@dataclass(kw_only=True)
class Summary:
    id: str
    """The agent's own."""
    agent: str
    title: str
    cwd: str | None
    branch: str | None
    """The last one that it was on."""
    parent: str | None
    relation: Relation | None
    archived: bool
    """The agent has deleted its transcript, and Pensieve's copy is all that is left."""
    project: str
    path: str
    started: str
    updated: str
    turns: int
    inherited_turns: int
    outcome: Label | None
    """What became of its work. None is unknown, or that it changed nothing."""
    outcome_reason: str | None


@dataclass(frozen=True, slots=True)
class Session:
    """Codex goes on in a new file after a revert, and people copy transcripts about."""

    rows: list[Row]
    """The first is where it began. Each later one adds the turns that it did not copy."""

    @property
    def first(self) -> Row:
        return self.rows[0]

    @property
    def title(self) -> str:
        return self.rows[-1].head.title or self.first.title

    @property
    def branch(self) -> str | None:
        return self.rows[-1].head.branch or self.first.head.branch or None

    @property
    def turns(self) -> int:
        return sum(row.head.turns - skipped for row, skipped, _ in self._spans())

    @property
    def updated(self) -> float:
        return max(row.head.updated for row in self.rows)

    def turn_of(self, number: int, turn: int) -> int:
        """Number a turn of one transcript within the whole session."""
        if number == self.first.number:
            return turn
        return next((turn + shift for row, _, shift in self._spans() if row.number == number), turn)

    def events(
        self, catalog: Catalog, first: int = 1, last: int = 2**60, part: int | None = None
    ) -> Iterator[tuple[int, Event]]:
        for row, skipped, shift in self._spans():
            start = max(first - shift, skipped + 1)
            for turn, event in catalog.events(row.number, start, last - shift, part):
                yield turn + shift, event

    def _spans(self) -> Iterator[tuple[Row, int, int]]:
        """Yield each row, how many of its turns to skip, and what to add to their numbers."""
        total = 0
        for row in self.rows:
            skipped = 0 if row is self.first else row.inherited
            yield row, skipped, total - skipped
            total += row.head.turns - skipped


def sessions_of(rows: Iterable[Row]) -> list[Session]:
    """Newest first."""
    groups = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.head.started, row.inherited, row.number)):
        groups[row.agent, row.id].append(row)
    return sorted(map(Session, groups.values()), key=lambda each: (-each.updated, each.first.id))


def iso(time: float) -> str:
    return strftime("%Y-%m-%dT%H:%M:%S+00:00", gmtime(time))
