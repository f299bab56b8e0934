"""Which tickets a thread is for. `UTF-8` looks like a key too, so the project must be known."""

import re
import unicodedata
from collections.abc import Iterable

from pensieve.sources.connections.tickets import Ticket

_KEY = re.compile(r"(?<![A-Za-z0-9])([A-Za-z][A-Za-z0-9]{0,19})-(\d{1,9})(?![A-Za-z0-9]|\.\d)")
_BRANCH_CHARS = 50


class Tracker:
    """The tickets that are known, and the projects that are known by name alone."""

    def __init__(self, tickets: Iterable[Ticket], projects: Iterable[str]) -> None:
        self.tickets = {ticket.key: ticket for ticket in tickets}
        self._projects = {*projects, *(ticket.project for ticket in self.tickets.values())}

    def joined(self, branches: Iterable[str], texts: Iterable[str]) -> tuple[Ticket, ...]:
        """A branch may give a key in any case. A title or a subject must give it in capitals."""
        if not self._projects:
            return ()
        keys = (
            f"{project}-{number}"
            for text in (*map(str.upper, branches), *texts)
            for project, number in _KEY.findall(text)
            if project in self._projects
        )
        return tuple(self.tickets.get(key) or Ticket(key) for key in dict.fromkeys(keys))


def is_key(text: str) -> bool:
    return bool(_KEY.fullmatch(text))


def branch_for(ticket: Ticket) -> str:
    """Only letters, digits and hyphens, so that it is safe as a ref, a folder and an argument."""
    text = unicodedata.normalize("NFKD", f"{ticket.key} {ticket.title}").encode("ascii", "ignore")
    name = "-".join(re.findall("[a-z0-9]+", text.decode().lower()))
    return name if len(name) <= _BRANCH_CHARS else name[: _BRANCH_CHARS + 1].rpartition("-")[0]
