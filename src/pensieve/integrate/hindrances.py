"""The user's own settings that keep an agent from using an add-on once it is there."""

import os
from pathlib import Path
from typing import Any

from pensieve.agents.editing import files
from pensieve.agents.editing.jsonc import Document
from pensieve.agents.hosts import Host, Places


def setting(file: Path, *keys: str) -> Any:
    """Return a value from a JSON file, or None if it is not there or cannot be read."""
    try:
        value = Document(files.read(file).text()).value
        for key in keys:
            value = value[key]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None
    return value


def to_instructions(host: Host, places: Places) -> str:
    if (override := places.instructions_override) and os.path.exists(override):
        return f"While {override} is there, {host.label} reads that instead."
    # Gemini CLI has this setting too, but reads its usual file as well.
    names = setting(places.servers[0], "context", "fileName") if host.id == "qwen" else None
    usual = places.instructions and places.instructions.name
    if names and usual not in (names if isinstance(names, list) else [names]):
        return f"{host.label} reads it once {usual} is in context.fileName, in {places.servers[0]}."
    return ""


def to_hooks(file: Path) -> str:
    is_off = setting(file, "disableAllHooks") is True
    return f"No hook runs while {file} has disableAllHooks." if is_off else ""
