"""A person as one service knows them, and the person that several of those make."""

import hashlib
import re
from collections.abc import Sequence

from msgspec import Struct

from pensieve.people.names import full_name, github_account, is_shared
from pensieve.sources.connections.items import Participant

GIT, GITHUB, SLACK = "git", "github", "slack"
_LOGIN = re.compile(r"[\w-]{1,39}", re.ASCII)


class Identity(Struct, frozen=True):
    service: str
    account: str = ""
    """The service's own id. Git has none."""
    name: str = ""
    email: str = ""
    title: str = ""
    picture: str = ""
    is_me: bool = False
    uses: int = 0
    """Commits, or items."""
    aliases: tuple[str, ...] = ()
    """The addresses that a `.mailmap` turns into this one."""
    other_names: tuple[str, ...] = ()
    """They are found by these too, but not joined on them."""

    @property
    def id(self) -> str:
        return identity_id(self.service, self.account or self.email or self.name)

    @property
    def addresses(self) -> list[str]:
        every = (self.email, *self.aliases)
        return [each.lower() for each in every if "@" in each and not is_shared(each)]

    @property
    def logins(self) -> list[str]:
        own = self.account.lower() if self.service == GITHUB else ""
        found = (own, *(github_account(each)[0] for each in (self.email, *self.aliases)))
        return list(filter(None, found))

    @property
    def is_anonymous(self) -> bool:
        """Anyone may be behind it, whatever name it last went by."""
        is_by_address = self.service == GIT or (self.email and not self.account)
        return bool(is_by_address) and is_shared(self.email) and not self.is_me


class Person(Struct, frozen=True):
    id: str
    name: str
    is_you: bool = False
    emails: tuple[str, ...] = ()
    """Those of their commits."""


def identity_id(service: str, handle: str) -> str:
    """A digest, so that an address or a table that has it says nothing about anyone."""
    key = f"{service}:{handle}".lower().encode(errors="backslashreplace")
    return hashlib.sha256(key).hexdigest()[:12]


def identity_of(someone: Participant, seen_at: str = "") -> Identity:
    picture = someone.picture
    # On a company's own GitHub, the same login may be a stranger's.
    is_public = someone.service == GITHUB and seen_at.startswith("https://github.com/")
    if is_public and not picture and _LOGIN.fullmatch(someone.id):
        picture = f"https://avatars.githubusercontent.com/{someone.id}?s=160"
    return Identity(
        *(someone.service, someone.id.strip(), someone.name.strip(), someone.email.strip().lower()),
        *(someone.title.strip(), picture, someone.is_me, 1),
    )


def combined(older: Identity, newer: Identity) -> Identity:
    """Two sightings of one identity. Services often leave out what they said before."""
    keeps_name = not newer.name or (full_name(older.name) and not full_name(newer.name))
    return Identity(
        *(newer.service, newer.account, older.name if keeps_name else newer.name),
        *(newer.email or older.email, newer.title or older.title, newer.picture or older.picture),
        *(older.is_me or newer.is_me, older.uses + newer.uses),
        tuple(dict.fromkeys(older.aliases + newer.aliases)),
        tuple(dict.fromkeys(older.other_names + newer.other_names)),
    )


def best_name(identities: Sequence[Identity]) -> str:
    def merit(each: Identity) -> tuple[object, ...]:
        is_named = bool(each.name) and not each.is_anonymous
        is_full = is_named and bool(full_name(each.name))
        is_written_out = is_full and not (each.name.islower() or each.name.isupper())
        return is_written_out, is_full, is_named, each.service == SLACK, each.uses, each.name

    best = max(identities, key=merit)
    if best.is_anonymous:
        return best.email or "Unknown author"
    return best.name or next(iter(best.logins), "") or best.email or best.account or "Unknown"
