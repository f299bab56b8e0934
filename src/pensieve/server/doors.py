"""What a request needs before it reaches a route. A route that is not named here needs `admin`."""

from typing import NamedTuple

from pensieve.core.access import Right

MOST_BODY_BYTES = 1_000_000


class Door(NamedTuple):
    is_open: bool = False
    """It needs no token, and so proves the caller's right by itself."""
    needs: Right | None = None
    """None leaves it to the feature, which asks `Principal.require`."""
    most_bytes: int | None = MOST_BODY_BYTES
    """None where the route streams its body, and has a limit of its own."""


_FOR_STRANGERS = Door(is_open=True, most_bytes=32_000)
_DOORS = {
    "/healthz": Door(is_open=True),
    "/readyz": Door(is_open=True),
    "/blobs": Door(is_open=True, most_bytes=None),
    "/mcp": Door(most_bytes=4_000_000),
    "/rpc": Door(most_bytes=16_000_000),
    "/api": Door(most_bytes=4_000_000),
    "/api/v1": Door(needs=Right.ADMIN),
    "/api/v1/about": Door(),
    "/api/v1/access": Door(),
    "/api/v1/entrance": _FOR_STRANGERS,
    **dict.fromkeys(
        ("/.well-known", "/register", "/authorize", "/token", "/revoke"), _FOR_STRANGERS
    ),
    "/api/v1/memory": Door(most_bytes=16_000_000),
    "/api/v1/workspace": Door(most_bytes=16_000_000),
    "/api/v1/workspace/imports": Door(most_bytes=None),
}
_ELSEWHERE = Door(needs=Right.ADMIN)


def door_of(path: str, method: str = "GET") -> Door:
    """Return that of the path, or of the nearest one above it."""
    parts = path.split("/", 5)[:5]
    above = ("/".join(parts[:length]) for length in range(len(parts), 1, -1))
    return next((_DOORS[each] for each in above if each in _DOORS), _ELSEWHERE)
