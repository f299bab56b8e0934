"""A collected thing, in the same words for every service."""

from typing import Literal

from msgspec import Struct

from pensieve.sources.connections.tickets import Ticket

Kind = Literal["ticket", "message", "page"]
Role = Literal["author", "assignee", "owner", "attendee", "commenter", "reviewer", "recipient"]


class Participant(Struct, frozen=True, omit_defaults=True):
    role: Role
    service: str
    id: str = ""
    """The service's own, such as a GitHub login or a Slack user id."""
    name: str = ""
    email: str = ""
    title: str = ""
    """Their job, where the service says."""
    picture: str = ""
    is_me: bool = False


class Collected(Struct, frozen=True, omit_defaults=True):
    id: str
    """Unique within its connection, and the same at every reading."""
    kind: Kind
    service: str
    title: str
    text: str = ""
    url: str = ""
    updated: float = 0.0
    status: str = ""
    place: str = ""
    """Its channel, project or `owner/repo`."""
    people: tuple[Participant, ...] = ()
    private: bool = False
    ticket: Ticket | None = None
    """Set for what threads can join by key."""
    is_pull_request: bool = False
