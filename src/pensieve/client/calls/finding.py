"""Searching and reading."""

from __future__ import annotations

from pensieve.client.calls.base import Calls, resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.client.calls.base import Json, StrPath


class Finding(Calls):
    def search(
        self,
        query: str,
        path: StrPath | None = None,
        *,
        kind: str | None = None,
        limit: int = 10,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """Return `{"hits": […], "notes": […], …}`. A `path` is indexed first, if it is not yet."""
        where = self._where(scope, cwd)
        folder = None if path is None else resolved(path)
        return self._get(
            "/search", q=query, path=folder, kind=kind, limit=limit, wait=wait, **where
        )

    def similar(
        self,
        id: str | None = None,
        *,
        text: str | None = None,
        filters: str = "",
        kind: str | None = None,
        limit: int = 10,
        scope: str | None = None,
        cwd: StrPath | None = None,
    ) -> Json:
        """Like `search`, for what is nearest in meaning to a hit, a file or a text."""
        asked = {"id": id, "text": text, "filters": filters, "kind": kind, "limit": limit}
        return self._get("/similar", **asked, **self._where(scope, cwd))

    def read(
        self,
        id: str,
        *,
        start: int | None = None,
        lines: int | None = None,
        scope: str | None = None,
        cwd: StrPath | None = None,
    ) -> Json:
        """Return the lines around a hit."""
        return self._get("/read", id=id, start=start, lines=lines, **self._where(scope, cwd))

    def open(self, id: str, *, scope: str | None = None, cwd: StrPath | None = None) -> Json:
        """Open a hit in the user's editor."""
        return self._call("POST", "/open", {"id": id, **self._where(scope, cwd)})

    def overview(
        self, repo: str | None = None, *, scope: str | None = None, cwd: StrPath | None = None
    ) -> Json:
        """Describe a repo, given by its name or absolute path."""
        return self._get("/overview", repo=repo, **self._where(scope, cwd))

    def topics(
        self,
        repo: StrPath | None = None,
        *,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """List the topics of one repo or folder, or of the whole scope."""
        folder = None if repo is None else resolved(repo)
        return self._get("/topics", repo=folder, wait=wait, **self._where(scope, cwd))

    def map(self, *, afresh: bool = False, wait: float = 0) -> Json:
        """Have new items placed on the Map, or all of them again, and say how far that is."""
        if afresh:
            return self._call("POST", f"/map/layout?wait={wait}")
        return self._get("/map", wait=wait)
