"""How closely someone works with you, and why."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from pensieve.sources.connections.items import Collected, Role

HALF_LIFE_SECONDS = 90 * 86_400
_HALFWAY = 2.0
"""The score at which closeness is a half."""
_EXAMPLES = 3

Kind = Literal["files", "reviewed_you", "you_reviewed", "threads", "direct", "messages", "items"]

_KINDS: dict[Kind, tuple[float, str, str]] = {
    "files": (1.0, "You both edited one file", "You both edited {} files"),
    "reviewed_you": (
        1.2,
        "Reviewed one of your pull requests",
        "Reviewed {} of your pull requests",
    ),
    "you_reviewed": (
        1.2,
        "You reviewed one of their pull requests",
        "You reviewed {} of their pull requests",
    ),
    "threads": (0.8, "Has a part in one of your threads", "Has a part in {} of your threads"),
    "direct": (1.2, "One direct conversation", "{} direct conversations"),
    "messages": (0.7, "In one Slack thread with you", "In {} Slack threads with you"),
    "items": (
        0.5,
        "On one ticket, page or review with you",
        "On {} tickets, pages or reviews with you",
    ),
}


class Contact(NamedTuple):
    """One thing that you and a person had to do with."""

    person: str
    kind: Kind
    key: str
    """Contacts with the same key count once."""
    title: str
    time: float
    weight: float = 1.0


class Tie(NamedTuple):
    kind: Kind
    score: float
    number: int
    last: float
    examples: list[str]

    @property
    def text(self) -> str:
        _, one, several = _KINDS[self.kind]
        return one if self.number == 1 else several.format(f"{self.number:,}")


def recency(time: float, now: float) -> float:
    return math.pow(0.5, max(now - time, 0) / HALF_LIFE_SECONDS)


def crowding(others: int) -> float:
    """What one of several people in a file or a conversation counts for."""
    return 1 / math.sqrt(max(others, 1))


def file_contacts(
    editors: Mapping[str, float], you: str, key: str, title: str, now: float
) -> Iterator[Contact]:
    """`editors` has the time of each person's last change to a file that you changed too."""
    # A file that you left long ago counts for less, however lately they were in it.
    weight = crowding(len(editors) - 1) * math.sqrt(recency(editors[you], now))
    for person, time in editors.items():
        if person != you:
            yield Contact(person, "files", key, title, time, weight)


def item_contacts(item: Collected, roles: Mapping[str, set[Role]], you: str) -> Iterator[Contact]:
    """`roles` is by person. A direct message is with you even if only they have written."""
    is_direct = item.kind == "message" and any("recipient" in each for each in roles.values())
    if you not in roles and not is_direct:
        return
    others = {person: theirs for person, theirs in roles.items() if person != you}
    for person, theirs in others.items():
        kind: Kind = "direct" if is_direct else "messages" if item.kind == "message" else "items"
        weight = crowding(len(others))
        if item.is_pull_request:
            yours = roles.get(you, set())
            if "author" in yours and theirs & {"reviewer", "commenter"}:
                kind, weight = "reviewed_you", 1.0
            elif "author" in theirs and yours & {"reviewer", "commenter"}:
                kind, weight = "you_reviewed", 1.0
        # What was said in private is counted, and never quoted.
        title = "" if item.private or is_direct else item.title
        yield Contact(person, kind, f"{item.service}:{item.id}", title, item.updated, weight)


def ties_of(contacts: Iterable[Contact], now: float) -> dict[str, list[Tie]]:
    """By person, the weightiest first. More of one kind adds less and less."""
    sorted_out: dict[tuple[str, Kind], dict[str, Contact]] = defaultdict(dict)
    for contact in contacts:
        known = sorted_out[contact.person, contact.kind]
        if contact.key not in known or known[contact.key].time < contact.time:
            known[contact.key] = contact
    ties = defaultdict(list)
    for (person, kind), known in sorted_out.items():
        weighed = sorted((-each.weight * recency(each.time, now), each) for each in known.values())
        score = _KINDS[kind][0] * math.log1p(-sum(weight for weight, _ in weighed))
        examples = list(dict.fromkeys(each.title for _, each in weighed if each.title))[:_EXAMPLES]
        last = max(each.time for each in known.values())
        ties[person].append(Tie(kind, score, len(known), last, examples))
    return {person: sorted(each, key=lambda tie: -tie.score) for person, each in ties.items()}


def closeness(ties: Iterable[Tie]) -> float:
    score = sum(each.score for each in ties)
    return score / (score + _HALFWAY)
