"""A thread as its session tells it. One that goes on after closing tells a second."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

import msgspec

from pensieve.threads.handoff.opening import is_brief
from pensieve.threads.ledger import Closure
from pensieve.threads.links import Link
from pensieve.threads.trace import Ask, Deed, Standing, Trace
from pensieve.threads.trials import Testing, testing_of
from pensieve.threads.work import Home, Locate, Work, sort_work

_MOST_ASKS, _MOST_LINKS, _MOST_FILES = 30, 20, 200


@dataclass(frozen=True, slots=True, eq=False)
class Story:
    id: str
    title: str
    cwd: str = ""
    agent: str = ""
    sessions: tuple[str, ...] = ()
    """The session, then its subagents."""
    parent: str = ""
    """The session that it was forked from."""
    transcript: str = ""
    is_archived: bool = False
    can_resume: bool = True
    """Not so for a subagent whose parent is unknown."""
    started: float = 0.0
    updated: float = 0.0
    turn: int = 0
    standing: Standing = field(default_factory=Standing)
    asks: Sequence[Ask] = ()
    commits: Sequence[Deed] = ()
    links: Sequence[Link] = ()
    files: Sequence[str] = ()
    outside: Sequence[str] = ()
    """Those of the files that are in no repo."""
    works: Mapping[Home, Work] = field(default_factory=dict)
    """Empty once it is closed."""
    closure: Closure | None = None
    testing: Testing | None = None
    """None if it ran no tests."""

    @property
    def subject(self) -> str:
        """Its session as `agent/id`. Empty if it has none."""
        return f"{self.agent}/{self.sessions[0]}" if self.sessions else ""


def stories_of(
    whole: Story,
    traces: Sequence[Trace],
    closures: Mapping[str, Closure],
    locate: Locate,
    standing_after: Callable[[int], Standing],
) -> Iterator[Story]:
    """`whole` has the session's own facts. `traces` are its, and then its subagents'."""
    by_time, own = attrgetter("time"), traces[0]
    all_writes = sorted((each for trace in traces for each in trace.writes), key=by_time)
    all_deeds = sorted((each for trace in traces for each in trace.deeds), key=by_time)
    all_links = [each for trace in traces for each in trace.links]

    def place(folder: str) -> tuple[str, str] | None:
        spot = locate(folder, whole.cwd, own.standing.branch)
        return (spot.checkout, spot.inner) if spot else None

    start, number = -math.inf, 1
    while True:
        id = whole.id if number == 1 else f"{whole.id}~{number}"
        closure = closures.get(id)
        end = closure.until if closure else math.inf
        writes = [each for each in all_writes if start < each.time <= end]
        deeds = [each for each in all_deeds if start < each.time <= end]
        asks = [each for each in own.asks if start < each.time <= end]
        files = list(dict.fromkeys(each.path for each in writes if each.how != "undo"))
        made = [each for each in deeds if each.kind != "push"]
        started = whole.started if number == 1 else asks[0].time if asks else start
        works, outside = sort_work(writes, deeds if files or made else (), started, locate)
        if not (closure or (works if number > 1 else asks or files or made)):
            return
        is_cut = closure is not None and closure.turn < own.turn
        standing = standing_after(closure.turn) if closure and is_cut else own.standing
        first_work = min([each.time for each in writes] + [each.time for each in deeds] or [start])
        request = next((ask.text for ask in reversed(asks) if ask.time <= first_work), "")
        if number > 1 and request:
            standing = msgspec.structs.replace(standing, request=request)
        links = {(e.place or e.title, e.is_made): e for e in all_links if start < e.time <= end}
        trials = (each for trace in traces for each in trace.trials if start < each.time <= end)
        title = own.standing.request if is_brief(whole.title) else whole.title
        yield replace(
            whole,
            id=id,
            title=request if number > 1 and request else title,
            started=started,
            updated=min(whole.updated, end),
            turn=closure.turn if closure else own.turn,
            standing=standing,
            asks=asks[-_MOST_ASKS:],
            commits=[d for d in deeds if d.kind in ("commit", "amend")][-_MOST_ASKS:],
            links=sorted(links.values(), key=_links_first)[:_MOST_LINKS],
            files=files[:_MOST_FILES],
            outside=outside[:_MOST_LINKS],
            works={} if closure else works,
            closure=closure,
            testing=testing_of(trials, place),
        )
        if not closure:
            return
        start, number = end, number + 1


def _links_first(link: Link) -> tuple[bool, bool, float]:
    """What it made comes before what it used, and the web before the disk."""
    return not link.is_made, link.kind == "file", -link.time
