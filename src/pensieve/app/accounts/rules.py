"""Which rights, names and lifetimes are allowed."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from pensieve.app.accounts.records import Role
from pensieve.core.access import OWNER, Principal, Right
from pensieve.core.errors import InvalidRequestError, MissingScopeError

MEMORY = frozenset({Right.MEMORY_READ, Right.MEMORY_WRITE})
WORKSPACE = frozenset({Right.TOOLS, Right.TABLES, Right.FILES})
FOR_MCP = MEMORY | {Right.FIND}
"""What an app gets if it names no scope."""
EVERYDAY = FOR_MCP | WORKSPACE
LONGEST_NAME = 64
_SECONDS = {"h": 3600, "d": 86_400, "w": 7 * 86_400, "m": 30 * 86_400, "y": 365 * 86_400}
_BROWSERS = {"Edg/": "Edge", "Firefox/": "Firefox", "Chrome/": "Chrome", "Safari/": "Safari"}
_SYSTEMS = {"iPhone": "iOS", "Android": "Android", "Windows": "Windows", "Mac": "macOS"}

Clock = Callable[[], float]


class Visitor(NamedTuple):
    address: str = ""
    user_agent: str = ""


def browser_name(user_agent: str) -> str:
    """Enough for a person to tell their browsers apart."""
    browser, system = (
        next((name for mark, name in known.items() if mark in user_agent), None)
        for known in (_BROWSERS, _SYSTEMS | {"Linux": "Linux"})
    )
    return (browser or "A browser") + (f" on {system}" if system else "")


def owner_of(principal: Principal) -> str:
    return principal.account or OWNER.id


def rights_here(is_team: bool) -> frozenset[Right]:
    return frozenset(Right) - {Right.FIND if is_team else Right.METRICS}


def rights_of(role: Role) -> frozenset[Right]:
    if role == Role.ADMIN:
        return rights_here(is_team=True)
    return MEMORY | WORKSPACE | {Right.EVIDENCE, Right.MANAGE}


def in_order(rights: Iterable[str]) -> list[Right]:
    named = set(rights)
    return [each for each in Right if each in named]


def rights_to_give(
    maker: Principal, asked: Iterable[str] | None, here: frozenset[Right]
) -> frozenset[Right]:
    """With none named, the everyday ones that the maker has."""
    if asked is None:
        return EVERYDAY & here & maker.rights
    words = [word for each in asked for word in each.lower().replace(",", " ").split()]
    for word in words:
        if word not in here:
            known = ", ".join(in_order(here))
            raise InvalidRequestError(f"This server has no scope {word[:40]!r}. It has {known}.")
        if not maker.may(Right(word)):
            raise MissingScopeError(f"You cannot give the scope {word}, since you do not have it.")
    return frozenset(in_order(words))


def checked_name(name: str, what: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise InvalidRequestError(
            f"{what} is 1 to {LONGEST_NAME} characters, with none that cannot be seen."
        )
    return name


def name_key(name: str) -> str:
    """Names that differ only in case, width or spacing are one name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def expiry(text: str | None, now: float) -> float | None:
    """`text` is a length of time such as `90d`, a date or time (UTC unless it says), or `never`."""
    if text is None or (text := text.strip()).lower() in ("", "never"):
        return None
    if length := re.fullmatch(r"([0-9]{1,6}) ?([hdwmy])", text.lower()):
        end = now + int(length[1]) * _SECONDS[length[2]]
    else:
        try:
            named = datetime.fromisoformat(text)
        except ValueError:
            raise InvalidRequestError(
                f"{text[:40]!r} is not an expiry. Give 12h, 30d, 2w, 6m, 1y, a date such as "
                "2030-01-31, or never."
            ) from None
        end = named.replace(tzinfo=named.tzinfo or UTC).timestamp()
    if not now < end <= now + 100 * _SECONDS["y"]:
        raise InvalidRequestError("An expiry must be in the future, and within 100 years.")
    return end
