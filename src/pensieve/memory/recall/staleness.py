"""Who judges whether the code that a passage cites has changed. Only a personal daemon can."""

from typing import Protocol

from pensieve.core.access import Principal
from pensieve.memory.recall.records import Recollection


class Citations(Protocol):
    def marked(
        self, recalled: Recollection, principal: Principal, scope: str | None, cwd: str | None
    ) -> Recollection:
        """Fill in each passage's `stale`, from the repos that this caller may see."""


class NoRepos:
    def marked(
        self, recalled: Recollection, principal: Principal, scope: str | None, cwd: str | None
    ) -> Recollection:
        return recalled
