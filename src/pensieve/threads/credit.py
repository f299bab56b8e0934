"""Decides which edit wrote each line of a text. Only the text written can tie the two."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, Protocol

from pensieve.threads.claims import Candidate, Claim, Page, claims_of
from pensieve.threads.edits import Edit
from pensieve.threads.lines import MOVED_WEIGHT, plain_lines, weight_of
from pensieve.threads.origins import Origin
from pensieve.threads.replay import replayed

_TICK_SECONDS = 1
"""A commit's time is cut to the second."""

_MOST_SKEW_SECONDS = 86_400

Confidence = Literal["certain", "likely"]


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

    def found_before(self, candidate: Candidate) -> bytes | None:
        """Return the plain lines that a file is known to have had before it was written whole."""

    def is_still_there(self, candidate: Candidate, key: bytes) -> bool:
        """Tell whether the file that an edit was made to has some plain text today."""


def credit_lines(
    page: Page,
    origins: Mapping[int, Origin],
    candidates: Sequence[Candidate],
    witness: Witness,
    origins_of: Callable[[Collection[int]], Mapping[int, Origin]],
) -> dict[int, Credit]:
    """`origins` has the lines to decide, by number from 1. Those of no author are left out."""
    judge = _Judge(page, dict(origins), witness, origins_of)
    credits = judge.decide(claims_of(page, candidates, origins), origins)
    if rest := {number: each for number, each in origins.items() if number not in credits}:
        credits |= judge.decide(replayed(page, candidates, rest), rest)
    return credits | dict(_between(page, credits, origins))


class _Judge:
    def __init__(
        self,
        page: Page,
        origins: dict[int, Origin],
        witness: Witness,
        origins_of: Callable[[Collection[int]], Mapping[int, Origin]],
    ) -> None:
        self._page, self._origins, self._witness = page, origins, witness
        self._origins_of = origins_of
        self._balances: dict[tuple[str, float], Counter[bytes]] = {}

    def decide(self, claims: Iterable[Claim], asked: Collection[int]) -> dict[int, Credit]:
        by_line = defaultdict(list)
        for claim in claims:
            if claim.line in asked and self._is_in_time(claim.by, self._origins[claim.line]):
                by_line[claim.line].append(claim)
        rivals = {line for each in by_line.values() for claim in each for line in claim.rivals}
        self._origins.update(self._origins_of(rivals - self._origins.keys()))
        found = ((line, self._best(each, self._origins[line])) for line, each in by_line.items())
        return {line: credit for line, credit in found if credit}

    def _is_in_time(self, by: Candidate, origin: Origin) -> bool:
        """Git's clock may be another machine's, and the session's own commit shows the order."""
        late = by.edit.time - origin.time
        return late < _TICK_SECONDS or (
            late < _MOST_SKEW_SECONDS and self._witness.has_committed(by, origin)
        )

    def _best(self, claims: list[Claim], origin: Origin) -> Credit | None:
        def rank(claim: Claim) -> tuple[float, ...]:
            by, is_unsure = claim.by, claim.by.edit.may_carry
            return (
                claim.is_tied,
                by.path in origin.paths,
                by.is_here and not origin.commit,
                # A whole file written over another may only have carried the line along.
                not is_unsure,
                -by.edit.time if is_unsure else claim.sides,
                by.edit.time,
            )

        standing = (c for c in sorted(claims, key=rank, reverse=True) if self._stands(c, origin))
        if not (best := next(standing, None)):
            return None
        # Two attempts at one task, side by side: the order in time says nothing of which was kept.
        twins = [c for c in claims if c.by.checkout != best.by.checkout and c.is_tied]
        if twins := [c for c in twins if rank(c)[:3] == rank(best)[:3] and self._stands(c, origin)]:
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
        if by.path not in origin.paths and (
            not claim.can_have_moved or self._witness.is_still_there(by, claim.passage)
        ):
            return False
        if claim.rivals:
            # Of several copies, the edit made the first that came after it.
            origins = [self._origins[line] for line in claim.rivals]
            if any(self._is_in_time(by, each) and each.time <= origin.time for each in origins):
                return False
        if (by.edit.is_blind or by.edit.may_carry) and self._was_there(claim, origin):
            return False
        return not self._was_moved(claim, origin)

    def _was_there(self, claim: Claim, origin: Origin) -> bool:
        by, before = claim.by, self._witness.found_before(claim.by)
        if before is not None:
            is_telling = weight_of(claim.key) >= MOVED_WEIGHT
            return (claim.key if is_telling else claim.passage) in before
        # The commit is older than the edit, and was made anew since: by an amend, or by a rebase.
        is_older = origin.commit and origin.commit.author_time + _TICK_SECONDS <= by.edit.time
        return bool(is_older) and not (
            by.edit.is_creation or self._witness.has_committed(by, origin)
        )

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
        return (
            bool(claim.written)
            and claim.written[0] in moved
            and (sum(map(weight_of, moved)) >= MOVED_WEIGHT or len(moved) == len(claim.written))
        )


def _sureness(claim: Claim, origin: Origin) -> tuple[Confidence, str]:
    what = "command" if claim.by.edit.by_shell else "edit"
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
