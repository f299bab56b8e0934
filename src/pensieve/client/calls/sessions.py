"""Agents' sessions."""

from __future__ import annotations

from pensieve.client.calls.base import Calls, resolved
from pensieve.client.transport import quote
from pensieve.core.errors import InvalidRequestError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.client.calls.base import Json, StrPath


def _session_route(id: str) -> str:
    if not id or "/" in id:
        raise InvalidRequestError(f"{id!r} is not a session's id. `pensieve sessions` lists them.")
    return f"/sessions/{quote(id)}"


class Sessions(Calls):
    def sessions(
        self,
        *,
        repo: StrPath | None = None,
        project: str | None = None,
        agent: str | None = None,
        since: str | None = None,
        until: str | None = None,
        limit: int | None = None,
        scope: str | None = None,
        wait: float | None = None,
    ) -> Json:
        """List agents' sessions, the most recently active first."""
        chosen = {"repo": repo and resolved(repo), "project": project, "agent": agent}
        return self._get(
            "/sessions", **chosen, since=since, until=until, limit=limit, scope=scope, wait=wait
        )

    def session(self, id: str, *, scope: str | None = None, wait: float | None = None) -> Json:
        """Return what a session did. The start of its id is enough."""
        return self._get(_session_route(id), scope=scope, wait=wait)

    def session_turns(self, id: str, start: int = 1, *, scope: str | None = None) -> Json:
        """Return `{"turns": […], "next": …}`. While `next` is not None, pass it as `start`."""
        return self._get(f"{_session_route(id)}/turns", start=start, scope=scope)

    def session_markdown(self, id: str, start: int = 1, *, scope: str | None = None) -> Json:
        """Return `{"text": …, "next": …}`."""
        return self._get(f"{_session_route(id)}/markdown", start=start, scope=scope)

    def session_raw(
        self, id: str, start: int = 1, *, replaced: bool = False, scope: str | None = None
    ) -> Json:
        """Return the agent's own records as they were archived, as `{"text": …, "next": …}`."""
        return self._get(f"{_session_route(id)}/raw", start=start, replaced=replaced, scope=scope)

    def projects(self, *, scope: str | None = None, wait: float | None = None) -> Json:
        return self._get("/projects", scope=scope, wait=wait)

    def usage(
        self,
        *,
        repo: StrPath | None = None,
        project: str | None = None,
        since: str | None = None,
        until: str | None = None,
        scope: str | None = None,
        wait: float | None = None,
    ) -> Json:
        """Sum agents' tokens by day and project."""
        chosen = {"repo": repo and resolved(repo), "project": project}
        return self._get("/usage", **chosen, since=since, until=until, scope=scope, wait=wait)

    def forget(
        self, session: str | None = None, *, text: str | None = None, dry_run: bool = False
    ) -> Json:
        """Remove a session, or else a piece of text, from every store for good."""
        return self._call("POST", "/forget", {"session": session, "text": text, "dry_run": dry_run})
