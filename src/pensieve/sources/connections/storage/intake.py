"""Makes a collected item fit to keep: within limits, plain text, and with no secret in it."""

import math
import re
from collections.abc import Callable

from msgspec.structs import replace

from pensieve.core.text import encodable
from pensieve.sources.connections.items import Collected, Participant
from pensieve.sources.connections.tickets import Ticket

MOST_TEXT_CHARS = 200_000
MOST_PEOPLE = 200
CUT = "\n\n(The rest was cut.)"

_LINE_CHARS, _URL_CHARS, _DESCRIPTION_CHARS = 300, 2000, 8000
_LONGEST_SECRET = 10_000
_LATEST_TIME = 32_503_680_000
# With a terminal's colours, and the marks that reorder whatever is shown after them.
_CONTROLS = re.compile(
    r"\x1b\[[0-9;?]{0,40}[A-Za-z]"
    "|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]"
)
_WEB_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)

Mask = Callable[[str], str]


def cleaned(item: Collected, mask: Mask) -> Collected:
    return replace(
        item,
        id=line(item.id, mask),
        service=line(item.service, mask),
        title=line(item.title, mask),
        text=text(item.text, mask),
        url=_url(item.url, mask),
        updated=_time(item.updated),
        status=line(item.status, mask),
        place=line(item.place, mask),
        people=tuple(_person(each, mask) for each in item.people[:MOST_PEOPLE]),
        ticket=item.ticket and _ticket(item.ticket, mask, is_private=item.private),
    )


def text(raw: str, mask: Mask, most: int = MOST_TEXT_CHARS) -> str:
    """It is masked before a cut can split a secret."""
    if not raw:
        return ""
    plain = encodable(raw[: most + _LONGEST_SECRET])
    masked = mask(_CONTROLS.sub("", re.sub("\r\n?|[\u2028\u2029]", "\n", plain))).strip()
    is_whole = len(masked) <= most and len(raw) <= most + _LONGEST_SECRET
    return masked if is_whole else masked[: most - len(CUT)] + CUT


def line(raw: str, mask: Mask, most: int = _LINE_CHARS) -> str:
    masked = text(raw, mask, most + _LONGEST_SECRET)
    # Joining its lines can bring together a text that was forgotten.
    joined = masked if (joined := " ".join(masked.split())) == masked else mask(joined)
    return joined if len(joined) <= most else joined[: most - 1] + "…"


def _url(raw: str, mask: Mask) -> str:
    """It is shown as a link, so no other scheme will do."""
    return line(raw, mask, _URL_CHARS) if _WEB_ADDRESS.fullmatch(raw.strip()) else ""


def _time(moment: float) -> float:
    return float(moment) if math.isfinite(moment) and 0 < moment < _LATEST_TIME else 0.0


def _person(person: Participant, mask: Mask) -> Participant:
    fields = ("service", "id", "name", "email", "title")
    said = {name: line(getattr(person, name), mask) for name in fields}
    return replace(person, **said, picture=_url(person.picture, mask))


def _ticket(ticket: Ticket, mask: Mask, *, is_private: bool) -> Ticket | None:
    if not ticket.key or line(ticket.key, mask) != ticket.key:
        return None
    said = {n: line(getattr(ticket, n), mask) for n in ("title", "source", "status", "assignee")}
    return replace(
        ticket,
        **said,
        url=_url(ticket.url, mask),
        description=text(ticket.description, mask, _DESCRIPTION_CHARS),
        updated=_time(ticket.updated),
        is_private=is_private or ticket.is_private,
    )
