"""Which sources and types of file the user keeps off the map. They are still searched."""

import os
from collections.abc import Mapping
from dataclasses import replace

from pensieve.agents.registry import AGENTS, agent_named
from pensieve.app.library import Library
from pensieve.app.map.sight import Holding
from pensieve.core.errors import InvalidRequestError
from pensieve.core.paths import relative
from pensieve.core.settings import Settings, source_path
from pensieve.core.settings_file import SettingsFile


def on_the_map(holding: Holding, settings: Settings) -> Holding:
    if any(_names(name, holding.source) for name in settings.off_map):
        return replace(holding, points=[])
    if not holding.root:
        return holding
    inside = (relative(source_path(name) or "", holding.root) for name in settings.off_map)
    folders = tuple(f"{each}/" for each in inside if each)
    types = tuple(f".{name}" for name, each in settings.file_types.items() if not each.map)
    if not (folders or types):
        return holding
    points = [
        each
        for each in holding.points
        if not (each.path.startswith(folders) or each.path.lower().endswith(types))
    ]
    return replace(holding, points=points)


def _names(name: str, source: str) -> bool:
    """Tell whether a setting's entry stands for a source, however it is spelt."""
    if name in (source, source.partition("/")[0]):
        return True
    if agent := agent_named(name) if name.startswith("agents/") else None:
        return agent.source == source
    return (path := source_path(name)) is not None and path == source.partition("/")[2]


class Switches:
    def __init__(self, settings: SettingsFile, library: Library) -> None:
        self._settings, self._library = settings, library

    def sources_off(self) -> list[str]:
        names = self._settings.current().off_map
        return [id for id in self._ids() if any(_names(name, id) for name in names)]

    def set(self, source: str | None, extension: str | None, *, on: bool) -> Settings:
        if source and not extension:
            return self._settings.update(lambda now: self._with_source(now, source, on))
        if extension and not source:
            return self._settings.update(lambda now: _with_type(now, extension, on))
        raise InvalidRequestError("Give either a source or an extension.")

    def _ids(self) -> list[str]:
        return [*(each.source for each in AGENTS.values()), *self._library.sources.by_id]

    def _with_source(self, now: Settings, source: str, on: bool) -> Mapping[str, object]:
        if os.path.isabs(source):
            raise InvalidRequestError(f"Write the source like repos/{source} or files/{source}.")
        names = [name for name in now.off_map if not (_names(name, source) or _names(source, name))]
        category = source.partition("/")[0]
        if category in now.off_map and source != category:
            others = (id for id in self._ids() if _names(category, id) and not _names(source, id))
            names += [id for id in others if id not in names]
        return {"off_map": names if on else [*names, source]}


def _with_type(now: Settings, extension: str, on: bool) -> Mapping[str, object]:
    types, name = now.model_dump()["file_types"], extension.lower().lstrip("*.")
    return {"file_types": types | {name: types.get(name, {}) | {"map": on}}}
