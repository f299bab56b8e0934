"""A ticket, in the same words for every tracker."""

from msgspec import Struct


class Ticket(Struct, frozen=True):
    key: str
    """`ABC-12`, in capitals."""
    title: str = ""
    url: str = ""
    description: str = ""
    source: str = ""
    """The tracker's name. Empty if no tracker has this ticket, and only its key is known."""
    status: str = "unknown"
    """In the tracker's own words."""
    is_done: bool = False
    """Finished or cancelled."""
    assignee: str = ""
    is_mine: bool = False
    updated: float = 0.0
    is_private: bool = False
    """A shared thread leaves it out."""
    is_dormant: bool = False
    """Its connection is off. It is no to-do, but still holds open a thread that names it."""

    @property
    def project(self) -> str:
        return self.key.rpartition("-")[0]
