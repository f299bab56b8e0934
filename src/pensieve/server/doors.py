"""What a request needs before it reaches a route. A route that is not named here needs `admin`."""

from typing import NamedTuple

from starlette.datastructures import QueryParams

from pensieve.core.access import Principal, Right

MOST_BODY_BYTES = 1_000_000


class Door(NamedTuple):
    is_open: bool = False
    """It needs no token, and so proves the caller's right by itself."""
    needs: tuple[Right, ...] = ()
    """Any one of these, or `admin`. The feature may ask for more, with `Principal.require`."""
    most_bytes: int | None = MOST_BODY_BYTES
    """None where the route streams its body, and has a limit of its own."""
    takes_workloads: bool = False
    """No other door knows a workload's token."""

    def admits(self, principal: Principal) -> bool:
        return not self.needs or any(map(principal.may, (*self.needs, Right.ADMIN)))


_MEMORY = (Right.MEMORY_READ, Right.MEMORY_WRITE)
_WORKSPACE = (Right.TOOLS, Right.TABLES, Right.FILES, Right.MANAGE)
_SEARCHING = Door(needs=(Right.FIND, Right.MEMORY_READ, Right.TABLES, Right.FILES))
_FOR_STRANGERS = Door(is_open=True, most_bytes=32_000)
_FOR_ADMINS = Door(needs=(Right.ADMIN,))
_READING_EVIDENCE = Door(needs=(Right.EVIDENCE,), takes_workloads=True)
_SINK = "/api/v1/evidence/sink"
_DOORS = {
    "/healthz": Door(is_open=True),
    "/readyz": Door(is_open=True),
    "/blobs": Door(is_open=True, most_bytes=None),
    "/.well-known": _FOR_STRANGERS,
    "/register": _FOR_STRANGERS,
    "/authorize": _FOR_STRANGERS,
    "/token": _FOR_STRANGERS,
    "/revoke": _FOR_STRANGERS,
    "/metrics": Door(needs=(Right.METRICS,)),
    "/mcp": Door(most_bytes=4_000_000),
    "/rpc": Door(most_bytes=16_000_000),
    "/api": Door(needs=_MEMORY, most_bytes=4_000_000),
    "/api/v1": _FOR_ADMINS,
    "/api/v1/about": Door(needs=tuple(Right)),
    "/api/v1/entrance": _FOR_STRANGERS,
    "/api/v1/access": Door(needs=(Right.MANAGE,)),
    "/api/v1/access/me": Door(),
    _SINK: _READING_EVIDENCE,
    "/api/v1/evidence/tokens": _FOR_STRANGERS,
    "/api/v1/evidence/records": Door(most_bytes=48_000_000, takes_workloads=True),
    "/api/v1/evidence/log": _READING_EVIDENCE,
    "/api/v1/evidence/runs": _READING_EVIDENCE,
    "/api/v1/evidence/payloads": _READING_EVIDENCE,
    "/api/v1/search": _SEARCHING,
    "/api/v1/read": _SEARCHING,
    "/api/v1/memory": Door(needs=_MEMORY, most_bytes=16_000_000),
    "/api/v1/workspace": Door(needs=_WORKSPACE, most_bytes=16_000_000),
    "/api/v1/workspace/tools": Door(needs=(Right.MANAGE,), most_bytes=48_000_000),
    "/api/v1/workspace/imports": Door(needs=_WORKSPACE, most_bytes=None),
}
_READ_WITH_FIND = {
    **dict.fromkeys(("similar", "overview", "scope", "people", "owners"), ""),
    **dict.fromkeys(("sessions", "projects", "usage", "threads", "thread", "cluster"), ""),
    **dict.fromkeys(("who", "authors", "gaps", "unexplored"), "path"),
    "stale": "repo",
}
"""Under `/api/v1`, each with the parameter, if any, that reaches beyond the sources."""


def door_of(path: str, method: str = "GET", query: bytes = b"", *, is_team: bool = False) -> Door:
    """Return that of the path, or of the nearest one above it."""
    if is_team and path == _SINK:
        # A team's keys and checkpoints are published, so that outsiders can witness its log.
        return _FOR_STRANGERS
    parts = path.split("/", 5)[:5]
    if method == "GET" and path.startswith("/api/v1/") and parts[3] in _READ_WITH_FIND:
        beyond = _READ_WITH_FIND[parts[3]]
        return _FOR_ADMINS if beyond and beyond in QueryParams(query) else Door(needs=(Right.FIND,))
    above = ("/".join(parts[:length]) for length in range(len(parts), 1, -1))
    return next((_DOORS[each] for each in above if each in _DOORS), _FOR_ADMINS)
