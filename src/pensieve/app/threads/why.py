"""Why some lines are in a file: the session that wrote them, its request, and their commit."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cache, partial
from itertools import groupby

from pensieve.app.library import absolute
from pensieve.app.sessions.access import Access, Sight
from pensieve.app.sessions.session import Session, iso
from pensieve.app.threads.authors import Authored, Authors, authors_in
from pensieve.app.threads.board import Item
from pensieve.app.threads.keeper import Keeper
from pensieve.app.threads.traces import name_of
from pensieve.app.views import Caller, View, Views
from pensieve.core.access import Right
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError
from pensieve.core.paths import relative
from pensieve.core.text import counted
from pensieve.sources.files.opening import open_plain
from pensieve.sources.files.reading import MOST_FILE_BYTES, decode_text, read_file
from pensieve.sources.files.rules import Skip
from pensieve.sources.git.checkout import find_root
from pensieve.sources.git.provenance import Blamed, merge_of
from pensieve.sources.transcripts import events as ev
from pensieve.threads.carriers import Carrier, carrier_of, named_in
from pensieve.threads.credit import NO_CREDIT, Confidence, Credit
from pensieve.threads.motives import last_request, motive_of, says_little
from pensieve.threads.origins import Origin

MOST_LINES = 5000
_LONGEST_PROMPT, _LONGEST_REASON = 4000, 1000
_PATIENCE_SECONDS, _MOST_DEPTH = 2, 20
_MOST_MERGES = 8
"""Each is a walk of the history since a commit."""
_PLACE = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:[-,]L?(\d{1,9})|:\d{1,9})?")
_LONE_RETURN = re.compile(rb"\r(?!\n)")


@dataclass(frozen=True, slots=True)
class CommitRef:
    sha: str
    subject: str
    author: str
    time: str


@dataclass(frozen=True, slots=True)
class PullRef:
    number: int
    url: str | None
    title: str | None
    state: str | None


@dataclass(frozen=True, slots=True)
class TicketRef:
    key: str
    url: str | None
    title: str | None
    status: str


@dataclass(kw_only=True)
class Span:
    """Neighbouring lines of one edit and one commit."""

    line: int
    last_line: int
    session: str | None = None
    """The agent's own id. None is unknown, which need not mean that a person wrote them."""
    agent: str | None = None
    title: str | None = None
    turn: int | None = None
    id: str | None = None
    """The turn's, for `read`."""
    parent: str | None = None
    """For a subagent, the session in which the person was."""
    thread: str | None = None
    time: str | None = None
    prompt: str | None = None
    request: str | None = None
    """The person's last full request, where `prompt` is only a few words, or an agent's."""
    reason: str | None = None
    confidence: Confidence | None = None
    basis: str = NO_CREDIT
    commit: str | None = None
    """The first that had them."""
    commits: list[CommitRef] = field(default_factory=list)
    """That one, and then those that only moved, reformatted or restored them."""
    committed_by: str | None = None
    """The session that made `commit`, whoever wrote the lines."""
    pull_request: PullRef | None = None
    tickets: list[TicketRef] = field(default_factory=list)


@dataclass(kw_only=True)
class Explanation(Span):
    """Its own fields are those of the longest span of the session that wrote most."""

    path: str
    spans: list[Span]
    total_lines: int
    current: bool
    """False while sessions are still being read."""


class Why:
    def __init__(self, keeper: Keeper, access: Access, views: Views) -> None:
        self._keeper, self._access, self._views = keeper, access, views

    def explain(self, place: str, caller: Caller, wait: float | None = None) -> Explanation:
        """`place` is `FILE`, `FILE:LINE` or `FILE:FIRST-LAST`."""
        view = self._views.of(caller)
        file, first, last = self._locate(place, view, caller)
        lines = _lines_of(file)
        if first > len(lines):
            size = f"has only {counted(len(lines), 'line')}" if lines else "is empty"
            raise InvalidRequestError(f"{file} {size}.")
        numbers = range(first, min(last or len(lines), len(lines), first + MOST_LINES - 1) + 1)
        root = find_root(os.path.dirname(file))
        path = (relative(file, root) or "") if root else file

        def explain(sight: Sight) -> Explanation:
            with authors_in(sight.store, sight.projects) as authors:
                authored = authors.of(root, path, lines, numbers)
                teller = _Teller(self._keeper, sight, authors, root)
                is_behind = self._keeper.is_behind
                spans = list(teller.spans(authored, numbers))
                # A session that was read a moment ago has yet to get its thread.
                if any(each.session and (is_behind or not each.thread) for each in spans):
                    self._keeper.wait(_PATIENCE_SECONDS)
                    spans = list(teller.spans(authored, numbers))
            main = _main(spans)
            told = {each.name: getattr(main, each.name) for each in fields(main)}
            told |= {"line": first, "last_line": numbers[-1], "total_lines": len(lines)}
            return Explanation(**told, path=file, spans=spans, current=not sight.indexing)

        return self._access.look(view, explain, wait)

    def _locate(self, place: str, view: View, caller: Caller) -> tuple[str, int, int | None]:
        name, first, last = place, 1, None
        if found := _PLACE.fullmatch(place):
            name, first, last = found[1], int(found[2]), int(found[3] or found[2])
            if not 1 <= first <= last:
                raise InvalidRequestError("Lines count from 1, and a range goes upwards.")
        starts = [each for each in (caller.cwd, view.home) if each] or [""]
        files = [absolute(os.path.join(start, os.path.expanduser(name))) for start in starts]
        file = next(filter(os.path.exists, files), files[0])
        is_known = any(relative(file, source.root) for source in view.sources)
        if not (view.allows(file) and (is_known or caller.may(Right.ADMIN))):
            raise OutOfScopeError(f"{name} is outside this scope ({view.name}).")
        return file, first, last


def _lines_of(file: str) -> list[str]:
    content = read_file(file, long_lines=True)
    if content.skip == Skip.VANISHED:
        raise NotFoundError(f"There is no file {file}. Give FILE:LINE or FILE:FIRST-LAST.")
    if content.skip:
        why = "a folder" if os.path.isdir(file) else content.skip.phrase or content.skip
        raise InvalidRequestError(f"{file} cannot be read as lines: {why}.")
    with open_plain(file) as opened:
        data = opened.read(MOST_FILE_BYTES)
    # To git, a carriage return alone ends no line.
    spaced = data if b"\0" in data else _LONE_RETURN.sub(b" ", data)
    text = content.text if spaced == data else decode_text(spaced)
    return text.removesuffix("\n").split("\n") if text else []


def _main(spans: Sequence[Span]) -> Span:
    lines: Counter[str | None] = Counter()
    for each in spans:
        lines[each.session] += each.last_line - each.line + 1
    return max(spans, key=lambda s: (bool(s.session), lines[s.session], s.last_line - s.line))


class _Teller:
    """Puts into words what the transcripts and the threads know of an edit, within a scope."""

    def __init__(self, keeper: Keeper, sight: Sight, authors: Authors, root: str | None) -> None:
        self._keeper, self._sight, self._authors = keeper, sight, authors
        self._root, self._merges = root, dict[str, str]()
        self._events = cache(partial(_events_of, sight, authors))
        self._committer = cache(authors.committer)

    def spans(self, authored: Authored, numbers: range) -> Iterator[Span]:
        def kind(number: int) -> object:
            credit = authored.credits.get(number)
            return credit and (credit.session, credit.edit.call), authored.origins[number].commit

        for _, group in groupby(numbers, kind):
            run = list(group)
            credits = [authored.credits[each] for each in run if each in authored.credits]
            surest = min(credits, key=lambda each: each.confidence != "certain", default=None)
            yield self._span(Span(line=run[0], last_line=run[-1]), surest, authored.origins[run[0]])

    def _span(self, span: Span, credit: Credit | None, origin: Origin) -> Span:
        commits = [*filter(None, [origin.commit]), *reversed(origin.through)]
        span.commit, span.commits = origin.commit and origin.commit.sha, list(map(_ref, commits))
        committer = self._committer(origin.commit) if origin.commit else None
        if committer and (seen := self._visible(committer)):
            span.committed_by = seen.first.id
        session = self._visible(credit.session) if credit else None
        item = self._tell(span, credit, session) if credit and session else None
        edit = credit.edit if credit and session else None
        pulls = [p for each in item.evidence.findings for p in each.pulls] if item else []
        deeds = self._authors.trace(name_of(session)).deeds if session else []
        pull = carrier_of(origin.commit, edit, pulls, deeds)
        if pull := pull or (self._merged_by(span.commit) if session and span.commit else None):
            said = (pull.url or self._url_of(pull.number), pull.title, pull.state)
            span.pull_request = PullRef(pull.number, *(each or None for each in said))
        texts = [each.subject for each in commits[:1]] + [span.prompt or "", span.request or ""]
        tickets = self._keeper.tracker.joined([edit.branch] if edit else [], texts)
        tickets = tickets or (item.evidence.tickets if item else ())
        span.tickets = [TicketRef(t.key, t.url or None, t.title or None, t.status) for t in tickets]
        return span

    def _merged_by(self, sha: str) -> Carrier | None:
        if self._root and sha not in self._merges and len(self._merges) < _MOST_MERGES:
            self._merges[sha] = merge_of(self._root, sha)
        return named_in(self._merges.get(sha, ""))

    def _url_of(self, number: int) -> str:
        project = self._sight.projects.on_disk(self._root) if self._root else None
        is_known = project and project.repo.startswith("github.com/")
        return f"https://{project.repo}/pull/{number}" if project and is_known else ""

    def _visible(self, name: str) -> Session | None:
        session = self._authors.session(name)
        is_seen = session and self._sight.reach.holds(session.first.agent, session.first.head.cwd)
        return session if is_seen else None

    def _tell(self, span: Span, credit: Credit, session: Session) -> Item | None:
        """Fill in what the session says, and return its thread."""
        edit, first, top = credit.edit, session.first, self._top(session)
        prompt, reason = motive_of(self._events(credit.session, edit.turn), edit.call)
        span.session, span.agent, span.title = first.id, first.agent, session.title
        span.turn, span.id, span.time = edit.turn, f"session:{first.id}:{edit.turn}", iso(edit.time)
        span.prompt, span.reason = _cut(prompt, _LONGEST_PROMPT), _cut(reason, _LONGEST_REASON)
        span.confidence, span.basis = credit.confidence, credit.basis
        span.parent = top.first.id if top is not session else None
        if span.parent or says_little(prompt):
            span.request = last_request(self._authors.trace(name_of(top)).asks, edit.time) or None
        id, item = f"s:{top.first.agent}:{top.first.id}", None
        items = self._keeper.board.items
        for number in range(1, len(items) + 1):
            if not (later := items.get(f"{id}~{number}" if number > 1 else id)):
                break
            item = later if item is None or later.story.started <= edit.time else item
        span.thread = item.story.id if item else None
        return item

    def _top(self, session: Session) -> Session:
        for _ in range(_MOST_DEPTH):
            first = session.first
            is_subagent = first.head.relation == "subagent"
            if not (is_subagent and (parent := self._visible(f"{first.agent}/{first.parent}"))):
                break
            session = parent
        return session


def _events_of(sight: Sight, authors: Authors, name: str, turn: int) -> list[ev.Event]:
    session = authors.session(name)
    return [each for _, each in session.events(sight.store.catalog, turn, turn)] if session else []


def _ref(commit: Blamed) -> CommitRef:
    return CommitRef(commit.sha, commit.subject, commit.author, iso(commit.author_time))


def _cut(text: str, most: int) -> str | None:
    return (text if len(text) <= most else f"{text[: most - 1]}…") or None
