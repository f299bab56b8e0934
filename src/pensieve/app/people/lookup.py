"""People in search: as hits, behind `by:`, and for `read`."""

import os
import re
import time
from collections.abc import Sequence
from itertools import chain

from pensieve.app.freshness import Progress
from pensieve.app.people import wording
from pensieve.app.people.bylines import Bylines
from pensieve.app.people.knowledge import Knowledge
from pensieve.app.people.owners import Owners
from pensieve.app.people.roster import Roster
from pensieve.app.source import Source
from pensieve.app.views import Caller, View
from pensieve.people.identity import Person
from pensieve.people.names import folded
from pensieve.search.items import PERSON, Hit
from pensieve.search.snippets import printable

_NAME = re.compile(r"[^\W\d_]++(?:[ '\u2019.-]++[^\W\d_]++){0,4}|[^\s@]++@[^\s@]++")
_LONGEST_NAME = 80
_BY_SECONDS = 5
_NAMES_SECONDS = 10
"""How often a search has the authors' names looked at again."""


class Lookup:
    def __init__(self, owners: Owners, knowledge: Knowledge, roster: Roster) -> None:
        self._owners, self._knowledge, self._roster = owners, knowledge, roster
        self._looked: dict[str, float] = {}
        self._spellings: dict[str, tuple[object, frozenset[str]]] = {}

    def read_ahead(self, source: Source) -> None:
        if time.monotonic() - self._looked.get(source.id, -_NAMES_SECONDS) >= _NAMES_SECONDS:
            self._looked[source.id] = time.monotonic()
            self._owners.read_ahead(source)

    def bylines(self, view: View, caller: Caller, wait: float | None) -> Bylines:
        seconds = wait if wait is not None else float("inf") if caller.path else _BY_SECONDS
        return Bylines(self._owners, view, lambda name: self._roster.find(name, caller), seconds)

    def named(self, text: str, view: View, caller: Caller) -> list[Hit]:
        """Return the people whose whole name, first name or email a plain query is.

        Every short query comes here, so all but a name are turned away from memory.
        """
        if len(text) > _LONGEST_NAME or not _NAME.fullmatch(text):
            return []
        spelt = text.lower() if "@" in text else folded(text)
        is_patient = bool(caller.path)
        if not any(spelt in self._names(repo, is_patient) for repo in self._owners.repos(view)):
            return []
        return [
            self._hit(each, view) for each in self._roster.find(text, caller, is_whole=True)[:3]
        ]

    def called(
        self, text: str, names: Sequence[str], view: View, caller: Caller, limit: int
    ) -> tuple[list[Hit], list[str], None]:
        """Answer `person:`, which is never a topic. The words after it may finish the name."""
        found = {name: self._roster.find(name, caller) for name in names}
        people = self._roster.find(text, caller) or chain.from_iterable(found.values())
        unknown = (printable(name)[:_LONGEST_NAME] for name in names if not found[name])
        notes = [f"Nobody in this scope is known as {name!r}." for name in unknown]
        return [self._hit(each, view) for each in dict.fromkeys(people)][:limit], notes, None

    def about(
        self, text: str, query: str, view: View, caller: Caller, limit: int, wait: float | None
    ) -> tuple[list[Hit], list[str], Progress | None]:
        """Answer `kind:person`: who has that name, or else who wrote the code about it."""
        if not query:
            network = self._roster.network(caller, limit=limit, wait=wait)
            people = [Person(each.id, each.name, each.is_you) for each in network.people]
            roles = [each.role for each in network.people]
            return list(map(self._hit, people, [view] * len(people), roles)), network.notes, None
        named = self._roster.find(text, caller, is_whole=True) if text else []
        if named:
            return [self._hit(each, view) for each in named[:limit]], [], None
        experts = self._knowledge.experts(query, caller, None, limit, wait)
        hits = [
            Hit(
                *(f"{PERSON}{each.id}", "person", each.files[0].path, each.files[0].line),
                *(each.name, wording.expertise(each, view.home or _around(view)), each.share),
            )
            for each in experts.people
        ]
        if text and not hits:
            hits = [self._hit(each, view) for each in self._roster.find(text, caller)[:limit]]
        return hits, experts.notes, Progress(*experts.pending) if experts.pending else None

    def page(self, id: str, caller: Caller) -> list[str]:
        return wording.profile(self._roster.profile(id.removeprefix(PERSON), caller))

    def _hit(self, person: Person, view: View, role: str = "") -> Hit:
        about = filter(None, ("you" * person.is_you, role, *person.emails[:2]))
        place = view.home or next((source.root for source in view.sources), "")
        name = printable(person.name)
        return Hit(f"{PERSON}{person.id}", "person", place, 0, name, printable(", ".join(about)))

    def _names(self, repo: Source, is_patient: bool) -> frozenset[str]:
        self.read_ahead(repo)
        followed = self._owners.followed(repo)
        if followed.names() is None and is_patient:
            followed.history()
        names, known = followed.names(), self._spellings.get(repo.id)
        if not known or known[0] is not names:
            spelt = (
                each
                for name, email in names or ()
                for each in (email, folded(name), folded(name).partition(" ")[0])
            )
            known = self._spellings[repo.id] = (names, frozenset(spelt))
        return known[1]


def _around(view: View) -> str | None:
    """Return the folder that holds all of a view's repos, if they are side by side."""
    parents = {os.path.dirname(each.root) for each in view.sources if each.checkout}
    return parents.pop() if len(parents) == 1 else None
