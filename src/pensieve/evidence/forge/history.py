"""Where a ref's real history and its landings part ways."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pensieve.evidence.forge.ledger import Recorded
from pensieve.evidence.forge.repository import Repository, is_zero
from pensieve.evidence.format.bodies import Finding, Landing
from pensieve.evidence.verify.problems import short

_MOST_COMMITS = 1000


class Note(NamedTuple):
    """A finding, and what makes it the same one when it is found again."""

    finding: Finding
    about: str


def note(name: str, ref: str, about: str, message: str, commits: Iterable[str] = ()) -> Note:
    named = tuple(commits)[:_MOST_COMMITS]
    return Note(Finding(finding=name, message=message[:4000], ref=ref, commits=named), about)


def rewritten(ref: str, lost: str, now: str, orphans: Sequence[str]) -> Note:
    said = (
        f"{ref} was rewritten: it was at {short(lost)}, which is not in the history of "
        f"{short(now)}. The evidence of the commits that it dropped is kept."
    )
    return note("rewritten-branch", ref, lost, said, orphans)


def deleted(ref: str, last: str) -> Note:
    said = f"{ref} was deleted, when it was at {short(last)}. Its evidence is kept."
    return note("ref-deleted", ref, last, said, [last])


def chain_break(ref: str, before: str, commits: Sequence[str] = ()) -> Note:
    said = f"The landings of {ref} have a break: one begins at {short(before)}, where none ends."
    return note("chain-break", ref, before, said, commits)


def visible(repository: Repository, ref: str, landings: Sequence[Recorded]) -> list[Recorded]:
    """Leaves out the pushes that came after this clone was fetched."""
    fetched_at = repository.fetched_at()
    late = [each for each in landings if fetched_at and each.received_at > fetched_at]
    present = repository.bench.sizes(each.landing.after for each in late)
    ahead, unseen = {repository.published.get(ref, repository.zero)}, set()
    for each in late:
        if each.landing.before in ahead and each.landing.after not in present:
            ahead.add(each.landing.after)
            unseen.add(each.digest)
    return [each for each in landings if each.digest not in unseen]


def standing(landings: Sequence[Recorded]) -> Sequence[Recorded]:
    """Those since the ref was last known to be forced or deleted, whose commits it must have."""
    cuts = [at for at, each in enumerate(landings) if each.landing.forced]
    return landings[max(cuts, default=0) :]


def breaks_in(repository: Repository, ref: str, landings: Sequence[Recorded]) -> list[Note]:
    """A rewrite or a deletion that no landing records."""
    current = [each.landing for each in standing(visible(repository, ref, landings))]
    if not (current := [each for each in current if not is_zero(each.after)]):
        return []
    if not (tip := repository.published.get(ref)):
        return [deleted(ref, _end(current))]
    ends = [each.after for each in current]
    present = repository.bench.commits(ends)
    outside = {*repository.bench.between(present, [tip]), *({*ends} - present.keys())}
    if not (lost := [each for each in current if each.after in outside]):
        return []
    listed = [landed.sha for each in lost for landed in each.commits]
    kept = repository.bench.commits(listed).keys() - outside
    return [rewritten(ref, _end(lost), tip, [sha for sha in listed if sha not in kept])]


def _end(landings: Sequence[Landing]) -> str:
    """The log's order is not the ref's, since a missing landing is filled in later."""
    continued = {each.before for each in landings}
    ends = [each.after for each in landings]
    return [each for each in ends if each not in continued][-1] if {*ends} - continued else ends[-1]
