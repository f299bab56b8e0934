"""Joins identities into people.

The user's decisions come first, the latest winning. Then identities join on being the user's own,
on an address, on a GitHub account and last on a full name, but never across a split.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from pensieve.people.identity import GIT, GITHUB, Identity
from pensieve.people.names import full_name, github_account


class Decision(Struct, frozen=True):
    kind: Literal["merge", "split"]
    kept: tuple[str, ...]
    """The ids of the person's identities, as they then were."""
    moved: tuple[str, ...]
    """Those that were added to them, or taken from them."""
    id: str = ""
    at: float = 0.0


class _Groups:
    """Disjoint sets, some of which must stay so."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._apart: dict[str, set[str]] = defaultdict(set)

    def root(self, id: str) -> str:
        while (parent := self._parents.get(id, id)) != id:
            self._parents[id] = grandparent = self._parents.get(parent, parent)
            id = grandparent
        return id

    def join(self, ids: Iterable[str]) -> None:
        """Each goes with the earliest of the others that it may."""
        leaders: list[str] = []
        for id in ids:
            if not any(self._unite(leader, id) for leader in leaders):
                leaders.append(id)

    def keep_apart(self, these: Iterable[str], those: Iterable[str]) -> None:
        others = set(map(self.root, those))
        for one in set(map(self.root, these)):
            for other in others - {one}:
                self._apart[one].add(other)
                self._apart[other].add(one)

    def _unite(self, one: str, other: str) -> bool:
        one, other = self.root(one), self.root(other)
        if one == other:
            return True
        if any(self.root(each) == one for each in self._apart.get(other, ())):
            return False
        self._parents[other] = one
        if other in self._apart:
            self._apart[one] |= self._apart.pop(other)
        return True


def join(identities: Mapping[str, Identity], decisions: Sequence[Decision]) -> list[list[str]]:
    """Return each person's ids. `decisions` are oldest first, and may name absent identities."""
    groups = _Groups()
    ordered = [(id, identities[id]) for id in sorted(identities) if not identities[id].is_anonymous]
    for decision in reversed(decisions):
        if decision.kind == "merge":
            groups.join(decision.kept + decision.moved)
        else:
            groups.keep_apart(decision.kept, decision.moved)
            groups.join(decision.kept)
            groups.join(decision.moved)

    def alike(traits: Callable[[Identity], Iterable[object]]) -> Iterable[list[str]]:
        found = defaultdict(list)
        for id, identity in ordered:
            for trait in filter(None, traits(identity)):
                found[trait].append(id)
        return (ids for ids in found.values() if len(ids) > 1)

    for ids in alike(lambda each: [each.is_me]):
        groups.join(ids)
    for ids in alike(lambda each: each.addresses):
        if not _is_a_team_address([identities[id] for id in ids]):
            groups.join(ids)
    for ids in alike(lambda each: each.logins):
        groups.join(ids)
    for ids in alike(lambda each: [github_account(email)[1] for email in each.addresses]):
        groups.join(ids)
    members = _by_root(groups, identities)
    namesakes = [
        ids
        for ids in alike(lambda each: [full_name(each.name)])
        if not _are_namesakes([members[root] for root in set(map(groups.root, ids))], identities)
    ]
    for ids in namesakes:
        groups.join(ids)
    return sorted(_by_root(groups, identities).values())


def you_among(
    people: Iterable[list[str]], identities: Mapping[str, Identity], decisions: Sequence[Decision]
) -> list[str]:
    """An identity that was split from the user is someone else's, though git calls it theirs."""
    disowned = {id for each in decisions if each.kind == "split" for id in each.moved}
    yours = (ids for ids in people if any(identities[id].is_me for id in ids))
    return max(yours, key=lambda ids: len(set(ids) - disowned), default=[])


def _by_root(groups: _Groups, ids: Iterable[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for id in sorted(ids):
        found[groups.root(id)].append(id)
    return found


def _is_a_team_address(users: Sequence[Identity]) -> bool:
    names = defaultdict(set)
    for each in users:
        if each.account and (name := full_name(each.name)):
            names[each.service].add(name)
    return any(len(found) > 1 for found in names.values())


def _are_namesakes(people: Sequence[list[str]], identities: Mapping[str, Identity]) -> bool:
    """Two accounts in one service are two people, and the name then cannot say who is who."""
    seen: set[str] = set()
    for ids in people:
        theirs = [identities[id] for id in ids]
        services = {
            GITHUB if each.logins else each.service if each.account else GIT for each in theirs
        }
        if seen & (services - {GIT}):
            return True
        seen |= services
    return False
