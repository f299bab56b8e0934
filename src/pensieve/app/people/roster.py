"""The people behind commits and collected items, and what the user says about who is who."""

import operator
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Generic, Protocol, TypeVar

from pensieve.app.library import Library
from pensieve.app.people.circle import Circle
from pensieve.app.people.directory import Directory, identities_in
from pensieve.app.people.own_threads import own_threads
from pensieve.app.people.owners import Owners
from pensieve.app.people.pictures import Pictures
from pensieve.app.people.portraits import Portraits
from pensieve.app.people.reading import Read, Reading, Repo
from pensieve.app.people.register import Register
from pensieve.app.threads.board import Board
from pensieve.app.views import Caller, View, Views
from pensieve.core.errors import InvalidRequestError, NotFoundError
from pensieve.people.identity import Person
from pensieve.people.joining import Decision
from pensieve.people.names import folded
from pensieve.people.profiles import Edited, Network, Profile
from pensieve.sources.connections.items import Collected

MOST_PEOPLE = 5000
_PATIENCE_SECONDS = 20
_LINKED, _NAMED_IN_AN_ERROR, _LONGEST_NAME = 40, 5, 320

_T = TypeVar("_T")


class Held(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def item(self) -> Collected: ...


class _Recent(Generic[_T]):
    """The last few results, each kept for as long as it is asked for with the very same inputs."""

    def __init__(self, room: int) -> None:
        self._room, self._lock = room, threading.Lock()
        self._kept: list[tuple[Sequence[object], object, _T]] = []

    def get(self, same: Sequence[object], equal: object, make: Callable[[], _T]) -> _T:
        with self._lock:
            for these, those, value in self._kept:
                if (
                    len(these) == len(same)
                    and all(map(operator.is_, these, same))
                    and those == equal
                ):
                    return value
            value = make()
            self._kept = [(same, equal, value), *self._kept][: self._room]
            return value


class Roster:
    def __init__(
        self,
        register: Register,
        library: Library,
        views: Views,
        owners: Owners,
        pictures: Pictures,
        items: Callable[[], Sequence[Held]],
        board: Callable[[], Board],
    ) -> None:
        """`items` must give the same object for as long as they are the same."""
        self._register, self._library, self._views, self._owners = register, library, views, owners
        self._pictures, self._items, self._board = pictures, items, board
        self._reading = Reading(library, owners)
        self._joined, self._marked = _Recent[Directory](1), _Recent[Directory](1)
        self._narrowed, self._portraits = _Recent[Directory](4), _Recent[Portraits](2)
        self._editing = threading.Lock()
        self._pictured: Sequence[Held] | None = None

    def person_of(self, email: str) -> Person | None:
        """Return the author behind a commit's address, unless that is a bot.

        This knows no scope, so its `emails` are for matching. `find` has those for a caller.
        """
        mark = (self._owners.mark(), self._register.revision)
        everyone = self._marked.get([self._items()], mark, self._everyone)
        return everyone.people.get(everyone.by_email.get(email.lower(), ""))

    def find(self, name: str, caller: Caller, *, is_whole: bool = False) -> list[Person]:
        """Return those whom a name, an address, a login or an id fits best.

        With `is_whole`, the start of a word is not enough.
        """
        view = self._views.of(caller)
        read = self._reading.of(view, _PATIENCE_SECONDS, with_changes=False)
        directory = self._seen(view, read.repos)[0]
        ranks = directory.named(name[:_LONGEST_NAME], is_whole=is_whole)
        uses = {p.id: sum(e.uses for e in directory.members[p.id]) for r in ranks[:1] for p in r}
        return sorted(ranks[0], key=lambda each: (-uses[each.id], each.id)) if ranks else []

    def profile(self, name: str, caller: Caller, wait: float | None = None) -> Profile:
        portraits, read = self._look(caller, wait)
        profile = portraits.profile(_one(name, portraits.circle.directory, read))
        return replace(profile, pending=read.is_pending or self._pictures.is_busy)

    def network(
        self, caller: Caller, words: str = "", limit: int = 100, wait: float | None = None
    ) -> Network:
        """`words` keeps those who have each in their name, addresses, role or repos."""
        if not 1 <= limit <= MOST_PEOPLE:
            raise InvalidRequestError(f"The limit must be from 1 to {MOST_PEOPLE:,}.")
        portraits, read = self._look(caller, wait)
        circle, wanted = portraits.circle, folded(words[:_LONGEST_NAME]).split()
        ids = [id for id in circle.ranked if portraits.fits(id, wanted)]
        ids = [] if words.strip() and not wanted else ids
        return Network(
            portraits.colleague(circle.directory.you),
            list(map(portraits.colleague, ids[:limit])),
            len(ids),
            [] if wanted else circle.links(tuple(ids[: min(limit, _LINKED)])),
            read.is_pending or self._pictures.is_busy,
            read.notes,
        )

    def picture(self, id: str, caller: Caller) -> bytes:
        view = self._views.of(caller)
        directory = self._seen(view, self._reading.of(view, 0, with_changes=False).repos)[0]
        theirs = directory.members.get(directory.owner.get(id, id), [])
        if not (content := self._pictures.read(theirs)):
            raise NotFoundError("There is no picture of that person.")
        return content

    def merge(self, name: str, other: str, caller: Caller) -> Edited:
        with self._editing:
            portraits, read = self._look(caller, None)
            ids = [_one(each, portraits.circle.directory, read) for each in (name, other)]
            if ids[0] == ids[1]:
                raise InvalidRequestError("Those two are one person already.")
            kept, moved = map(self._identities_of, ids)
            edit = self._register.add(Decision("merge", kept, moved))
            return Edited(edit, self._everyone().owner[kept[0]])

    def split(self, name: str, identities: Sequence[str], caller: Caller) -> Edited:
        """Make some of a person's identities a person of their own."""
        with self._editing:
            portraits, read = self._look(caller, None)
            directory = portraits.circle.directory
            id, moved = _one(name, directory, read), tuple(dict.fromkeys(identities))
            theirs = {each.id for each in directory.members[id]}
            if not moved or not theirs.issuperset(moved):
                raise InvalidRequestError("Name one or more of this person's identities, by id.")
            if not theirs.difference(moved):
                raise InvalidRequestError("A person must keep at least one identity.")
            kept = tuple(each for each in self._identities_of(id) if each not in moved)
            edit = self._register.add(Decision("split", kept, moved))
            return Edited(edit, self._everyone().owner[kept[0]])

    def undo(self, edit: str) -> None:
        with self._editing:
            self._register.remove(edit)

    def mark(self) -> object:
        """Differs after a merge, a split or a change in the items. It waits for nothing."""
        return self._register.revision, id(self._pictured)

    def follow_items(self) -> None:
        """Delete the pictures of those who are in no collected item any more."""
        if (held := self._items()) is not self._pictured:
            self._pictures.keep_only(
                lambda: identities_in((), (each.item for each in held), frozenset()).values()
            )
            self._pictured = held

    def _identities_of(self, id: str) -> tuple[str, ...]:
        return tuple(sorted(each for each, owner in self._everyone().owner.items() if owner == id))

    def _everyone(self) -> Directory:
        repos, held, mine = self._reading.so_far(), self._items(), self._owners.my_emails()

        def join() -> Directory:
            authors = (each for repo in repos for each in repo.authors.values())
            found = identities_in(authors, (each.item for each in held), mine)
            return Directory.joined(found, self._register.decisions(), self._register.seniority)

        same = [held, *(repo.authors for repo in repos)]
        return self._joined.get(same, (mine, self._register.revision), join)

    def _seen(self, view: View, repos: list[Repo]) -> tuple[Directory, list[Collected]]:
        everyone, items = self._everyone(), _items_in(view, repos, self._items())

        def narrow() -> Directory:
            authors = (each for repo in repos for each in repo.authors.values())
            mine = self._owners.my_emails()
            if view.bounds is not None:
                mine = frozenset(self._owners.followed(r.source).email() for r in repos) & mine
            return everyone.narrowed(identities_in(authors, items, mine))

        same = [everyone, *(repo.authors for repo in repos), *items]
        return self._narrowed.get(same, view.bounds, narrow), items

    def _look(self, caller: Caller, wait: float | None) -> tuple[Portraits, Read]:
        view = self._views.of(caller)
        seconds = _PATIENCE_SECONDS if wait is None else wait
        read = self._reading.of(view, seconds, with_changes=True)
        directory, items = self._seen(view, read.repos)
        threads = own_threads(self._board(), view, self._library.sources)

        def draw() -> Portraits:
            return Portraits(Circle(directory, read.repos, items, threads), self._pictures.version)

        hour = time.time() // 3600
        return self._portraits.get([directory, *read.repos], (threads, hour), draw), read


def _items_in(view: View, repos: Sequence[Repo], held: Sequence[Held]) -> list[Collected]:
    """Under `auto`, a repo brings its own pull requests."""
    own = tuple(f"https://{repo.source.repo}/pull/" for repo in repos if view.name == "auto")
    return [
        each.item
        for each in held
        if view.allows(each.path) or each.item.url.lower().startswith(own)
    ]


def _one(name: str, directory: Directory, read: Read) -> str:
    ranks = directory.named(name[:_LONGEST_NAME])
    if not ranks:
        reading = " Some repos are still being read." * read.is_pending
        raise NotFoundError(f"Nobody in this scope is known as {name[:80]!r}.{reading}")
    if len(ranks[0]) > 1:
        some = ", ".join(f"{each.name} ({each.id})" for each in ranks[0][:_NAMED_IN_AN_ERROR])
        raise InvalidRequestError(f"{name!r} fits {len(ranks[0]):,} people, such as {some}.")
    return ranks[0][0].id
