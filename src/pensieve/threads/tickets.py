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
        self._tracked = {ticket.project for ticket in self.tickets.values() if ticket.source}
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

    def awaits(self, ticket: Ticket) -> bool:
        """Whether a tracker has its project, and has yet to be asked for it."""
        return ticket.key not in self.tickets and ticket.project in self._tracked


def is_key(text: str) -> bool:
    return bool(_KEY.fullmatch(text))


def branch_for(ticket: Ticket) -> str:
    """Only letters, digits and hyphens, so that it is safe as a ref, a folder and an argument."""
    # A branch gets pushed, so a private title stays out of it.
    said = ticket.key if ticket.is_private else f"{ticket.key} {ticket.title}"
    text = unicodedata.normalize("NFKD", said).encode("ascii", "ignore")
    name = "-".join(re.findall("[a-z0-9]+", text.decode().lower()))
    return name if len(name) <= _BRANCH_CHARS else name[: _BRANCH_CHARS + 1].rpartition("-")[0]
