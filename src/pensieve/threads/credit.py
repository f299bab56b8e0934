"""Decides which edit wrote each line of a text. Only the text written can tie the two."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, Protocol

from pensieve.threads.claims import Candidate, Claim, Page, claims_of
from pensieve.threads.edits import Edit
from pensieve.threads.lines import MOVED_WEIGHT, plain, plain_lines, stream_of, weight_of
from pensieve.threads.origins import Origin
from pensieve.threads.replay import replayed

_TICK_SECONDS = 1
"""A commit's time is cut to the second."""

_SOME_SKEW_SECONDS, _MOST_SKEW_SECONDS = 300, 86_400
_LINES_SOUGHT, _LATER_WEIGHT = 2, 10
_STRAY_COVERAGE = 0.5
"""Another project's file of the same name shares some lines with this one."""

Confidence = Literal["certain", "likely"]

NO_CREDIT = "No transcript shows a session writing this here."


class Credit(NamedTuple):
    session: str
    """The agent and the session's id, as `claude/ID`. A subagent has its own."""
    edit: Edit
    confidence: Confidence
    basis: str
    """Why, as a sentence."""


class Witness(Protocol):
    """What else is known of the sessions. It is asked only about edits that might have won."""

    def edits_of(self, session: str) -> Sequence[Edit]: ...

    def has_committed(self, candidate: Candidate, origin: Origin) -> bool:
        """Tell whether the session went on from an edit to make a line's commit."""

    def found_before(self, candidate: Candidate) -> Sequence[bytes]:
        """Return each plain text that a file is known to have had before it was written whole."""

    def in_history_before(self, candidate: Candidate, origin: Origin) -> Sequence[bytes]:
        """The same from the history of a line's commit, which the session may not have had."""

    def text_by_the_clock(self, candidate: Candidate) -> bytes:
        """Return the plain text that git's dates give a file at the time of an edit, if they do."""

    def text_at(self, origin: Origin) -> bytes:
        """Return the plain text of a line's file in its commit, or nothing if it cannot be read."""

    def text_today(self, path: str) -> bytes:
        """Return a file's plain lines, joined."""

    def files_with(self, line: str) -> Collection[str]: ...


def credit_lines(
    page: Page,
    origins: Mapping[int, Origin],
    candidates: Sequence[Candidate],
    witness: Witness,
    origins_of: Callable[[Collection[int]], Mapping[int, Origin]],
) -> dict[int, Credit]:
    """`origins` has the lines to decide, by number from 1. Those of no author are left out."""
    judge = _Judge(page, dict(origins), candidates, witness, origins_of)
    credits = judge.decide(claims_of(page, candidates, origins), origins)
    if rest := {n: o for n, o in origins.items() if n not in credits or credits[n].edit.may_carry}:
        for line, credit in judge.decide(replayed(page, candidates, rest), rest).items():
            if line not in credits or credit.edit.time < credits[line].edit.time:
                credits[line] = credit
    return credits | dict(_between(page, credits, origins))


class _Judge:
    def __init__(
        self,
        page: Page,
        origins: dict[int, Origin],
        candidates: Sequence[Candidate],
        witness: Witness,
        origins_of: Callable[[Collection[int]], Mapping[int, Origin]],
    ) -> None:
        self._page, self._origins, self._witness = page, origins, witness
        self._candidates, self._origins_of = candidates, origins_of
        self._balances: dict[tuple[str, float], Counter[bytes]] = {}
        self._copies: dict[tuple[str, tuple[int, ...]], bool] = {}
        self._streams: dict[Edit, bytes] = {}
        self._later: dict[tuple[Edit, str], bool] = {}

    def decide(self, claims: Iterable[Claim], asked: Collection[int]) -> dict[int, Credit]:
        by_line, late = defaultdict(list), defaultdict(list)
        for claim in (each for each in claims if each.line in asked):
            if self._is_in_time(claim.by, origin := self._origins[claim.line]):
                by_line[claim.line].append(claim)
            elif _may_be_skewed(claim, origin) or self._belies_the_clock(claim, origin):
                late[claim.line].append(claim)
        every = [*by_line.values(), *late.values()]
        rivals = {line for each in every for claim in each for line in claim.rivals}
        self._origins.update(self._origins_of(rivals - self._origins.keys()))
        credits = {}
        for line in {*by_line, *late}:
            if credit := self._best(by_line[line], self._origins[line]):
                credits[line] = credit
            elif credit := self._best(late[line], self._origins[line]):
                basis = "The session's edit added this line, though git's clock has it earlier."
                credits[line] = credit._replace(confidence="likely", basis=basis)
        return credits

    def _is_in_time(self, by: Candidate, origin: Origin) -> bool:
        """Git's clock may be another machine's, and the session's own commit shows the order."""
        late = by.edit.time - origin.time
        return late < _TICK_SECONDS or (
            late < _MOST_SKEW_SECONDS and self._witness.has_committed(by, origin)
        )

    def _belies_the_clock(self, claim: Claim, origin: Origin) -> bool:
        """An edit cannot add the only copy of a line to a file that has it: the date is wrong."""
        by = claim.by
        is_plain = claim.is_tied and by.is_here and by.path in origin.paths and not claim.rivals
        if not is_plain or by.edit.may_carry or by.edit.by_shell or claim.coverage < 1:
            return False
        earlier = [each.edit for each in self._candidates if each.edit.time < by.edit.time]
        return claim.passage in self._witness.text_by_the_clock(by) and not any(
            _may_have_removed(each, claim.key) for each in earlier
        )

    def _best(self, claims: list[Claim], origin: Origin) -> Credit | None:
        def rank(claim: Claim) -> tuple[float, ...]:
            by, is_unsure = claim.by, claim.by.edit.may_carry
            return (
                claim.is_tied,
                by.path in origin.paths,
                not by.is_stray,
                by.is_here and not origin.commit,
                # A whole file written over another may only have carried the line along.
                not is_unsure,
                -by.edit.time if is_unsure else claim.sides,
                by.edit.time,
                claim.coverage,
            )

        standing = (c for c in sorted(claims, key=rank, reverse=True) if self._stands(c, origin))
        if not (best := next(standing, None)):
            return None
        if best.by.edit.may_carry:
            best = next((each for each in standing if _was_carried(each, best)), best)
        # Two attempts at one task, side by side: the order in time says nothing of which was kept.
        twins = [c for c in claims if c.by.checkout != best.by.checkout and c.is_tied]
        if twins := [c for c in twins if rank(c)[:4] == rank(best)[:4] and self._stands(c, origin)]:
            merits = [
                (self._witness.has_committed(c.by, origin), c.coverage, rank(c))
                for c in (best, *twins)
            ]
            best = (best, *twins)[merits.index(max(merits))]
            if sum(each[:2] == max(merits)[:2] for each in merits) > 1:
                basis = "Sessions in several folders wrote this same text, and this was the last."
                return Credit(best.by.session, best.by.edit, "likely", basis)
        return Credit(best.by.session, best.by.edit, *_sureness(best, origin))

    def _stands(self, claim: Claim, origin: Origin) -> bool:
        by = claim.by
        if by.path not in origin.paths and not self._came_here(claim, origin):
            return False
        if by.is_stray and by.edit.kind == "write" and claim.coverage < _STRAY_COVERAGE:
            return False
        if claim.rivals:
            # Of several copies, the edit made the first that came after it.
            origins = [self._origins[line] for line in claim.rivals]
            if any(self._is_in_time(by, each) and each.time <= origin.time for each in origins):
                return False
        # What the file had before is known by git's dates, which are wrong for a late edit.
        is_whole = by.edit.is_blind or by.edit.may_carry
        if is_whole and self._is_in_time(by, origin) and self._was_there(claim, origin):
            return False
        return not self._was_moved(claim, origin)

    def _came_here(self, claim: Claim, origin: Origin) -> bool:
        """Tell whether lines written in another file left it for this one, and were not copied."""
        if not claim.stretch or claim.passage in self._witness.text_today(claim.by.path):
            return False
        if (key := (claim.by.path, claim.stretch)) not in self._copies:
            page, source = self._page, self._witness.text_today(claim.by.path)
            lines = [page.lines[at - 1] for at in claim.stretch if 1 <= at <= page.length]
            weights = {line: weight_of(plain(line)) for line in lines}
            stayed = sum(weight for line, weight in weights.items() if plain(line) in source)
            # What other files have too, such as a licence, may have come from any of them.
            longest = sorted(weights, key=weights.__getitem__)[-_LINES_SOUGHT:]
            self._copies[key] = 2 * stayed > sum(weights.values()) or all(
                set(self._witness.files_with(line.strip())).difference(origin.paths)
                for line in longest
            )
        return not self._copies[key]

    def _was_there(self, claim: Claim, origin: Origin) -> bool:
        by, before = claim.by, self._witness.found_before(claim.by)
        texts = before or (self._witness.in_history_before(by, origin) if by.edit.is_blind else ())
        is_unordered = not texts or origin.time - by.edit.time < _TICK_SECONDS
        if is_unordered and self._landed_later(by.edit, origin):
            return True
        if by.edit.is_blind and texts:
            # One more copy of a line that the file had is a new line.
            if by.edit not in self._streams:
                self._streams[by.edit] = stream_of(by.edit.new)
            copies = {s: self._streams[by.edit].count(s) or 1 for s in (claim.key, claim.passage)}
            was_there = any(e.count(s) >= count for e in texts for s, count in copies.items())
            if was_there or before:
                return was_there
        if before:
            sought = claim.key if weight_of(claim.key) >= MOVED_WEIGHT else claim.passage
            return any(sought in each for each in before)
        # The commit is older than the edit, and was made anew since: by an amend, or by a rebase.
        is_older = origin.commit and origin.commit.author_time + _TICK_SECONDS <= by.edit.time
        return bool(is_older) and not (
            by.edit.is_creation or self._witness.has_committed(by, origin)
        )

    def _landed_later(self, edit: Edit, origin: Origin) -> bool:
        """Where dates give no order: a whole write has lines that came only after this commit."""
        if edit.is_creation or not (edit.is_blind and origin.commit):
            return False
        if (key := (edit, origin.commit.sha)) not in self._later:
            written = set(plain_lines(edit.new.split("\n"))).intersection(self._page.keys)
            then = self._witness.text_at(origin)
            since = sum(weight_of(line) for line in written if line not in then)
            self._later[key] = bool(then) and since >= _LATER_WEIGHT
        return self._later[key]

    def _was_moved(self, claim: Claim, origin: Origin) -> bool:
        """Tell whether the session took out as many such lines as it put in."""
        if (key := (claim.by.session, max(origin.time, claim.by.edit.time))) not in self._balances:
            balance = self._balances[key] = Counter()
            for edit in self._witness.edits_of(claim.by.session):
                if edit.time < key[1] + _TICK_SECONDS:
                    for hunk in edit.hunks():
                        balance.update(() if edit.may_carry else plain_lines(hunk.added))
                        balance.subtract(plain_lines(hunk.removed))
        balance, edit = self._balances[key], claim.by.edit
        least = 0 if edit.may_carry else 1
        moved = [each for each in claim.written if balance[each] < least]
        is_enough = len(moved) > 1 and sum(map(weight_of, moved)) >= MOVED_WEIGHT
        is_all = len(moved) == len(claim.written)
        return bool(claim.written) and claim.written[0] in moved and (is_enough or is_all)


def _may_be_skewed(claim: Claim, origin: Origin) -> bool:
    """An edit that adds a line between its neighbours shows that the line was not there yet."""
    edit = claim.by.edit
    is_plain = claim.is_tied and claim.by.path in origin.paths and not claim.rivals
    is_close = edit.time - origin.time < _SOME_SKEW_SECONDS
    return is_plain and is_close and edit.kind in ("replace", "patch") and not edit.may_carry


def _may_have_removed(edit: Edit, key: bytes) -> bool:
    removed = (stream_of("".join(hunk.removed)) for hunk in edit.hunks())
    is_unseen = edit.may_carry or edit.kind in ("substitute", "delete", "undo")
    return is_unseen or any(key in each for each in removed)


def _was_carried(earlier: Claim, whole: Claim) -> bool:
    """Tell whether an edit had added a line to the file that was then written whole."""
    one, other = earlier.by, whole.by
    is_before = (one.path, one.checkout) == (
        other.path,
        other.checkout,
    ) and one.edit.time < other.edit.time
    return is_before and not (one.edit.may_carry or earlier.rivals)


def _sureness(claim: Claim, origin: Origin) -> tuple[Confidence, str]:
    what = "command" if claim.by.edit.by_shell else "edit"
    if claim.by.is_stray:
        return "likely", f"The session wrote this line in {claim.by.checkout}, which is gone."
    if claim.is_replayed:
        return "certain", f"The session's {what} turns the line that was there into this one."
    if claim.by.path not in origin.paths:
        return "likely", f"The session wrote these lines in {claim.by.path}, which has lost them."
    if claim.by.edit.may_carry:
        return "likely", f"The session's {what} has this line, and nothing shows it there before."
    if claim.is_tied:
        return "certain", f"The session's {what} has this line, among the same neighbours."
    return "likely", f"The session's {what} has this line, but none of its neighbours."


def _between(
    page: Page, credits: Mapping[int, Credit], origins: Mapping[int, Origin]
) -> Iterator[tuple[int, Credit]]:
    """A blank line or a parenthesis goes with the lines on both sides, if one edit wrote those."""
    numbers = [at for at in page.numbers if 1 <= at <= page.length]
    for above, below in pairwise(numbers):
        if (
            (credit := credits.get(above))
            and below in credits
            and credits[below].edit is credit.edit
        ):
            basis = "The session wrote the lines on both sides of this one."
            for line in range(above + 1, below):
                if line in origins and origins[line].commit == origins[above].commit:
                    yield line, credit._replace(confidence="likely", basis=basis)
