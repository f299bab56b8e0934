"""Which of a thread's commits have sealed evidence, going by what the sink's index says."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, get_args

from msgspec.structs import replace

from pensieve.core.errors import PensieveError
from pensieve.threads.card import Coverage, CoveredCommit, SealStatus
from pensieve.threads.trace import Deed

_BEST_FIRST = get_args(SealStatus)


class Claims(NamedTuple):
    commits: Sequence[CoveredCommit]
    """In the order in which they were made. Several runs may claim one commit."""
    conforming: bool


class Seals(Protocol):
    def claims(self, shas: Sequence[str], sessions: Sequence[str]) -> Claims | None:
        """On the commits that start so, and on those of these sessions.

        None for someone who keeps no evidence. An outage raises `PensieveError`.
        """


def coverage_of(deeds: Sequence[Deed], sessions: Sequence[str], seals: Seals) -> Coverage | None:
    if not deeds:
        return None
    try:
        claims = seals.claims([each.name for each in deeds if each.name], sessions)
    except PensieveError as error:
        unknown = [CoveredCommit(each.name, "unknown", each.subject) for each in deeds]
        return Coverage(conforming=False, commits=unknown, problem=str(error))
    return claims and Coverage(claims.conforming, _matched(deeds, claims.commits))


def _matched(deeds: Sequence[Deed], claims: Sequence[CoveredCommit]) -> list[CoveredCommit]:
    best: dict[str, CoveredCommit] = {}
    for each in claims:
        best[each.sha] = min(
            best.get(each.sha, each), each, key=lambda it: _BEST_FIRST.index(it.status)
        )
    names = tuple(each.name for each in deeds if each.name)
    # `git commit -q` prints no id. Such commits are paired in order, if none is left over.
    spare = [each for each in best.values() if not each.sha.startswith(names)]
    in_order = iter(spare if len(spare) == len(deeds) - len(names) else ())

    def claim_on(deed: Deed) -> CoveredCommit:
        if not deed.name:
            return next(in_order, CoveredCommit("", "unknown" if spare else "none"))
        fitting = (each for each in best.values() if each.sha.startswith(deed.name))
        return next(fitting, CoveredCommit(deed.name, "none"))

    return [replace(claim_on(each), subject=each.subject) for each in deeds]
