"""Every add-on, with the files and links that it is made of on this machine."""

import difflib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pensieve.agents.hooks import HOOK_FILES
from pensieve.agents.hosts import HOSTS, Host, Machine, Places
from pensieve.agents.registry import agent_named
from pensieve.core.errors import InvalidRequestError
from pensieve.integrate import hindrances, plugin, texts
from pensieve.integrate.command import Command
from pensieve.integrate.json_slots import Hook, JsonServer, NeededKey
from pensieve.integrate.slots import Slot
from pensieve.integrate.text_slots import Block, ExtensionFile, TomlServer, WholeFile

Kind = Literal["mcp", "instructions", "hooks", "extension", "skill"]

_KIND_GROUPS = {"instructions.md": "instructions", "hooks": "hooks", "skills": "skill"}
_MOMENTS = {
    "start": "as a session starts",
    "prompt": "at each prompt",
    "edit": "after an edit",
    "stop": "as a turn ends",
    "end": "as a session ends",
}
_NO_WIKI_TOOLS = "For Pi to have the tools that write to the wiki, run `pensieve setup memory`."


@dataclass(frozen=True, slots=True)
class Edit:
    path: Path
    slots: tuple[Slot, ...]
    agent: str | None = None
    is_locked: bool = False
    is_wanted: bool = True
    """False for what an earlier install may have needed, and removal must still look for."""
    folder: str = ""
    """See `Use.folder`."""


@dataclass(frozen=True, slots=True)
class Link:
    path: Path
    target: Path
    agent: str
    is_wanted: bool = True
    folder: str = ""


@dataclass(frozen=True, slots=True)
class Addon:
    name: str
    kind: Kind
    agent: str | None
    text: str
    parts: tuple[Edit | Link, ...]
    is_recommended: bool = True
    advice: str = ""
    """What the user must do once it is added."""


def _folder(places: Places) -> str:
    """The agents that have instructions are those whose folder a variable can choose."""
    return os.path.realpath(places.folder) if places.instructions else ""


class Catalog:
    def __init__(self, machine: Machine, command: Command, *, has_memory: bool = False) -> None:
        self._machine, self._command, self._has_memory = machine, command, has_memory
        self.places = {name: host.places(machine) for name, host in HOSTS.items()}
        self.found = {name for name, host in HOSTS.items() if host.is_installed(machine)}
        self.has_plugin = plugin.is_enabled(self.places["claude"].folder / "settings.json")
        self.served = self.found - ({"claude"} if self.has_plugin else set())
        """The agents that anything is added for."""
        self.addons = [
            *(each for host in HOSTS.values() for each in self._of(host, self.places[host.id])),
            *map(self._skill, texts.SKILLS),
        ]

    def chosen(self, names: Sequence[str], *, to_remove: bool) -> list[Addon]:
        """Return what the names stand for, each once, in the catalog's order."""
        picked = [each for name in names for each in self._named(name.lower(), to_remove)]
        whole = [each for each in self.addons if each in picked]
        names_taken = {each.name for each in whole}
        return whole + [each for each in picked if each.name not in names_taken]

    def is_available(self, addon: Addon) -> bool:
        return addon.agent in self.found if addon.agent else bool(self._skilled(self.found))

    def _named(self, name: str, to_remove: bool) -> list[Addon]:
        if exact := [each for each in self.addons if each.name == name]:
            return exact
        if name in ("all", "recommended", *_KIND_GROUPS):
            return [
                each
                for each in self.addons
                if (to_remove or self.is_available(each))
                and (each.is_recommended or name != "recommended")
                and each.kind == _KIND_GROUPS.get(name, each.kind)
            ]
        host = agent.short if (agent := agent_named(name)) else name
        owner, _, kind = name.rpartition("-")
        if owner in HOSTS and kind in ("instructions", "hooks"):
            how = " Settings → Agents has them to paste into its rules." * (kind != "hooks")
            raise InvalidRequestError(f"{HOSTS[owner].label} cannot be given {kind} this way.{how}")
        if host not in HOSTS:
            known = ["all", "recommended", *_KIND_GROUPS, *HOSTS, *(a.name for a in self.addons)]
            guess = "".join(f" Is it {each}?" for each in difflib.get_close_matches(name, known, 1))
            raise InvalidRequestError(
                f"There is no add-on {name!r}.{guess} `pensieve integrate` lists them."
            )
        own = [each for each in self.addons if each.agent == host]
        return own + (list(self._links_of(host)) if to_remove else [])

    def _links_of(self, host: str) -> Iterator[Addon]:
        """An agent leaves with its links to the skills. The skills stay, for the others."""
        for each in self.addons:
            if each.kind == "skill" and (own := tuple(p for p in each.parts if p.agent == host)):
                yield Addon(each.name, each.kind, host, each.text, own)

    def _of(self, host: Host, places: Places) -> Iterator[Addon]:
        folder = _folder(places)
        entry = {**host.server_extras, **self._command.server()}
        kind = TomlServer if places.servers[0].suffix == ".toml" else JsonServer
        server = (kind(host.servers_key, entry),)
        files = tuple(
            Edit(path, server, host.id, host.locks_servers, folder=folder)
            for path in places.servers
        )
        yield Addon(f"{host.id}-mcp", "mcp", host.id, "The tools, in every project.", files)
        if places.instructions:
            block = Edit(
                places.instructions, (Block(texts.instructions()),), host.id, folder=folder
            )
            text = "Tells it to search before it greps, and to offer to close unfinished work."
            name, advice = f"{host.id}-instructions", hindrances.to_instructions(host, places)
            yield Addon(name, "instructions", host.id, text, (block,), advice=advice)
        if hooks := HOOK_FILES.get(host.id):
            entries = hooks.entries(self._command.words, self._machine.platform)
            slots = (
                *(NeededKey(key, value) for key, value in hooks.extras.items()),
                *(Hook(each.path, each.value) for each in entries),
            )
            edit = Edit(hooks.path(self._machine), slots, host.id, folder=folder)
            *others, last = (_MOMENTS[each.event] for each in entries)
            text = f"Run Pensieve {', '.join(others)}{' and ' * bool(others)}{last}."
            advice = hindrances.to_hooks(edit.path) or hooks.note
            yield Addon(f"{host.id}-hooks", "hooks", host.id, text, (edit,), advice=advice)
        if places.extension:
            yield self._extension(host, places.extension, folder)

    def _extension(self, host: Host, place: Path, folder: str) -> Addon:
        files = tuple(
            Edit(place / name, (ExtensionFile(content),), host.id, folder=folder)
            for name, content in texts.pi_extension(self._command.words).items()
        )
        text = "Starts each session with the wiki's memory, and keeps a journal of it."
        advice = "" if self._has_memory else _NO_WIKI_TOOLS
        name = f"{host.id}-extension"
        return Addon(name, "extension", host.id, text, files, self._has_memory, advice)

    def _skilled(self, hosts: set[str]) -> list[str]:
        return [h for h in hosts if self.places[h].skills or self.places[h].reads_shared_skills]

    def _skill(self, name: str) -> Addon:
        shared, slots = self._machine.shared_skills / name, (WholeFile(texts.skill(name)),)
        is_read = bool(self._skilled(self.served))
        parts: list[Edit | Link] = [Edit(shared / "SKILL.md", slots, is_wanted=is_read)]
        for host, places in self.places.items():
            if not places.skills:
                continue
            is_wanted = host in self.served and not places.reads_shared_skills
            folder = _folder(places)
            # Windows keeps links for administrators and developer mode.
            if self._machine.platform == "win32":
                copy = places.skills / name / "SKILL.md"
                parts.append(Edit(copy, slots, host, is_wanted=is_wanted, folder=folder))
            else:
                parts.append(Link(places.skills / name, shared, host, is_wanted, folder))
        is_recommended = name in (texts.SEARCH_SKILL, *[texts.MEMORY_SKILL] * self._has_memory)
        return Addon(name, "skill", None, texts.purpose_of(name), tuple(parts), is_recommended)
