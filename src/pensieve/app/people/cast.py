"""The people behind the emails in one answer."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pensieve.app.people.history import History
from pensieve.app.sessions.session import iso
from pensieve.people.answers import Holder
from pensieve.people.areas import summed
from pensieve.people.authorship import YOU, Author
from pensieve.people.identity import GIT, Identity, Person, best_name, identity_id
from pensieve.people.ownership import UNKNOWN, Tally
from pensieve.search.snippets import printable

PersonOf = Callable[[str], Person | None]


class Cast(dict[str, str]):
    """Maps an email to a person's id. Who is active is judged in these repos alone."""

    def __init__(
        self, person_of: PersonOf, histories: Sequence[History], me: str, *, sees_all: bool
    ) -> None:
        """Unless the caller `sees_all`, people go by the names in these repos alone."""
        super().__init__({UNKNOWN: UNKNOWN})
        self._person_of, self._histories, self._me = person_of, histories, me
        self._sees_all = sees_all
        self._people: dict[str, Person] = {}
        self._emails: dict[str, dict[str, None]] = {}
        self.me = self[me]

    def __missing__(self, email: str) -> str:
        names = (each.authors[email].name for each in self._histories if email in each.authors)
        person = self._person_of(email) or Person(identity_id(GIT, email), next(names, "You"))
        self._people.setdefault(person.id, person)
        self._emails.setdefault(person.id, {}).update(dict.fromkeys([email, *person.emails]))
        self[email] = person.id
        return person.id

    def by_person(self, tally: Tally) -> Tally:
        joined: Tally = {}
        for email, lines in tally.items():
            joined[self[email]] = joined.get(self[email], 0) + lines
        return joined

    def summed(self, files: Mapping[str, Tally]) -> Counter[str]:
        return summed(map(self.by_person, files.values()))

    def is_you(self, who: str) -> bool:
        return who == self.me or self._people[who].is_you

    def is_active(self, who: str) -> bool:
        return self.is_you(who) or any(each.is_active for each in self._authors(who))

    def name(self, who: str) -> str:
        name = self._people[who].name
        if not self._sees_all:
            is_you, authors = self.is_you(who), self._authors(who)
            own = [
                Identity(GIT, "", e.name, e.email, is_me=is_you, uses=e.commits) for e in authors
            ]
            name = best_name(own) if own else "You"
        return printable(name)[:100]

    def facts(self, who: str, lines: int, share: float) -> dict[str, Any]:
        """The fields of a `Holder`."""
        latest = max(self._authors(who), key=lambda each: each.last, default=None)
        email = latest.email if latest else next(iter(self._emails[who]))
        return {
            "id": who,
            "name": self.name(who),
            "email": "" if email == YOU else printable(email)[:200],
            "is_you": self.is_you(who),
            "is_active": self.is_active(who),
            "last_commit": iso(latest.last) if latest else None,
            "lines": lines,
            "share": round(share, 3),
        }

    def holder(self, who: str, tally: Counter[str]) -> Holder:
        return Holder(**self.facts(who, tally[who], tally[who] / (tally.total() or 1)))

    def holders(self, tally: Counter[str], most: int | None = None) -> list[Holder]:
        ranked = [who for who, _ in tally.most_common() if who != UNKNOWN]
        return [self.holder(who, tally) for who in ranked[:most]]

    def _authors(self, who: str) -> list[Author]:
        emails = self._emails[who]
        return [h.authors[email] for h in self._histories for email in emails if email in h.authors]
