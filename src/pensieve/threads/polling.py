"""When to ask GitHub about a repo, and what it last said."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from pensieve.sources.github import GhError, PullRequest, list_pulls

LIVE_SECONDS, SETTLED_SECONDS, LONGEST_PAUSE = 60, 86_400, 3600
_WINDOW, _MARGIN = 200, 30
_MOST_LOOKUPS = 5


@dataclass(frozen=True, slots=True)
class Pulls:
    """What is known of one repo's pull requests."""

    known: tuple[PullRequest, ...] = ()
    problem: str = ""
    is_whole: bool = True
    """If not, the repo has more than one call lists, and only `looked_up` are sure to be here."""
    looked_up: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Poll:
    pulls: Pulls | None = None
    """None until the first answer."""
    asked_at: float = -math.inf
    listed_at: float = -math.inf
    """When the whole window was last read."""
    failures: int = 0
    looked_up: dict[str, float] = field(default_factory=dict)

    def due(self, *, is_live: bool) -> float:
        pause = min(LIVE_SECONDS * 2 ** min(self.failures, 10), LONGEST_PAUSE)
        return self.asked_at + (pause if is_live else SETTLED_SECONDS)


def poll(repo: str, last: Poll, branches: Collection[str], now: float) -> Poll:
    """Ask once. `branches` are those of the threads that are not done."""
    before = last.pulls or Pulls()
    is_full = now - last.listed_at >= SETTLED_SECONDS
    limit = _WINDOW if is_full else _far_enough(before.known, branches)
    try:
        # Checks are what makes a large repo time out, so every other try leaves them out.
        listed = list_pulls(repo, limit, checks=last.failures % 2 == 0)
        newest = max((each.number for each in before.known), default=0)
        has_gap = len(listed) == limit and (is_full or listed[-1].number > newest)
        is_whole = len(listed) < limit or (before.is_whole and not has_gap)
        known = {each.number: each for each in (*before.known, *listed)}
        looked_up = {} if has_gap and not is_full else dict(last.looked_up)
        looked_up |= dict.fromkeys((each.branch for each in listed if each.fork_owner is None), now)
        is_open = {each.branch for each in known.values() if each.state == "open"}
        unseen = [
            name
            for name in sorted(branches, key=lambda name: looked_up.get(name, -math.inf))
            if name
            and len(listed) == limit
            and looked_up.get(name) != now
            and (name in is_open or not (is_whole or name in looked_up))
        ]
        for name in unseen[:_MOST_LOOKUPS]:
            known |= {each.number: each for each in list_pulls(repo, _MARGIN, head=name)}
            looked_up[name] = now
    except GhError as error:
        pulls = replace(before, problem=str(error))
        return replace(last, pulls=pulls, asked_at=now, failures=last.failures + 1)
    ordered = tuple(known[number] for number in sorted(known, reverse=True))
    pulls = Pulls(ordered, "", is_whole, frozenset(() if is_whole else looked_up))
    return Poll(pulls, now, now if is_full else last.listed_at, 0, looked_up)


def _far_enough(known: tuple[PullRequest, ...], branches: Collection[str]) -> int:
    """Reach back to our oldest open one and no further, which spares the user's rate limit."""
    ours = (at for at, each in enumerate(known) if each.state == "open" and each.branch in branches)
    return min(max(ours, default=0) + _MARGIN, _WINDOW)
