"""Changes to sources, scopes and settings, and reports on them."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from pydantic import ValidationError

from pensieve.agents.registry import AGENTS, agent_named
from pensieve.app.choices import Choice
from pensieve.app.freshness import Freshness
from pensieve.app.indexing.indexer import Indexer
from pensieve.app.library import Library, absolute, existing_folder
from pensieve.app.meaning.choice import chosen_server, is_on
from pensieve.app.scan import agent_of_folder
from pensieve.app.sessions.lookout import folders_to_read, is_switched_off
from pensieve.app.sessions.recorder import Recorder
from pensieve.app.sessions.report import AgentStatus, agent_statuses
from pensieve.app.setup import Setup
from pensieve.app.source import CONNECTIONS, Source
from pensieve.app.status import SourceStatus, skipped_examples, source_status
from pensieve.app.views import Caller, Views, scope_entry
from pensieve.core.agent_settings import allowed_to_agents, refusal, shown_to_agents
from pensieve.core.errors import InvalidRequestError, NotFoundError, OutOfScopeError
from pensieve.core.paths import real, relative
from pensieve.core.settings import BUILT_IN_SCOPES, DISCOVERY, Settings, source_path
from pensieve.core.settings_file import SettingsFile
from pensieve.sources.git.checkout import find_root

_EVER_MORE_READ = ("off", "name", "content")


@dataclass(frozen=True, slots=True)
class FolderStatus:
    path: str
    indexed: bool
    source: SourceStatus | None
    """The source that the folder is in."""
    skipped_paths: dict[str, list[str]]
    """Up to 20 for each reason."""
    inside: list[SourceStatus]
    """The repos within it, which are sources of their own."""
    agent: AgentStatus | None = None
    """In place of a source, for a folder of transcripts."""


@dataclass(frozen=True, slots=True)
class ScopeStatus:
    name: str
    home: str | None
    unindexed: str | None
    sources: list[SourceStatus]
    bounds: list[str] | None
    """The folders that the scope stands for; null for everything."""
    agents: list[str]
    """The agents whose sessions are in it wherever they ran."""


class Management:
    def __init__(
        self,
        library: Library,
        views: Views,
        freshness: Freshness,
        indexer: Indexer,
        settings: SettingsFile,
        setup: Setup,
        recorder: Recorder,
    ) -> None:
        self._setup, self._recorder = setup, recorder
        self._library, self._views, self._freshness = library, views, freshness
        self._indexer, self._settings = indexer, settings

    def folder(self, path: str) -> FolderStatus:
        return self._folder_status(path, self._library.source_at(path))

    def choose(
        self,
        path: str,
        choice: Choice,
        caller: Caller,
        wait: float | None = None,
        *,
        by_agent: bool = False,
    ) -> FolderStatus:
        """Index, skip or remove the source at a path, and wait for that to take effect."""
        view = self._views.of(caller)
        if not view.allows(absolute(path)):
            raise OutOfScopeError(
                f"{path} is outside this scope ({view.name}). "
                "The user can index it with `pensieve repo index PATH`."
            )
        if by_agent and choice == "on":
            self._check_that_an_agent_may_index(path)
        is_new = choice == "on" and not self._library.source_at(path)
        if is_new and (name := self._setup.add_sessions(path)):
            return FolderStatus(absolute(path), True, None, {}, [], self._agent(name, wait))
        if choice != "on" and self._setup.remove_sessions(absolute(path)):
            return FolderStatus(absolute(path), False, None, {}, [])
        source = self._library.choose(path, choice)
        if choice == "on":
            self._freshness.view(Caller(path=path), wait)
        elif choice == "removed":
            self._indexer.wait_for_removals()
        return self._folder_status(path, source)

    def _check_that_an_agent_may_index(self, path: str) -> None:
        now = self._settings.current()
        if source := self._library.source_at(path):
            if source.state in ("off", "skipped") and _sends_files(now):
                raise _would_be_sent()
        elif _sends_sessions(now):
            folder = existing_folder(path)
            if (agent := agent_of_folder(folder)) and not _reads(now, agent, folder):
                raise _would_be_sent()

    def switch(self, name: str, *, on: bool) -> None:
        """Take a source's id or a path. The work that follows goes on in the background."""
        if name == DISCOVERY:
            self._setup.switch_discovery(on=on)
        elif name.partition("/")[0] == "agents":
            self._setup.switch(name, on=on)
        elif name.partition("/")[0] == CONNECTIONS:
            self._switch_connection(name, on=on)
        elif on:
            path = source_path(name) or absolute(name)
            self._setup.allow(f"files/{path}")
            self.choose(path, "on", Caller("all"), wait=0)
        else:
            # In `disabled` it stays listed, and so can be switched on again.
            self._setup.switch(name, on=False)
        self._library.current()

    def _switch_connection(self, name: str, *, on: bool) -> None:
        """Agents come this way too, and switching one on starts a program or reaches a server."""
        if on:
            raise OutOfScopeError(
                "Only the user can switch a connection on, with `pensieve connections on NAME`."
            )
        if name != CONNECTIONS and name not in self._library.current().by_id:
            raise NotFoundError(f"No connection that is on is named {name!r}.")
        self._settings.update(lambda now: {"disabled": [*dict.fromkeys([*now.disabled, name])]})

    def switch_agent(
        self, name: str, *, on: bool, wait: float | None = None, by_agent: bool = False
    ) -> list[AgentStatus]:
        if by_agent and on and _sends_sessions(now := self._settings.current()):
            named = [
                each for each in AGENTS.values() if name == "agents" or each is agent_named(name)
            ]
            if any(is_switched_off(each.id, now) for each in named):
                raise _would_be_sent()
        self._setup.switch(name, on=on)
        self._recorder.wait(wait, for_long_work=True)
        return self.agents()

    def agents(self) -> list[AgentStatus]:
        return agent_statuses(self._recorder, self._settings.current())

    def _agent(self, name: str, wait: float | None) -> AgentStatus | None:
        self._recorder.wait(wait, for_long_work=True)
        return next((each for each in self.agents() if each.id == name), None)

    def reindex(self) -> None:
        self._recorder.rebuild(self._recorder.store)
        self._indexer.rebuild(self._indexer.storage)

    def scope(self, caller: Caller) -> ScopeStatus:
        view = self._views.of(caller)
        sources = [
            source_status(source, self._indexer) for source in (*view.sources, *view.left_out)
        ]
        bounds = None if view.bounds is None else list(view.bounds)
        return ScopeStatus(view.name, view.home, view.unindexed, sources, bounds, list(view.agents))

    def all_sources(self, caller: Caller) -> list[SourceStatus]:
        """Return every source within the caller's bounds, whatever its state."""
        view = self._views.of(caller)
        return [
            source_status(s, self._indexer) for s in self._library.current() if view.allows(s.root)
        ]

    def set_file_type(self, extension: str, index: str, *, by_agent: bool = False) -> Settings:
        def changed(now: Settings) -> Mapping[str, object]:
            held = now.model_dump()["file_types"]
            types = {"file_types": held | {extension: held.get(extension, {}) | {"index": index}}}
            return _as_an_agent_may(now, types) if by_agent else types

        return self._settings.update(changed)

    def save_scope(self, name: str, sources: list[str]) -> Settings:
        if not sources:
            raise InvalidRequestError("A scope needs at least one source.")
        entries = list(dict.fromkeys(map(scope_entry, sources)))
        return self._settings.update(lambda now: {"scopes": {**now.scopes, name: entries}})

    def delete_scope(self, name: str) -> Settings:
        def without(now: Settings) -> Mapping[str, object]:
            if name not in now.scopes:
                raise NotFoundError(f"There is no scope {name!r}.")
            scopes = {other: entries for other, entries in now.scopes.items() if other != name}
            return {
                "scopes": scopes,
                **({"default_scope": None} if now.default_scope == name else {}),
            }

        return self._settings.update(without)

    def update_settings(self, changes: Mapping[str, object], *, by_agent: bool = False) -> Settings:
        def checked(now: Settings) -> Mapping[str, object]:
            scopes, default = changes.get("scopes", now.scopes), changes.get("default_scope")
            known = [*BUILT_IN_SCOPES, *(scopes if isinstance(scopes, dict) else ())]
            if default and default not in known:
                raise InvalidRequestError(f"There is no scope {default!r}.")
            return _as_an_agent_may(now, changes) if by_agent else changes

        settings = self._settings.update(checked)
        self._library.current()
        return settings

    def settings_for_agent(self) -> str:
        """Return the settings as JSON, less whatever may be a secret."""
        return json.dumps(shown_to_agents(self._settings.current()), ensure_ascii=False)

    def update_settings_for_agent(self, changes: Mapping[str, object]) -> str:
        self.update_settings(changes, by_agent=True)
        return self.settings_for_agent()

    def _folder_status(self, path: str, source: Source | None) -> FolderStatus:
        if source is None:
            return FolderStatus(find_root(real(path)) or real(path), False, None, {}, [])
        examples = skipped_examples(source, self._indexer) if source.is_searchable else {}
        inside = [each for each in self._library.sources if relative(each.root, source.root)]
        own, *others = (source_status(each, self._indexer) for each in (source, *inside))
        return FolderStatus(source.root, source.is_searchable, own, examples, others)


def _as_an_agent_may(now: Settings, changes: Mapping[str, object]) -> Mapping[str, object]:
    allowed = allowed_to_agents(now, changes)
    # What is not valid is refused when it is saved, with the reason.
    with suppress(ValidationError):
        after = Settings.model_validate({**now.model_dump(), **allowed})
        # Switching meaning on would send every text to a server that is named but not in use.
        if chosen_server(after) and is_on(after) and not is_on(now):
            raise refusal("search_by_meaning")
        if (_sends_sessions(after) and _uncovers_sessions(now, after)) or (
            _sends_files(after) and _uncovers_files(now, after)
        ):
            raise _would_be_sent()
    return allowed


def _sends_files(settings: Settings) -> bool:
    return is_on(settings) and chosen_server(settings) is not None


def _sends_sessions(settings: Settings) -> bool:
    return settings.text_engine in ("cli", "server") or _sends_files(settings)


def _reads(settings: Settings, agent: str, folder: str) -> bool:
    folders = folders_to_read(settings).get(agent, ())
    return any(relative(folder, each) is not None for each in folders)


def _uncovers_sessions(now: Settings, after: Settings) -> bool:
    # With no mode the setup tools are offered again, and those can switch anything on.
    return bool(now.mode and not after.mode) or any(
        not _reads(now, agent, folder)
        for agent, folders in folders_to_read(after).items()
        for folder in folders
    )


def _uncovers_files(now: Settings, after: Settings) -> bool:
    def reach(settings: Settings, extension: str) -> int:
        setting = settings.file_types.get(extension)
        return _EVER_MORE_READ.index(setting.index if setting else "content")

    off = [name for name in now.disabled if name.partition("/")[0] != "agents"]
    return any(name not in after.disabled for name in off) or any(
        reach(after, extension) > reach(now, extension) for extension in now.file_types
    )


def _would_be_sent() -> OutOfScopeError:
    return OutOfScopeError(
        "Nothing was changed. That could read what is now left out, and text is being sent to a "
        "summary engine or an embeddings server. Only the user can make that change, in the app's "
        "Settings or with `pensieve setup` or `pensieve settings set`."
    )
