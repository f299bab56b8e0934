"""What a new reading of an item changes."""

from typing import Literal, NamedTuple

from msgspec.structs import replace

from pensieve.sources.connections.items import Collected

Field = Literal["status", "assignee", "title", "text"]


class Change(NamedTuple):
    at: float
    field: Field
    before: str
    after: str
    """Empty for the text, which the next change has, or else the item."""


def merged(old: Collected, new: Collected) -> Collected:
    """An older reading never replaces a newer one, and what was once private stays so."""
    item = old if 0 < new.updated < old.updated else new
    if not item.text and item.updated == old.updated:
        # A list of results often leaves out the text that an earlier call gave.
        item = replace(item, text=old.text)
    if old.private or new.private:
        ticket = item.ticket and replace(item.ticket, is_private=True)
        item = replace(item, private=True, ticket=ticket)
    return item


def changes_between(old: Collected, new: Collected, now: float) -> list[Change]:
    at = new.updated if new.updated > old.updated else now
    pairs: list[tuple[Field, str, str]] = [
        ("status", status_of(old), status_of(new)),
        ("assignee", assignee_of(old), assignee_of(new)),
        ("title", old.title, new.title),
    ]
    changes = [Change(at, *each) for each in pairs if each[1] != each[2]]
    return changes + [Change(at, "text", old.text, "")] * (old.text != new.text)


def status_of(item: Collected) -> str:
    return item.status or (item.ticket.status if item.ticket else "")


def assignee_of(item: Collected) -> str:
    names = (p.name or p.email or p.id for p in item.people if p.role == "assignee")
    return ", ".join(sorted(names)) or (item.ticket.assignee if item.ticket else "")
