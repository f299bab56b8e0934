"""How the people that one caller can see stand to the user."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import combinations

from pensieve.app.people.directory import Directory, is_someone
from pensieve.app.people.own_threads import OwnThread
from pensieve.app.people.reading import Repo
from pensieve.people.closeness import (
    Contact,
    Tie,
    closeness,
    crowding,
    file_contacts,
    item_contacts,
    recency,
    ties_of,
)
from pensieve.people.identity import identity_of
from pensieve.sources.connections.items import Collected, Participant, Role

_AROUND_SECONDS = 30 * 86_400
"""A change to a thread's file is part of it, if it was made no longer than this before."""
_LINKS_EACH = 2


class Circle:
    def __init__(
        self,
        directory: Directory,
        repos: Sequence[Repo],
        items: Sequence[Collected],
        threads: Sequence[OwnThread],
    ) -> None:
        self.directory, self.repos, self.threads = directory, repos, threads
        self._items, self._now = items, time.time()
        self.links = lru_cache(4)(self._links)

    @cached_property
    def parts(self) -> list[tuple[Collected, dict[str, set[Role]]]]:
        """Each item, with what each person had to do with it."""
        owners: dict[Participant, str | None] = {}
        found = []
        for item in self._items:
            roles: dict[str, set[Role]] = defaultdict(set)
            for each in item.people:
                if each not in owners:
                    id = identity_of(each).id if is_someone(each) else ""
                    owners[each] = self.directory.owner.get(id)
                if person := owners[each]:
                    roles[person].add(each.role)
            found.append((item, dict(roles)))
        return found

    @cached_property
    def ties(self) -> dict[str, list[Tie]]:
        return ties_of(self._contacts(), self._now)

    @cached_property
    def last_active(self) -> dict[str, float]:
        times: dict[str, float] = defaultdict(float)
        for repo in self.repos:
            for email, author in repo.authors.items():
                if person := self.directory.by_email.get(email):
                    times[person] = max(times[person], author.last)
        for item, roles in self.parts:
            for person in roles:
                times[person] = max(times[person], item.updated)
        return dict(times)

    @cached_property
    def ranked(self) -> list[str]:
        """Everyone but the user: the closest first, and then the most recently active."""
        directory, last = self.directory, self.last_active
        others = (id for id in directory.members if id != directory.you and directory.is_listed(id))
        return sorted(others, key=lambda id: (-self.closeness(id), -last.get(id, 0), id))

    def closeness(self, id: str) -> float:
        return closeness(self.ties.get(id, ()))

    def _links(self, ids: tuple[str, ...]) -> list[tuple[str, str]]:
        """Pair each of some people with those of them whose files they most share."""
        wanted, scores = set(ids), defaultdict[str, Counter[str]](Counter)
        for repo in self.repos:
            for editors in repo.tally.editors.values() if repo.tally else ():
                if len(editors) > 1:
                    times = self._by_person(editors)
                    for one, other in combinations(sorted(wanted & times.keys()), 2):
                        weight = recency(min(times[one], times[other]), self._now)
                        scores[one][other] += round(1000 * weight * crowding(len(times) - 1))
                        scores[other][one] = scores[one][other]
        best = ((id, other) for id in ids for other, _ in (+scores[id]).most_common(_LINKS_EACH))
        return sorted({(min(pair), max(pair)) for pair in best})

    def _by_person(self, times: Mapping[str, float]) -> dict[str, float]:
        found: dict[str, float] = {}
        for email, moment in times.items():
            if person := self.directory.by_email.get(email):
                found[person] = max(found.get(person, 0), moment)
        return found

    def _contacts(self) -> Iterator[Contact]:
        you = self.directory.you
        yours = set(self.directory.people[you].emails)
        for repo in self.repos:
            for path, editors in repo.tally.editors.items() if repo.tally else ():
                if not yours.isdisjoint(editors):
                    key = f"{repo.source.id}/{path}"
                    yield from file_contacts(self._by_person(editors), you, key, path, self._now)
        for item, roles in self.parts:
            yield from item_contacts(item, roles, you)
        yield from (each for each in self._thread_contacts() if each.person != you)

    def _thread_contacts(self) -> Iterator[Contact]:
        editors = {repo.source.repo: repo.tally.editors for repo in self.repos if repo.tally}
        on: dict[str, set[str]] = defaultdict(set)
        for item, roles in self.parts:
            on[item.ticket.key if item.ticket else item.url.lower()].update(roles)
        for thread in self.threads:
            keys = (*thread.tickets, *(pull.url.lower() for _, pull in thread.pulls))
            people = {person for key in keys if key for person in on.get(key, ())}
            for repo, path in thread.files:
                times = self._by_person(editors.get(repo, {}).get(path, {}))
                begin, end = thread.started - _AROUND_SECONDS, thread.updated + _AROUND_SECONDS
                people |= {person for person, moment in times.items() if begin <= moment <= end}
            for person in people:
                yield Contact(person, "threads", thread.id, thread.title, thread.updated)
