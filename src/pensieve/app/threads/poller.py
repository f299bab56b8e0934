"""Asks GitHub on a schedule, off the keeper's thread."""

import logging
import math
import threading
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from pensieve.threads.polling import Poll, Pulls

log = logging.getLogger(__name__)

_AT_ONCE = 4

Ask = Callable[[str, Poll, Collection[str], float], Poll]
"""`polling.poll`, or something that answers in GitHub's place."""


class Poller:
    """For the keeper's thread."""

    def __init__(self, wake: Callable[[], None], poll: Ask) -> None:
        self._wake, self._poll = wake, poll
        self._polls: dict[str, Poll] = {}
        self._running: set[str] = set()
        self._finished: list[tuple[str, Poll]] = []
        self._forced_at = -math.inf
        self._awaited: set[str] = set()

    def pulls(self, repo: str) -> Pulls | None:
        return self._polls[repo].pulls if repo in self._polls else None

    def force(self, moment: float) -> None:
        """Want an answer from after a moment, for each repo with an unfinished thread."""
        self._forced_at = moment

    @property
    def is_awaited(self) -> bool:
        """A first answer, or a forced one, has yet to come."""
        return bool(self._awaited)

    def collect(self) -> bool:
        """Take in the answers, and tell whether any is news."""
        has_news = False
        while self._finished:
            repo, answer = self._finished.pop()
            has_news |= answer.pulls != self.pulls(repo)
            self._polls[repo] = answer
            self._running.discard(repo)
        return has_news

    def start_due(self, live: Mapping[str, set[str]]) -> None:
        """`live` has every repo to ask, with the branches of its unfinished threads."""
        now = time.time()
        self._awaited = set()
        for repo, branches in live.items():
            last = self._polls.get(repo, Poll())
            if branches and (last.pulls is None or last.asked_at < min(self._forced_at, now)):
                self._awaited.add(repo)
            is_due = repo in self._awaited or not last.asked_at <= now < last.due(
                is_live=bool(branches)
            )
            if is_due and repo not in self._running and len(self._running) < _AT_ONCE:
                self._running.add(repo)
                asked = (repo, last, frozenset(branches), now)
                threading.Thread(target=self._ask, args=asked, name="gh", daemon=True).start()

    def _ask(self, repo: str, last: Poll, branches: frozenset[str], now: float) -> None:
        try:
            answer = self._poll(repo, last, branches, now)
        except Exception:
            log.exception("Asking for the pull requests of %s failed.", repo)
            pulls = Pulls(problem="of a fault that is in the log")
            answer = replace(last, pulls=pulls, asked_at=now, failures=last.failures + 1)
        self._finished.append((repo, answer))
        self._wake()
