"""Every thread as it stands, decided from the stories and the desks' reports."""

import math
import ntpath
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from pensieve.sources.connections.tickets import Ticket
from pensieve.sources.git.refs import Ref
from pensieve.threads import absent
from pensieve.threads.card import Seat, Thread
from pensieve.threads.context import Context
from pensieve.threads.describe import describe
from pensieve.threads.desk import Report
from pensieve.threads.evidence import Evidence, Findings
from pensieve.threads.ledger import Closure, Ledger
from pensieve.threads.states import Entry, Verdict, decide
from pensieve.threads.steps import steps_in
from pensieve.threads.story import Story
from pensieve.threads.tickets import Tracker
from pensieve.threads.work import Home

WAITING = "git is being asked"
_ORDER = {"open": 0, "loose_ends": 0, "todo": 1, "thoughts": 2, "forgotten": 3, "complete": 4}
_CLOSING_SECONDS = 30
"""Closing is for good, and a file may vanish for a moment while an editor or git is at work."""
_UNCLEAR = ("check", "restore", "recover")
_encode = msgspec.json.Encoder().encode


@dataclass(frozen=True, slots=True)
class Item:
    story: Story
    evidence: Evidence
    verdict: Verdict
    history: tuple[Entry, ...]
    seat: Seat | None
    rank: tuple[float, ...]
    """The closest to done is the least."""
    json: bytes

    def thread(self) -> Thread:
        return msgspec.json.decode(self.json, type=Thread)


@dataclass(frozen=True, slots=True)
class Group:
    """The threads of one branch, newest first."""

    id: str
    root: str
    branch: str
    members: tuple[str, ...]
    shares: Mapping[str, float]

    @property
    def holder(self) -> str:
        return max(self.members, key=lambda id: self.shares.get(id, 0))


@dataclass(frozen=True, slots=True)
class Board:
    items: dict[str, Item] = field(default_factory=dict)
    """Closest to done first."""
    groups: dict[str, Group] = field(default_factory=dict)
    left_out: int = 0
    until: float = math.inf
    """When the clock alone will change it."""
    closing: dict[str, float] = field(default_factory=dict)
    """The threads that look closed and are not yet on record, each with when it first did."""
    trunks: dict[str, tuple[Ref, ...]] = field(default_factory=dict)
    """By clone, as its report found them."""


class _Draft(NamedTuple):
    story: Story
    evidence: Evidence
    is_sure: bool
    """Nothing that it rests on is still being read, so its state may go on record."""


@dataclass(slots=True)
class Inputs:
    stories: Mapping[str, Story]
    reports: Mapping[Home, Report]
    unsettled: Collection[Home]
    tracker: Tracker
    ticket_repos: Mapping[str, str]
    has_all_sessions: bool
    left_out: int
    is_asked: bool
    context: Context = field(default_factory=Context)


def arrange(inputs: Inputs, ledger: Ledger, last: Board, now: float) -> tuple[Board, set[str]]:
    """Return the new board, and the threads that closed or whose closing was taken back."""
    names = _names(inputs)
    drafts = [_of_session(story, inputs) for story in inputs.stories.values()]
    drafts = _with_untested(drafts)
    drafts += _without_session(drafts, inputs, names, ledger, last)
    drafts = [_with_mentions(each, inputs.context) for each in drafts]
    groups = _groups(drafts, inputs, names)
    seats: dict[str, Seat] = {}
    for group in groups.values():
        holder, size = group.holder, len(group.members)
        for id in group.members:
            share = round(group.shares.get(id, 0), 3)
            seats.setdefault(id, Seat(group.id, group.branch, size, holder, share))

    closing: dict[str, float] = {}
    verdicts, entries, closures = {}, {}, dict[str, Closure | None]()
    for story, evidence, is_sure in drafts:
        id, known = story.id, last.items.get(story.id)
        history = ledger.history.get(id, ())
        latest = history[-1] if history else None
        is_same = known and (known.evidence, known.history) == (evidence, history)
        verdict = known.verdict if known and is_same and now < known.verdict.until else None
        verdicts[id] = verdict = verdict or decide(evidence, now, latest)
        if not (is_sure and inputs.has_all_sessions and verdict.set_by == "auto"):
            continue
        is_closing = verdict.state == "complete" and story.sessions and not evidence.is_closed
        if is_closing and any(map(inputs.tracker.awaits, evidence.tickets)):
            continue
        if is_closing and not inputs.is_asked:
            began = last.closing.get(id, now)
            if now < began + _CLOSING_SECONDS:
                closing[id] = began
                continue
        if latest is None or (latest.state, latest.set_by) != (verdict.state, "auto"):
            at = max(min(verdict.since or now, now), latest.at if latest else 0)
            entries[id] = Entry(at, verdict.state, "auto", verdict.why, evidence.last_activity)
        if is_closing:
            closures[id] = Closure(story.updated, story.turn, evidence.findings, evidence.tickets)
    for report in inputs.reports.values():
        closures |= {
            id: None
            for id in report.void
            if id in ledger.closures and report.brief.anchors[id] in anchors_of(ledger.closures[id])
        }
    ledger.record(entries, closures)

    items = []
    for story, evidence, _ in drafts:
        id, known = story.id, last.items.get(story.id)
        facts = (story, evidence, verdicts[id], ledger.history.get(id, ()), seats.get(id))
        if known and facts == (
            known.story,
            known.evidence,
            known.verdict,
            known.history,
            known.seat,
        ):
            items.append(known)
        else:
            thread = describe(*facts, now)
            items.append(Item(*facts, _rank(thread, evidence), _encode(thread)))
    items.sort(key=lambda item: item.rank)
    until = min((item.verdict.until for item in items), default=math.inf)
    until = min([until, *(began + _CLOSING_SECONDS for began in closing.values())])
    trunks = {home.root: report.trunks for home, report in inputs.reports.items()}
    by_id = {item.story.id: item for item in items}
    board = Board(by_id, groups, inputs.left_out, until, closing, trunks)
    return board, set(closures)


def anchors_of(closure: Closure) -> list[tuple[str, ...]]:
    return [each.anchors for each in closure.findings]


def _rank(thread: Thread, evidence: Evidence) -> tuple[float, ...]:
    """Work that cannot be found is one step from closing, but no closer to done for that."""
    order = _ORDER[thread.state.value]
    steps = sum(5 if step.action in _UNCLEAR else 1 for step in thread.steps) if not order else 0
    return order, steps, -evidence.last_activity


def _of_session(story: Story, inputs: Inputs) -> _Draft:
    standing, is_sure, findings = story.standing, True, []
    for home, work in story.works.items():
        report = inputs.reports.get(home)
        found = report.findings.get(story.id) if report else None
        if report and found and report.brief.works[story.id] == work:
            is_sure = is_sure and home not in inputs.unsettled and found.pulls_status != "asking"
        else:
            is_sure, found = False, found or absent.unreadable(home, work, WAITING)
            found = replace(found, doubts=(WAITING,))
        findings.append(found)
    if closure := story.closure:
        findings = list(closure.findings)
        tickets = tuple(inputs.tracker.tickets.get(t.key, t) for t in closure.tickets)
    else:
        tickets = inputs.tracker.joined(*_naming(findings, story.title)) if findings else ()
    evidence = Evidence(
        last_session=story.updated,
        is_mid_turn=standing.is_mid_turn,
        has_written=bool(story.files or story.commits),
        question=standing.question,
        todos=standing.todos,
        findings=tuple(findings),
        tickets=tickets,
        is_closed=closure is not None,
    )
    return _Draft(story, evidence, is_sure)


def _with_untested(drafts: list[_Draft]) -> list[_Draft]:
    """Another session may since have tested the same branch in the same folder."""
    tested: dict[tuple[str, str], float] = {}
    for story, _, _ in drafts:
        if (last := story.testing) and last.outcome != "failed":
            place = (last.checkout, story.standing.branch)
            tested[place] = max(tested.get(place, 0), last.time)

    def told(draft: _Draft) -> _Draft:
        edits = draft.story.testing.untested if draft.story.testing else None
        if not edits or tested.get((edits.checkout, draft.story.standing.branch), 0) > edits.time:
            return draft
        return draft._replace(evidence=replace(draft.evidence, untested=edits))

    return list(map(told, drafts))


def _with_mentions(draft: _Draft, context: Context) -> _Draft:
    keys, links = (t.key for t in draft.evidence.tickets), (e.place for e in draft.story.links)
    mentions = context.joined(keys, links)
    return (
        draft._replace(evidence=replace(draft.evidence, mentions=mentions)) if mentions else draft
    )


def _naming(findings: Iterable[Findings], title: str) -> tuple[Iterator[str], Iterator[str]]:
    def texts() -> Iterator[str]:
        yield title
        for each in findings:
            yield from (*each.subjects, *(pull.title for pull in each.pulls))

    return (branch.name for each in findings for branch in each.branches), texts()


def _without_session(
    drafts: list[_Draft], inputs: Inputs, names: Mapping[str, str], ledger: Ledger, last: Board
) -> list[_Draft]:
    """Work done by hand on a thread's branch after it closed, and tickets."""
    found: dict[str, _Draft] = {}

    def add(id: str, title: str, cwd: str, evidence: Evidence, *, is_sure: bool) -> None:
        known = last.items[id].story if id in last.items else None
        is_same = known and (known.title, known.cwd) == (title, cwd)
        story = known if known and is_same else Story(id, title, cwd)
        found.setdefault(id, _Draft(story, evidence, is_sure))

    taken = {t.key for each in drafts if not each.evidence.is_closed for t in each.evidence.tickets}
    for home, report in inputs.reports.items():
        for branch, findings in report.unclaimed.items():
            tickets = inputs.tracker.joined([branch], [])
            id, title = f"b:{names[home.root]}@{branch}", f"More work on {branch}"
            if branch not in report.brief.closed_branches and tickets:
                if tickets[0].key in taken or not _is_started(tickets[0], findings, ledger):
                    continue
                id, title = f"t:{tickets[0].key}", tickets[0].title
            evidence = Evidence(findings=(findings,), tickets=tickets, has_written=True)
            add(id, title, home.root, evidence, is_sure=home not in inputs.unsettled)
    taken |= {t.key for each in found.values() for t in each.evidence.tickets}
    # A to-do that a session took up closes as that session's thread, and not twice.
    worked_on = {t.key for each in drafts for t in each.evidence.tickets}
    for key, ticket in inputs.tracker.tickets.items():
        was_waiting = f"t:{key}" in ledger.history and key not in worked_on
        is_shown = was_waiting if ticket.is_done else ticket.is_mine
        if is_shown and key not in taken and not ticket.is_dormant:
            place, evidence = (
                inputs.ticket_repos.get(ticket.project, ""),
                Evidence(tickets=(ticket,)),
            )
            add(f"t:{key}", ticket.title, place, evidence, is_sure=not inputs.unsettled)
    return list(found.values())


def _is_started(ticket: Ticket, findings: Findings, ledger: Ledger) -> bool:
    """A to-do's branch outlasts a change of assignee. If never used, it ends with its ticket."""
    was_mine = f"t:{ticket.key}" in ledger.history and any(b.is_local for b in findings.branches)
    is_unused = all(each.status == "empty" for each in findings.branches) and all(
        step.action in ("check", "wait") for step in steps_in(findings)
    )
    is_mine = was_mine or (ticket.is_mine and not ticket.is_dormant)
    return is_mine and not (ticket.is_done and is_unused)


def _names(inputs: Inputs) -> dict[str, str]:
    """Name each clone by its folder. Clones that share a name also get a mark of their path."""
    roots = {home.root for home in inputs.reports}
    for story in inputs.stories.values():
        roots.update(home.root for home in story.works)
        roots.update(each.root for each in (story.closure.findings if story.closure else ()))
    uses = Counter(map(ntpath.basename, roots))
    return {
        root: name if uses[name] == 1 else f"{name}-{zlib.crc32(root.encode()) % 2**16:04x}"
        for root, name in zip(roots, map(ntpath.basename, roots), strict=True)
    }


def _groups(drafts: list[_Draft], inputs: Inputs, names: Mapping[str, str]) -> dict[str, Group]:
    members = defaultdict(list)
    for story, evidence, _ in sorted(drafts, key=lambda each: -each.evidence.last_session):
        for findings in evidence.findings:
            for each in findings.branches:
                members[findings.root, each.name].append((story.id, evidence.is_closed))
    shares = {home.root: report.shares for home, report in inputs.reports.items()}
    groups = {}
    for (root, branch), threads in members.items():
        # Closed threads are of an earlier use of the branch, if it has open ones.
        ids = [id for id, is_closed in threads if not is_closed] or [id for id, _ in threads]
        id = f"b:{names.get(root) or ntpath.basename(root)}@{branch}"
        groups[id] = Group(id, root, branch, tuple(ids), shares.get(root, {}).get(branch, {}))
    return groups
