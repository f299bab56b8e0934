"""Threads, and finishing them."""

from __future__ import annotations

import os

from pensieve.client.calls.base import Calls, resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from pensieve.client.calls.base import Json, StrPath


class Threads(Calls):
    def threads(
        self,
        states: Iterable[str] | None = None,
        *,
        repo: StrPath | None = None,
        project: str | None = None,
        since: str | None = None,
        limit: int | None = None,
        scope: str | None = None,
        wait: float | None = None,
    ) -> Json:
        """List threads, the closest to done first. By default, those not closed or forgotten."""
        state = states if states is None or isinstance(states, str) else ",".join(states)
        chosen = {"state": state, "repo": repo and resolved(repo), "project": project}
        return self._get("/threads", **chosen, since=since, limit=limit, scope=scope, wait=wait)

    def thread(
        self,
        id: str,
        form: str = "json",
        *,
        shared: bool = False,
        ask: str = "",
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """Return a thread. The forms `html` and `agent` return `{"text": …}`."""
        return self._get(
            "/thread",
            id=id,
            form=form,
            shared=shared,
            ask=ask,
            wait=wait,
            **self._where(scope, cwd),
        )

    def cluster(
        self,
        id: str,
        form: str = "json",
        *,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """Return the threads of one branch, and the plans that ship and discard it."""
        return self._get("/cluster", id=id, form=form, wait=wait, **self._where(scope, cwd))

    def why(
        self,
        place: StrPath,
        *,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """Say which session wrote `FILE:LINE`, `FILE:FIRST-LAST` or each line of a file, and why.

        A relative path starts from `cwd`, or else from the current folder.
        """
        given = os.path.expanduser(place)
        place = given if cwd else os.path.join(os.getcwd(), given)
        return self._get("/why", place=place, wait=wait, **self._where(scope, cwd))

    def lost(
        self,
        repo: StrPath | None = None,
        *,
        session: str | None = None,
        since: str | None = None,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """List agents' edits that are in no commit, stash or working tree, each as a patch."""
        chosen = {"repo": repo and resolved(repo), "session": session, "since": since}
        return self._get("/lost", **chosen, wait=wait, **self._where(scope, cwd))

    def set_thread_state(
        self,
        id: str,
        state: str,
        reason: str = "",
        *,
        scope: str | None = None,
        cwd: StrPath | None = None,
    ) -> Json:
        """Set a state by hand, until the thread has new activity. `auto` takes it back."""
        asked = {"id": id, "state": state, "reason": reason, **self._where(scope, cwd)}
        return self._call("POST", "/thread/state", asked)

    def launch(
        self,
        id: str,
        action: str,
        agent: str | None = None,
        *,
        open: bool = False,
        scope: str | None = None,
        cwd: StrPath | None = None,
    ) -> Json:
        """Return the command to `resume`, `fork`, `ship` or `discard`. `open` also runs it."""
        asked = {
            "id": id,
            "action": action,
            "agent": agent,
            "open": open,
            **self._where(scope, cwd),
        }
        return self._call("POST", "/thread/launch", asked)

    def handoff(
        self,
        id: str,
        to: str | None = None,
        *,
        budget: int | None = None,
        open: bool = False,
        scope: str | None = None,
        cwd: StrPath | None = None,
    ) -> Json:
        """Return a thread's brief as `prompt`, with the command that starts an agent on it."""
        asked = {"id": id, "to": to, "open": open, **self._where(scope, cwd)}
        sized = {} if budget is None else {"budget": budget}
        return self._call("POST", "/thread/handoff", asked | sized)

    def start_todo(
        self,
        id: str,
        repo: str | None = None,
        agent: str | None = None,
        *,
        open: bool = False,
        scope: str | None = None,
    ) -> Json:
        """Make a ticket's worktree, and go on as `launch`. It may return repos to `choose_from`."""
        asked = {"id": id, "repo": repo, "agent": agent, "open": open, "scope": scope}
        return self._call("POST", "/thread/start", asked)

    def stale(
        self,
        repo: StrPath | None = None,
        *,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """List the worktrees, branches and indexed repos that look abandoned."""
        return self._get(
            "/stale", repo=repo and resolved(repo), wait=wait, **self._where(scope, cwd)
        )

    def whose(
        self,
        path: StrPath | None = None,
        *,
        thread: str | None = None,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """Return each uncommitted hunk of a file, a folder or a thread, with its session.

        With neither, it is the working tree of `cwd`, or else of the current folder.
        """
        where = self._where(scope, cwd or os.getcwd())
        return self._get("/whose", path=path and os.fspath(path), thread=thread, wait=wait, **where)
