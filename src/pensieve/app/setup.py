"""The user's first choices: a mode, and what may be read."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from pensieve.agents.registry import AGENTS, agent_named
from pensieve.app.choices import Choice
from pensieve.app.library import Library, existing_folder
from pensieve.app.meaning.choice import MEDIA_MODEL, lacking
from pensieve.app.scan import (
    DOCUMENT_FOLDERS,
    Candidate,
    agent_of_folder,
    scan,
    scan_agents,
    scan_folder,
    scan_repo,
)
from pensieve.app.sessions.lookout import is_switched_off
from pensieve.app.sessions.projects import Projects
from pensieve.app.survey import is_disabled
from pensieve.core.errors import InvalidRequestError, PensieveError
from pensieve.core.paths import real
from pensieve.core.settings import DISCOVERY, Settings, source_path
from pensieve.core.settings_file import SettingsFile
from pensieve.sources.files.rules import is_off_limits
from pensieve.sources.git.checkout import find_root

Mode = Literal["threads", "developer"]

RECOMMENDED, MEMORY = "recommended", "memory"
_EVERYTHING = (RECOMMENDED, "agents")
_MEDIA = ("images", "video", "audio")


@dataclass(frozen=True, slots=True)
class Findings:
    mode: Mode | None
    candidates: list[Candidate]


@dataclass(frozen=True, slots=True)
class Chosen:
    mode: Mode
    agents: list[Candidate]
    """Those that were found and are on."""
    sources: list[str]
    """The repos and folders. `repos/discover` stands for every repo that is found."""
    off: list[str]
    """The agents that were found, and are left out or in `disabled`."""
    problem: str | None = None
    """Why the images, video or audio that were asked for cannot be read yet, and the remedy."""
    memory: bool = False


class Setup:
    def __init__(self, settings: SettingsFile, library: Library, projects: Projects) -> None:
        self._settings, self._library, self._projects = settings, library, projects

    @property
    def is_done(self) -> bool:
        return self._settings.current().mode is not None

    def scan(self) -> Findings:
        settings, choices = self._settings.current(), self._library.choices()
        found = {each.id: each for each in scan(settings, self._projects)}
        named = [root for root, choice in choices.items() if choice != "removed"]
        paths = (*map(source_path, settings.setup_sources), *settings.repos, *settings.folders)
        kept = list(map(real, filter(None, (*paths, *named))))
        for root in (*kept, *filter(None, map(source_path, settings.disabled))):
            if not (f"repos/{root}" in found or f"files/{root}" in found):
                with suppress(PensieveError):
                    found[root] = self.candidate(root)

        def as_before(each: Candidate) -> Candidate:
            reason = _why_not(each, settings, choices, kept)
            return replace(each, chosen=not reason, reason=reason)

        return Findings(settings.mode, list(map(as_before, found.values())))

    def candidate(self, path: str) -> Candidate:
        """Measure a repo or a folder that the scan did not find."""
        folder = existing_folder(path)
        # A folder in a repo is not leave to read the whole repo.
        scan_one = scan_repo if _names(folder) == [f"repos/{folder}"] else scan_folder
        return scan_one(folder, self._settings.current())

    def start(self, mode: Mode, ids: Sequence[str] = (), off: Sequence[str] = ()) -> Chosen:
        """Threads mode reads every agent unless some are named. Developer mode reads just `ids`.

        `off` is for sources that were found and turned down, which discovery must not bring in.
        `memory` among the ids switches that on too.
        """
        refused = list(dict.fromkeys(name for each in off for name in _names_of_known(each)))
        media = [each.lower() for each in ids if each.lower() in _MEDIA]
        wants_memory = MEMORY in map(str.lower, ids)
        ids = [each for each in ids if each.lower() not in (*_MEDIA, MEMORY)]
        names = list(dict.fromkeys(name for each in ids for name in _names(each)))
        agents = [name for name in names if name.startswith("agents/")]
        others = [name for name in names if name not in agents]
        if mode == "threads" and (unfit := others or media):
            raise InvalidRequestError(f"Threads mode indexes no repo or folder, so not {unfit[0]}.")
        if mode == "developer" and not names:
            raise InvalidRequestError(f"Name some sources, or {RECOMMENDED}.")
        # Only a source that is asked for by name is brought back from having been switched off.
        by_name = [n for each in ids if each.lower() not in _EVERYTHING for n in _names(each)]

        def chosen(now: Settings) -> Mapping[str, object]:
            is_all = not names or len(agents) == len(AGENTS)
            return {
                "mode": mode,
                "setup_agents": None if is_all else agents,
                "disabled": _without(now.disabled, by_name + refused) + refused,
                "session_folders": _with_moved(now),
                **({"setup_sources": others} if mode == "developer" else {}),
                **({"media": list(dict.fromkeys([*now.media, *media]))} if media else {}),
                **({"memory": True} if wants_memory else {}),
            }

        settings = self._settings.update(chosen)
        self._library.reconsider(filter(None, map(source_path, by_name)))
        found = [
            (each, is_switched_off(agent, settings)) for each, agent, _ in scan_agents(settings)
        ]
        unread = [each.id for each, is_off in found if is_off]
        problem = lacking(MEDIA_MODEL, media=True) if media else None
        read = [each for each, is_off in found if not is_off]
        return Chosen(mode, read, others, unread, problem, settings.memory)

    def add(self, path: str) -> str:
        """Note a folder for when Developer mode starts, and return its source's id."""
        if agent := self.add_sessions(path):
            return agent
        (name,) = _names(path)
        self._settings.update(lambda now: {"setup_sources": [*{*now.setup_sources, name}]})
        return name

    def add_sessions(self, path: str) -> str | None:
        """If a folder is full of transcripts, read it from now on, and return the source's id."""
        folder = existing_folder(path)
        if not (found := agent_of_folder(folder)):
            return None
        agent = AGENTS[found]

        def added(now: Settings) -> Mapping[str, object]:
            folders = dict.fromkeys([*now.session_folders.get(agent.short, []), folder])
            return {"session_folders": now.session_folders | {agent.short: list(folders)}}

        self._settings.update(added)
        self.switch(agent.source, on=True)
        return agent.source

    def remove_sessions(self, folder: str) -> bool:
        """Stop reading a folder that was added, and tell whether it was one. Its archive stays."""

        def removed(now: Settings) -> Mapping[str, object]:
            folders = now.session_folders.items()
            return {
                "session_folders": {a: [f for f in fs if real(f) != folder] for a, fs in folders}
            }

        listed = self._settings.current().session_folders.values()
        if is_listed := any(real(each) == folder for folders in listed for each in folders):
            self._settings.update(removed)
        return is_listed

    def allow(self, name: str) -> None:
        """Take a repo or a folder out of `disabled`."""
        if (kept := _without(now := self._settings.current().disabled, [name])) != now:
            self._settings.update(lambda _: {"disabled": kept})

    def switch_discovery(self, *, on: bool) -> None:
        def switched(now: Settings) -> Mapping[str, object]:
            disabled = _without(now.disabled, [DISCOVERY])
            if not on:
                return {"disabled": [*disabled, DISCOVERY]}
            if now.sweep_roots:
                return {"disabled": disabled}
            if now.mode != "developer":
                raise InvalidRequestError("Only Developer mode looks for repos.")
            return {
                "disabled": disabled,
                "setup_sources": [*dict.fromkeys([*now.setup_sources, DISCOVERY])],
            }

        self._settings.update(switched)

    def switch(self, name: str, *, on: bool) -> None:
        """Switch an agent's sessions on or off. Its archive stays."""
        names = _names_of_known(name)

        def switched(now: Settings) -> Mapping[str, object]:
            if not on:
                return {"disabled": _without(now.disabled, names) + names}
            agents = ["agents"] if "agents" in now.setup_agents else [*now.setup_agents, *names]
            return {
                "disabled": _without(now.disabled, names),
                "setup_agents": [*dict.fromkeys(agents)],
            }

        self._settings.update(switched)


def _why_not(
    each: Candidate, settings: Settings, choices: Mapping[str, Choice], kept: list[str]
) -> str:
    if agent := agent_named(each.id):
        return "switched off" if is_switched_off(agent.id, settings) else ""
    (root,) = each.paths
    if is_disabled(settings, root, is_repo=each.kind == "repo") or choices.get(root) == "removed":
        return "switched off"
    if choices.get(root) == "skipped":
        return "not syncing"
    if root in kept:
        return ""
    if not each.recommended:
        return f"over {settings.max_repo_files:,} files"
    is_discovered = each.kind == "repo" and DISCOVERY in settings.setup_sources
    return "not chosen last time" if settings.setup_sources and not is_discovered else ""


def _names_of_known(typed: str) -> list[str]:
    """A source's own id stands even when its folder has gone."""
    return [typed] if source_path(typed) else _names(typed)


def _without(disabled: list[str], names: list[str]) -> list[str]:
    """Take some sources out of `disabled`, however they are spelt there."""

    def meaning(name: str) -> str:
        return agent.source if (agent := agent_named(name)) else source_path(name) or name

    if "agents" in disabled and any(map(agent_named, names)):
        disabled = [name for name in disabled if name != "agents"] + _names("agents")
    return [name for name in disabled if meaning(name) not in map(meaning, names)]


def _with_moved(settings: Settings) -> dict[str, list[str]]:
    """Keep the folders that a variable points to, since a later daemon may be started without."""
    folders = dict(settings.session_folders)
    for agent in AGENTS.values():
        usual = agent.session_folders({})
        moved = [each for each in agent.session_folders(os.environ) if each not in usual]
        if moved:
            folders[agent.short] = list(dict.fromkeys([*folders.get(agent.short, []), *moved]))
    return folders


def _names(typed: str) -> list[str]:
    """Return the ids of the sources that a word stands for."""
    if typed.lower() == RECOMMENDED:
        folders = filter(os.path.isdir, map(real, DOCUMENT_FOLDERS))
        return [*_names("agents"), DISCOVERY, *(f"files/{folder}" for folder in folders)]
    if typed.lower() == "agents":
        return [agent.source for agent in AGENTS.values()]
    if agent := agent_named(typed):
        return [agent.source]
    if typed == DISCOVERY:
        return [typed]
    path = source_path(typed) or os.path.expanduser(typed)
    if not os.path.isabs(path):
        known = ", ".join(agent.source for agent in AGENTS.values())
        raise InvalidRequestError(
            f"{typed!r} is not a source. Give {RECOMMENDED}, a folder, an id from "
            f"`pensieve setup`, or one of {known}."
        )
    folder = existing_folder(path)
    if is_off_limits(folder):
        raise InvalidRequestError(f"{folder} can hold credentials, and is never indexed.")
    root = None if typed.startswith("files/") else find_root(folder)
    return [f"repos/{root}" if root else f"files/{folder}"]
