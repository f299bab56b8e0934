"""Names, addresses and job titles for people whom a service gives only by id."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from pensieve.sources.connections.items import Collected, Participant
from pensieve.sources.connections.reading.recipe import Row
from pensieve.sources.connections.reading.values import as_line, as_url

_FIELDS = ("name", "email", "title", "picture")


class Profiles:
    """Asks about each person once, and not at all about those who are already known."""

    def __init__(self, look_up: Callable[[str], Row], known: Iterable[Collected]) -> None:
        self._look_up = look_up
        self._found = {
            person.id: {field: getattr(person, field) for field in _FIELDS}
            for item in known
            for person in item.people
            if person.email or person.title or person.picture
        }

    def fill_in(self, item: Collected) -> Collected:
        return replace(item, people=tuple(map(self._filled, item.people)))

    def _filled(self, person: Participant) -> Participant:
        if not person.id:
            return person
        if person.id not in self._found:
            found = self._look_up(person.id)
            self._found[person.id] = {
                "name": as_line(found.get("name")),
                "email": as_line(found.get("email")).lower(),
                "title": as_line(found.get("title")),
                "picture": as_url(found.get("picture")),
            }
        profile = self._found[person.id]
        return replace(person, **{key: getattr(person, key) or profile[key] for key in _FIELDS})
