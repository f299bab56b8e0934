"""Turns a service's row into an item."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from pensieve.mcp_client.records import ServerError
from pensieve.sources.connections.items import Collected, Participant, Role
from pensieve.sources.connections.reading.recipe import Row, Shape
from pensieve.sources.connections.reading.values import (
    as_iso,
    as_line,
    as_text,
    as_time,
    as_url,
    pick,
)
from pensieve.sources.connections.tickets import Ticket

KEY = re.compile(r"[A-Z][A-Z0-9_]{0,40}-[0-9]{1,12}")
_TITLE_CHARS = 200


def identity(person: Participant) -> str:
    return person.id or person.email or person.name


def derived(shape: Shape, row: Row) -> Row:
    return {**row, **shape.derive(row)} if shape.derive else row


def item_of(
    service: str, shape: Shape, row: Row, me: Collection[str] = (), *, is_whole: bool = True
) -> Collected:
    """`me` holds the user's `identity`. A row is not whole until it has been followed up."""
    row = derived(shape, row)
    if not (item_id := as_text(pick(shape.id, row), "/")):
        raise _lacks(service, "an id")
    if (title := pick(shape.title, row)) is None:
        raise _lacks(service, "a title")
    title = as_line(title)[:_TITLE_CHARS] or "Untitled"
    body, url = as_text(pick(shape.text, row), "\n\n"), as_url(pick(shape.url, row))
    status, updated = as_line(pick(shape.status, row)), as_time(pick(shape.updated, row))
    comments = [each for each in pick(shape.comments, row) or () if as_text(each["text"])]
    people = tuple(dict.fromkeys(_people(service, shape, row, comments, me)))
    ticket = None
    if shape.key and (status or is_whole):
        # A ticket with no status would read as open, and reopen its thread.
        if not KEY.fullmatch(key := as_text(pick(shape.key, row)).upper()) or not status:
            raise _lacks(service, "a key or a status")
        assignee = next((each for each in people if each.role == "assignee"), None)
        ticket = Ticket(
            key,
            title,
            url,
            body,
            source=service,
            status=status,
            is_done=bool(pick(shape.done, row)),
            assignee=assignee.name or identity(assignee) if assignee else "",
            is_mine=bool(assignee and assignee.is_me),
            updated=updated,
        )
    return Collected(
        item_id,
        shape.kind,
        service,
        title,
        as_text([body, *(_comment(shape, each) for each in comments)], "\n\n"),
        url,
        updated,
        status,
        as_line(pick(shape.place, row)),
        people,
        private=bool(pick(shape.private, row)),
        ticket=ticket,
        is_pull_request=bool(pick(shape.is_pull_request, row)),
    )


def _people(
    service: str, shape: Shape, row: Row, comments: list[Row], me: Collection[str]
) -> Iterator[Participant]:
    found: list[tuple[Role, Any]] = [(role, pick(path, row)) for role, path in shape.people.items()]
    found.append(("commenter", [each["by"] for each in comments]))
    for role, records in found:
        for record in records if isinstance(records, list) else [records]:
            person_id, name, email, picture = _person(shape, record)
            if known_as := person_id or email or name:
                yield Participant(
                    role, service, person_id, name, email, picture=picture, is_me=known_as in me
                )


def _person(shape: Shape, record: Any) -> tuple[str, str, str, str]:
    if not isinstance(record, dict):
        return "", as_line(record), "", ""
    who = shape.who
    person_id, name, email = (as_line(pick(path, record)) for path in (who.id, who.name, who.email))
    return person_id, name, email.lower(), as_url(pick(who.picture, record))


def _comment(shape: Shape, comment: Row) -> str:
    person_id, name, _, _ = _person(shape, comment["by"])
    at = as_time(comment["at"])
    day = f" ({as_iso(at)[:10]})" if at else ""
    return f"**{name or person_id or 'Someone'}**{day}: {as_text(comment['text'])}"


def _lacks(service: str, what: str) -> ServerError:
    return ServerError("misfit", f"A record from {service} lacks {what}: its form has changed.")
