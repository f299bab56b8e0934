"""The state of every add-on, and what to copy for an agent that must be set up by hand."""

import json
from dataclasses import dataclass
from typing import Literal

from pensieve.agents.hosts import HOSTS
from pensieve.core.quoting import shell_line
from pensieve.integrate import parts, texts
from pensieve.integrate.catalog import Addon, Catalog, Kind
from pensieve.integrate.command import Command
from pensieve.integrate.disk import Disk
from pensieve.integrate.text_slots import Block

AddonState = Literal[
    "available", "installed", "outdated", "edited", "plugin", "unreadable", "unavailable"
]


@dataclass(frozen=True, slots=True)
class AgentRow:
    name: str
    label: str
    found: bool


@dataclass(frozen=True, slots=True)
class AddonRow:
    name: str
    kind: Kind
    agent: str | None
    text: str
    recommended: bool
    files: list[str]
    state: AddonState
    note: str


@dataclass(frozen=True, slots=True)
class Listing:
    agents: list[AgentRow]
    addons: list[AddonRow]
    command: str
    """`pensieve integrate`, for this data folder and port."""
    server_command: str
    server_json: str
    instructions: str


def listing(catalog: Catalog, command: Command, disk: Disk) -> Listing:
    server = command.server()
    return Listing(
        [AgentRow(name, host.label, name in catalog.found) for name, host in HOSTS.items()],
        [_row(each, catalog, disk) for each in catalog.addons],
        shell_line(["pensieve", *command.options, "integrate"]),
        shell_line([server["command"], *server["args"]]),
        json.dumps({"mcpServers": {"pensieve": server}}, indent=2, ensure_ascii=False),
        Block(texts.instructions()).wanted,
    )


def _row(addon: Addon, catalog: Catalog, disk: Disk) -> AddonRow:
    files = [str(part.path) for part in addon.parts if part.is_wanted]
    about = (addon.name, addon.kind, addon.agent, addon.text, addon.is_recommended)
    return AddonRow(*about, files, *_state(addon, catalog, disk))


def _state(addon: Addon, catalog: Catalog, disk: Disk) -> tuple[AddonState, str]:
    states: set[str] = set()
    for part in addon.parts:
        try:
            if part.is_wanted or part.agent is None:
                states.update(parts.states(part, disk))
        except parts.FAILURES as error:
            return "unreadable", parts.problem(part, error)
    if states == {"absent"}:
        if not catalog.is_available(addon):
            return "unavailable", ""
        is_served = addon.agent in catalog.served if addon.agent else addon.parts[0].is_wanted
        return "available" if is_served else "plugin", ""
    if "edited" in states:
        which = "Part of this" if "installed" in states else "What is there"
        return "edited", f"{which} is your own, and is left as it is."
    is_doubled = addon.agent == "claude" and catalog.has_plugin
    note = "The plugin gives this too, so it can be removed." * is_doubled
    return "installed" if states == {"installed"} else "outdated", note
