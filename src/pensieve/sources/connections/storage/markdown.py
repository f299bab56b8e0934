"""An item as a Markdown file, and what search reads back from one.

Each line of the front matter is a name and one JSON value, which is also YAML. So no title and no
text can end it early or add a field.
"""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from hashlib import blake2b

import msgspec
from msgspec import Struct

from pensieve.core.times import moment
from pensieve.sources.connections.items import Collected, Kind, Participant
from pensieve.sources.connections.storage.history import Change, assignee_of, status_of

MOST_CHANGES_SHOWN = 100

_FENCE = "---"
_SLUG_CHARS = 50
_KEY = re.compile(r"[A-Z][A-Z0-9_]{0,19}-\d{1,12}")
_PLAIN_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,63}")


class FrontMatter(Struct, omit_defaults=True, kw_only=True):
    title: str
    kind: Kind
    key: str = ""
    status: str = ""
    assignee: str = ""
    service: str = ""
    place: str = ""
    url: str = ""
    updated: datetime
    private: bool
    people: tuple[Participant, ...] = ()


def digest_of(id: str) -> str:
    return blake2b(id.encode(errors="replace"), digest_size=16).hexdigest()


def folder_name(connection: str) -> str:
    """Two connections never share one, even where the file system ignores case."""
    if _PLAIN_NAME.fullmatch(connection):
        return connection
    return f"{_slug(connection) or 'connection'}-{digest_of(connection)[:8]}"


def file_names(item: Collected, digest: str) -> list[str]:
    """Best first. A search for a key goes by the file that is named after it."""
    key = item.ticket.key if item.ticket else ""
    slug = _slug(f"{key} {item.title}") or item.kind
    return [f"{key}.md"] * bool(_KEY.fullmatch(key)) + [f"{slug}-{digest[:n]}.md" for n in (8, 32)]


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", plain))[:_SLUG_CHARS].rstrip("-")


def render(item: Collected, changes: Sequence[Change], first_seen: float) -> str:
    key = item.ticket.key if item.ticket else ""
    front = FrontMatter(
        title=item.title,
        kind=item.kind,
        key=key,
        status=status_of(item),
        assignee=assignee_of(item),
        service=item.service,
        place=item.place,
        url=item.url,
        updated=moment(item.updated or first_seen),
        private=item.private,
        people=tuple(msgspec.structs.replace(each, picture="") for each in item.people),
    )
    fields = (
        f"{name}: {msgspec.json.format(msgspec.json.encode(value), indent=0).decode()}"
        for name, value in msgspec.to_builtins(front).items()
    )
    parts = ["\n".join([_FENCE, *fields, _FENCE]), f"# {heading(key, item.title)}", item.text]
    if changes:
        earlier = len(changes) - MOST_CHANGES_SHOWN
        listed = [f"- ({earlier:,} earlier changes)"] * (earlier > 0)
        parts += ["## Changes", "\n".join([*listed, *map(_said, changes[-MOST_CHANGES_SHOWN:])])]
    return "\n\n".join(filter(None, parts)) + "\n"


def heading(key: str, title: str) -> str:
    return title if title.startswith(f"{key} ") else f"{key} {title}".strip()


def _said(change: Change) -> str:
    when = f"- {moment(change.at):%Y-%m-%d %H:%M} UTC"
    if change.field == "text":
        return f"{when}: the text changed"
    return f"{when}: {change.field} {change.before or '(none)'} → {change.after or '(none)'}"


def front_matter(text: str) -> tuple[FrontMatter, int] | None:
    """Return it and the line of the heading below it, or None for a file that is not ours."""
    head, fence, _ = text.partition(f"\n{_FENCE}\n")
    opening, *lines = head.split("\n")
    if opening != _FENCE or not fence:
        return None
    try:
        pairs = (each.partition(": ") for each in lines)
        fields = {name: msgspec.json.decode(value) for name, _, value in pairs}
        return msgspec.convert(fields, FrontMatter), len(lines) + 4
    except (msgspec.MsgspecError, RecursionError):
        return None
