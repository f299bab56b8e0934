"""Everyone in some repos and items, joined into people."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pensieve.people.authorship import YOU, Author
from pensieve.people.identity import GIT, Identity, Person, best_name, combined, identity_of
from pensieve.people.joining import Decision, join, you_among
from pensieve.people.names import folded, is_bot_account
from pensieve.sources.connections.items import Collected, Participant

_WHOLE, _WORDS, _BEGUN = range(3)


def is_someone(each: Participant) -> bool:
    is_known = bool(each.is_me or (each.id + each.name + each.email).strip())
    return is_known and (each.is_me or not is_bot_account(each.service, each.id, each.name))


def identities_in(
    authors: Iterable[Author], items: Iterable[Collected], my_emails: frozenset[str]
) -> dict[str, Identity]:
    """By id. The user is always there, with or without a commit."""
    seen = [Identity(GIT, email=email, is_me=True) for email in sorted(my_emails or [YOU])]
    for each in sorted(authors, key=lambda author: author.last):
        is_me = not my_emails.isdisjoint((each.email, *each.aliases))
        if is_me or not each.is_bot:
            facts = (each.name, each.email, "", "", is_me, each.commits, each.aliases)
            seen.append(Identity(GIT, "", *facts, each.other_names))
    # Most items repeat the same few people, and only the latest word on each matters.
    latest = {each: item for item in sorted(items, key=_updated) for each in item.people}
    for someone, item in sorted(latest.items(), key=lambda pair: pair[1].updated):
        if is_someone(someone):
            seen.append(identity_of(someone, item.url))
    found: dict[str, Identity] = {}
    for identity in seen:
        id = identity.id
        found[id] = combined(found[id], identity) if id in found else identity
    return found


def _updated(item: Collected) -> float:
    return item.updated


@dataclass(frozen=True)
class Directory:
    identities: Mapping[str, Identity]
    owner: Mapping[str, str]
    """The person of each identity. It may know of more than `identities` has."""
    you: str
    decisions: Sequence[Decision]

    @classmethod
    def joined(
        cls,
        identities: Mapping[str, Identity],
        decisions: Sequence[Decision],
        seniority: Callable[[Iterable[str]], Mapping[str, int]],
    ) -> "Directory":
        people = join(identities, decisions)
        rank = seniority(sorted(identities, key=lambda id: -identities[id].uses)).__getitem__
        owner = {id: eldest for ids in people for eldest in [min(ids, key=rank)] for id in ids}
        return cls(identities, owner, owner[you_among(people, identities, decisions)[0]], decisions)

    def narrowed(self, identities: Mapping[str, Identity]) -> "Directory":
        """The same people under the same ids, known only by these identities."""
        owner = {
            id: self.owner.get(id, self.you if each.is_me else id)
            for id, each in identities.items()
        }
        return Directory(identities, owner, self.you, self.decisions)

    @cached_property
    def members(self) -> dict[str, list[Identity]]:
        found: dict[str, list[Identity]] = defaultdict(list, {self.you: []})
        for id, identity in self.identities.items():
            found[self.owner[id]].append(identity)
        return dict(found)

    @cached_property
    def people(self) -> dict[str, Person]:
        return {id: self._person(id, theirs) for id, theirs in self.members.items()}

    @cached_property
    def by_email(self) -> dict[str, str]:
        """The person behind each address in a commit."""
        in_git = ((id, each) for id, each in self.identities.items() if each.service == GIT)
        return {each.email: self.owner[id] for id, each in in_git}

    def is_listed(self, id: str) -> bool:
        return id == self.you or not all(each.is_anonymous for each in self.members[id])

    def named(self, name: str, *, is_whole: bool = False) -> list[list[Person]]:
        """Return those whom a name fits, in ranks: whole, by its words, and by their starts."""
        name = name.strip()
        if name.lower() in ("me", "you"):
            return [[self.people[self.you]]]
        if (id := self.owner.get(name, name)) in self.people:
            return [[self.people[id]]]
        ranks: list[list[Person]] = [[], [], []]
        whole, words = name.lower().removeprefix("@"), folded(name).split()
        spelt = " ".join(words)
        for id, (handles, text) in self._spellings.items():
            if whole in handles or spelt in handles:
                ranks[_WHOLE].append(self.people[id])
            elif words and "@" not in whole and all(f" {word}" in text for word in words):
                has_words = all(f" {word} " in text for word in words)
                ranks[_WORDS if has_words else _BEGUN].append(self.people[id])
        return list(filter(None, ranks[: _BEGUN if is_whole else None]))

    @cached_property
    def _spellings(self) -> dict[str, tuple[set[str], str]]:
        found = {}
        for id in filter(self.is_listed, self.members):
            theirs = self.members[id]
            names = {folded(name) for each in theirs for name in (each.name, *each.other_names)}
            logins = {login for each in theirs for login in each.logins}
            emails = {email for each in theirs for email in (each.email, *each.aliases)}
            mailboxes = (folded(each.partition("@")[0]) for each in emails if "noreply" not in each)
            # One word is not a whole name: `sam` must still find Sam Ito beside a plain Sam.
            handles = {each for each in names if " " in each} | logins | emails
            text = " ".join((*names, *map(folded, logins), *mailboxes))
            found[id] = (handles - {""}, f" {text} ")
        return found

    def _person(self, id: str, theirs: Sequence[Identity]) -> Person:
        is_you = id == self.you
        is_nameless = is_you and not any(each.name for each in theirs)
        in_git = sorted((each for each in theirs if each.service == GIT), key=lambda e: -e.uses)
        emails = tuple(each.email for each in in_git)
        return Person(id, "You" if is_nameless else best_name(theirs), is_you, emails)
