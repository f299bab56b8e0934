"""People, what they know, and Insights."""

from __future__ import annotations

import os

from pensieve.client.calls.base import Calls, resolved
from pensieve.client.transport import quote
from pensieve.core.errors import InvalidRequestError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.client.calls.base import Json, StrPath


class People(Calls):
    def who(
        self,
        topic: str,
        path: StrPath | None = None,
        *,
        limit: int = 8,
        repo: str | None = None,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """Rank people by the code that they wrote on a topic."""
        asked = {"q": topic, "path": None if path is None else resolved(path), "limit": limit}
        return self._get("/who", **asked, repo=repo, wait=wait, **self._where(scope, cwd))

    def gaps(
        self,
        path: StrPath | None = None,
        *,
        repo: str | None = None,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """List the areas that were mostly written by people who are no longer active."""
        return self._about_code("/gaps", path, repo, wait, self._where(scope, cwd))

    def unexplored(
        self,
        path: StrPath | None = None,
        *,
        repo: str | None = None,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """List the areas next to your work that you have not touched."""
        return self._about_code("/unexplored", path, repo, wait, self._where(scope, cwd))

    def authors(
        self,
        path: StrPath | None = None,
        *,
        repo: str | None = None,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """List the people of one repo, with their lines and areas."""
        return self._about_code("/authors", path, repo, wait, self._where(scope, cwd))

    def owners(
        self,
        file: StrPath,
        *,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """Count each person's lines in an indexed file or folder."""
        return self._get("/owners", file=resolved(file), wait=wait, **self._where(scope, cwd))

    def people(
        self,
        words: str = "",
        *,
        limit: int | None = None,
        scope: str | None = None,
        cwd: StrPath | None = None,
    ) -> Json:
        """List the people that you work with, the closest first."""
        return self._get("/people", q=words, limit=limit, **self._where(scope, cwd))

    def person(self, name: str, *, scope: str | None = None, cwd: StrPath | None = None) -> Json:
        """Describe one person, by their id, name, address or GitHub login."""
        if not name.strip() or "/" in name:
            raise InvalidRequestError(f"{name!r} is not a person's name or id.")
        return self._get(f"/people/{quote(name)}", **self._where(scope, cwd))

    def merge_people(self, person: str, other: str, *, scope: str | None = None) -> Json:
        """Make two people one. `undo_people_edit` takes the `edit` in the reply."""
        asked = {"person": person, "other": other, "scope": scope}
        return self._call("POST", "/people/merge", asked)

    def split_person(self, person: str, *identities: str, scope: str | None = None) -> Json:
        """Make some of a person's identities, by their ids, a person of their own."""
        asked = {"person": person, "identities": identities, "scope": scope}
        return self._call("POST", "/people/split", asked)

    def undo_people_edit(self, edit: str) -> None:
        """Take back a merge or a split."""
        self._call("POST", "/people/undo", {"edit": edit})

    def insights(
        self,
        section: str,
        repo: StrPath | None = None,
        *,
        days: int | None = None,
        since: str | None = None,
        until: str | None = None,
        folder: StrPath | None = None,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """Return one section of the Insights tab, such as `activity`, `tokens` or `gaps`."""
        asked = {"days": days, "since": since, "until": until, "wait": wait}
        places = {"repo": repo and os.fspath(repo), "folder": folder and resolved(folder)}
        return self._get(
            f"/insights/{quote(section)}", **asked, **places, **self._where(scope, cwd)
        )

    def _about_code(
        self, route: str, path: StrPath | None, repo: str | None, wait: float | None, where: Json
    ) -> Json:
        folder = None if path is None else resolved(path)
        return self._get(route, path=folder, repo=repo, wait=wait, **where)
