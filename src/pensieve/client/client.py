"""`pensieve.Client`."""

from __future__ import annotations

import json
import os

from pensieve.client import launcher
from pensieve.client.connection import Connection, decode
from pensieve.client.transport import quote, with_query
from pensieve.core.errors import InvalidRequestError
from pensieve.core.paths import DataFolder, chosen_port, real

TYPE_CHECKING = False  # Importing typing would slow every command down.
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    Json = dict[str, Any]
    StrPath = str | os.PathLike[str]


def _folder(path: StrPath) -> str:
    return real(os.fspath(path))


def _session_route(id: str) -> str:
    if not id or "/" in id:
        raise InvalidRequestError(f"{id!r} is not a session's id. `pensieve sessions` lists them.")
    return f"/sessions/{quote(id)}"


def _connection_route(name: str, action: str = "") -> str:
    if not name.strip(".") or "/" in name:
        raise InvalidRequestError("A connection's name is up to 64 letters, digits, - and _.")
    return f"/connections/{quote(name)}{action}"


class Client:
    """Calls the daemon of one data folder, and starts it when it is not running.

    Methods return the API's JSON and raise `PensieveError`. A client is safe to share between
    threads. `data` and `port` default to PENSIEVE_HOME and PENSIEVE_PORT; a daemon that is already
    running keeps its port. `repos` are indexed until the daemon exits.
    """

    def __init__(
        self, data: StrPath | None = None, port: int | None = None, repos: Iterable[StrPath] = ()
    ) -> None:
        self._connection = Connection(
            DataFolder(data), chosen_port(port), [_folder(each) for each in repos]
        )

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
        folder = None if path is None else _folder(path)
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

    def models(self) -> Json:
        """List the search models, and say how far the vectors have got."""
        return self._get("/models")

    def use_model(self, model: str, *, name: str = "", key: str | None = None) -> Json:
        """Search by meaning with a listed model, a folder or a URL, which takes the other two."""
        return self._call("POST", "/models/use", {"model": model, "name": name, "key": key})

    def remove_model(self, model: str, *, name: str = "") -> Json:
        return self._call("POST", "/models/remove", {"model": model, "name": name})

    def work(self) -> Json:
        """Say which engine writes summaries, and how many jobs wait."""
        return self._get("/work")

    def use_engine(
        self,
        engine: str,
        target: str = "",
        *,
        model: str = "",
        key: str | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> Json:
        """`target` is a template or a command for `cli`, and a URL for `server`.

        `environment` replaces the variables that are kept for that command, such as its key.
        """
        variables = None if environment is None else dict(environment)
        chosen = {"engine": engine, "target": target, "model": model, "key": key}
        return self._call("POST", "/work/use", {**chosen, "environment": variables})

    def run_work(self, *, again: bool = False) -> Json:
        """Start the engine on every open job. `work()["busy"]` is true until it has finished.

        `again` first deletes every summary.
        """
        return self._call("POST", "/work/run", {"again": again})

    def pending_work(
        self, *, limit: int = 3, scope: str | None = None, cwd: StrPath | None = None
    ) -> Json:
        """Return `{"jobs": [{"id", "kind", "prompt"}], "total"}`."""
        return self._get("/work/pending", limit=limit, **self._where(scope, cwd))

    def submit_work(
        self, id: str, answer: str, *, scope: str | None = None, cwd: StrPath | None = None
    ) -> Json:
        """`accepted` is false if another answer came first."""
        answered = {"id": id, "answer": answer, **self._where(scope, cwd)}
        return self._call("POST", "/work/submit", answered)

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
        folder = None if repo is None else _folder(repo)
        return self._get("/topics", repo=folder, wait=wait, **self._where(scope, cwd))

    def map(self, *, afresh: bool = False, wait: float = 0) -> Json:
        """Have new items placed on the Map, or all of them again, and say how far that is."""
        if afresh:
            return self._call("POST", f"/map/layout?wait={wait}")
        return self._get("/map", wait=wait)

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
        asked = {"q": topic, "path": None if path is None else _folder(path), "limit": limit}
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
        folder = None if path is None else _folder(path)
        return self._get("/gaps", path=folder, repo=repo, wait=wait, **self._where(scope, cwd))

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
        folder = None if path is None else _folder(path)
        return self._get(
            "/unexplored", path=folder, repo=repo, wait=wait, **self._where(scope, cwd)
        )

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
        folder = None if path is None else _folder(path)
        return self._get("/authors", path=folder, repo=repo, wait=wait, **self._where(scope, cwd))

    def owners(
        self,
        file: StrPath,
        *,
        scope: str | None = None,
        cwd: StrPath | None = None,
        wait: float | None = None,
    ) -> Json:
        """Count each person's lines in an indexed file or folder."""
        return self._get("/owners", file=_folder(file), wait=wait, **self._where(scope, cwd))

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
        chosen = {"repo": repo and _folder(repo), "project": project, "agent": agent}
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
        chosen = {"repo": repo and _folder(repo), "project": project}
        return self._get("/usage", **chosen, since=since, until=until, scope=scope, wait=wait)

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
        chosen = {"state": state, "repo": repo and _folder(repo), "project": project}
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
        places = {"repo": repo and os.fspath(repo), "folder": folder and _folder(folder)}
        return self._get(
            f"/insights/{quote(section)}", **asked, **places, **self._where(scope, cwd)
        )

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
            "/stale", repo=repo and _folder(repo), wait=wait, **self._where(scope, cwd)
        )

    def scan(self) -> Json:
        """List the sessions, repos and folders that setup could switch on."""
        return self._get("/setup")

    def setup(self, mode: str, sources: Iterable[StrPath] = ()) -> Json:
        """Start `threads` or `developer` mode, with `recommended`, sources' ids or paths."""
        named = [os.fspath(each) for each in sources]
        return self._call("POST", "/setup", {"mode": mode, "sources": named})

    def forget(
        self, session: str | None = None, *, text: str | None = None, dry_run: bool = False
    ) -> Json:
        """Remove a session, or else a piece of text, from every store for good."""
        return self._call("POST", "/forget", {"session": session, "text": text, "dry_run": dry_run})

    def status(self) -> Json:
        return self._get("/status")

    def sync(self, *, vectors: bool = False) -> Json:
        """Read every source that is on, and return the status once all are current.

        `vectors` switches search by meaning on, and waits for that too.
        """
        return self._call("POST", "/sync?vectors=true" if vectors else "/sync")

    def check_index(self) -> Json:
        return self._get("/index/check")

    def source(self, path: StrPath) -> Json:
        """Say whether a folder is indexed, and what was skipped."""
        return self._get("/source", path=_folder(path))

    def index(self, path: StrPath, *, wait: float | None = None) -> Json:
        """Index a repo or folder and keep it current. This waits for it, or for `wait` seconds."""
        return self._call(
            "POST", "/source", {"path": _folder(path), "action": "index", "wait": wait}
        )

    def skip(self, path: StrPath) -> Json:
        """Stop syncing a source. What is indexed stays searchable."""
        return self._call("POST", "/source", {"path": _folder(path), "action": "skip"})

    def remove(self, path: StrPath) -> Json:
        """Drop a source from the index. It stays on disk."""
        return self._call("POST", "/source", {"path": _folder(path), "action": "remove"})

    def connections(self) -> Json:
        """List the connections with their states, and the connectors. This contacts none."""
        return self._get("/connections")

    def add_connection(
        self,
        name: str,
        *,
        url: str = "",
        headers: Mapping[str, str] | None = None,
        command: Iterable[str] | str = (),
        environment: Mapping[str, str] | None = None,
        cwd: StrPath | None = None,
        token: str = "",
    ) -> Json:
        """Add or replace a server, and switch it on. A connector needs only its name."""
        words = command if isinstance(command, str) else list(command)
        server = {"url": url, "command": words, "cwd": cwd and _folder(cwd), "token": token}
        secrets = {"headers": dict(headers or {}), "environment": dict(environment or {})}
        return self._call("PUT", _connection_route(name), {**server, **secrets})

    def switch_connection(self, name: str, *, on: bool) -> Json:
        return self._call("POST", _connection_route(name, "/switch"), {"on": on})

    def remove_connection(self, name: str, *, delete_items: bool = False) -> Json:
        return self._call("DELETE", _connection_route(name, "?delete_items=true" * delete_items))

    def connection_tools(self, name: str) -> Json:
        """Start or contact a server, even if it is off, and say which of its tools only read."""
        return self._call("POST", _connection_route(name, "/tools"))

    def collect(self, name: str | None = None, *, wait: float | None = None) -> Json:
        """Collect one connection, or all that are on. This waits for it, or for `wait` seconds."""
        patience = {} if wait is None else {"wait": wait}
        return self._call("POST", "/connections/collect", {"name": name, **patience})

    def start_login(
        self, name: str, client_id: str = "", client_secret: str = "", redirect_uri: str = ""
    ) -> Json:
        """Begin a sign-in to a connection, and return the `link` to open."""
        app = {"client_id": client_id, "client_secret": client_secret, "redirect_uri": redirect_uri}
        return self._call("POST", _connection_route(name, "/login"), app)

    def login_state(self, name: str, *, wait: float = 0) -> Json:
        return self._get(_connection_route(name, "/login"), wait=wait)

    def cancel_login(self, name: str) -> Json:
        return self._call("DELETE", _connection_route(name, "/login"))

    def scopes(self) -> Json:
        return self._get("/scopes")

    def save_scope(self, name: str, sources: Iterable[StrPath]) -> Json:
        """Each source is a source's id, such as `repos/~/code/app`, or an absolute path."""
        return self._call(
            "PUT", f"/scopes/{quote(name)}", {"sources": [os.fspath(each) for each in sources]}
        )

    def delete_scope(self, name: str) -> Json:
        return self._call("DELETE", f"/scopes/{quote(name)}")

    def settings(self) -> Json:
        return self._get("/settings")

    def update_settings(self, changes: Mapping[str, object]) -> Json:
        """Change some settings. None restores a default."""
        return self._call("PATCH", "/settings", dict(changes))

    def sign_in_link(self) -> Json:
        """Return the app's `url`, and a `link` that signs one browser in."""
        return self._call("POST", "/sign-in/link")

    def stop(self) -> bool:
        """Stop the daemon, and return when its processes have gone. False if none was running."""
        return launcher.stop(self._connection.data)

    @staticmethod
    def _where(scope: str | None, cwd: StrPath | None) -> Json:
        return {"scope": scope, "cwd": None if cwd is None else _folder(cwd)}

    def _get(self, route: str, **parameters: object) -> Json:
        return self._call("GET", with_query(route, parameters))

    def _call(self, method: str, route: str, payload: Json | None = None) -> Json:
        body = b"" if payload is None else json.dumps(payload).encode()
        return decode(*self._connection.send(method, f"/api/v1{route}", body))
